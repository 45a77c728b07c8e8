"""Opening an image file, within limits. Its header is read at once, and its pixels only when asked for."""

import warnings
from pathlib import Path

from PIL import Image

from ccrtools.record_shape import MOST_PIXELS

Image.MAX_IMAGE_PIXELS = MOST_PIXELS // 2  # Pillow warns from this size and refuses from twice this size
warnings.filterwarnings("ignore", module="PIL")
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")


def open_image(path: str | Path) -> Image.Image:
    return Image.open(path, formats=FORMATS)

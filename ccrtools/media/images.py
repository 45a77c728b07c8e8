"""Opening an image file, within limits. Its header is read at once, and its pixels only when asked for."""

import warnings
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from ccrtools.record_shape import MOST_PIXELS

Image.MAX_IMAGE_PIXELS = MOST_PIXELS // 2  # Pillow warns from this size and refuses from twice this size
warnings.filterwarnings("ignore", module="PIL")
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
TURNED_ORIENTATIONS = (5, 6, 7, 8)


def open_image(path: str | Path | BinaryIO) -> Image.Image:
    return Image.open(path, formats=FORMATS)


def upright_size(image: Image.Image) -> tuple[int, int]:
    exif = Image.Image.getexif(image)  # a PNG's own method decodes every pixel, to look for a late tag
    is_turned = exif.get(ExifTags.Base.Orientation) in TURNED_ORIENTATIONS and image.format != "TIFF"
    return (image.height, image.width) if is_turned else image.size

"""Reading and writing single images."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from ccrtools.errors import InputError, cause_of
from ccrtools.files import written_whole
from ccrtools.media.images import open_image, upright_size
from ccrtools.media.picture import Picture, Pixels, Reduced
from ccrtools.record_shape import MOST_PIXELS

CAUSES: dict[type, str] = {
    Image.UnidentifiedImageError: "not an image",
    Image.DecompressionBombError: f"over {MOST_PIXELS // 10**6} megapixels",
}
LEAST_REDUCED_SIDE = 1000  # the longer side: twice the counter's


def read_still(path: str | Path) -> Picture:
    """Upright by its EXIF tag, as 8-bit RGB. What is transparent becomes black."""
    try:
        with open_image(path) as image:
            if image.format not in ("JPEG", "MPO") or (times := max(image.size) // LEAST_REDUCED_SIDE) < 2:
                return _decoded(image)
        data = Path(path).read_bytes()  # so that both decodes are of one file
        image = open_image(io.BytesIO(data))
        size = upright_size(image)
        image.draft(None, (max(image.width // times, 1), max(image.height // times, 1)))
        return Reduced(_decoded(image), size, lambda: _decoded(open_image(io.BytesIO(data))))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = CAUSES.get(type(error)) or cause_of(error)
        raise InputError(f"{path}: cannot be read ({cause}). Replace the file or leave it out.") from error


def _decoded(image: Image.Image) -> Picture:
    ImageOps.exif_transpose(image, in_place=True)
    return Picture.of(_rgb(image))


def _rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def as_jpeg(pixels: Pixels) -> bytes:
    Image.fromarray(np.ascontiguousarray(pixels)).save(data := io.BytesIO(), "JPEG", quality=88)
    return data.getvalue()


def from_jpeg(data: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(data), formats=["JPEG"]))


def write_png(path: Path, pixels: Pixels) -> None:
    """By OpenCV, whose files are quicker than Pillow's both to write and to read."""
    with written_whole(path) as draft:
        draft.write_bytes(
            cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels)[1].data
        )

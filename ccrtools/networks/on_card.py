"""`Picture.resized` in torch, so that a CUDA card does the cropping, scaling and colour conversion."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from ccrtools.media.picture import Picture, Size, View, planes_of
from ccrtools.records import Box
from ccrtools.threads import cores

RED_AND_BLUE_WEIGHTS = {
    "ITU601": (0.299, 0.114),
    "ITU709": (0.2126, 0.0722),
    "FCC": (0.3, 0.11),
    "SMPTE240M": (0.212, 0.087),
    "BT2020": (0.2627, 0.0593),
}
_DECODERS = ThreadPoolExecutor(cores())


def resized_on(device: torch.device, views: Sequence[View], size: Size) -> Tensor:
    pictures = _DECODERS.map(lambda view: view[0].enough_for(size, view[1]), views)  # a photo may be decoded again
    resized = torch.cat([_resized(device, own, box, size) for own, (_, box) in zip(pictures, views, strict=True)])
    return resized.clamp(0, 255).round().contiguous(memory_format=torch.channels_last)


def _resized(device: torch.device, picture: Picture, box: Box | None, size: Size) -> Tensor:
    x1, y1, x2, y2 = picture.stored_box(box)
    width, height = picture.stored.width, picture.stored.height
    step = 2 if picture.stored.interlaced_frame else 1
    channels = []
    for plane, scale in _planes(device, picture):
        rows, columns = plane.shape[:2]
        top, bottom = y1 * rows // height // step * step, -(-y2 * rows // height)
        part = plane[top:bottom:step, x1 * columns // width : -(-x2 * columns // width)].permute(2, 0, 1)[None]
        channels.append(
            interpolate(part.float(), picture.stored_size(size)[::-1], mode="bilinear", antialias=True) * scale
        )
    pixels = torch.cat(channels, 1)
    pixels = pixels.expand(-1, 3, -1, -1) if len(channels) == 1 else _rgb(pixels, picture)
    geometry = picture.geometry
    pixels = pixels.transpose(2, 3) if geometry.transposed else pixels
    return pixels.flip([axis for axis, flip in ((2, geometry.flip_y), (3, geometry.flip_x)) if flip])


def _planes(device: torch.device, picture: Picture) -> list[tuple[Tensor, float]]:
    """Rows x columns x channels, each with the factor that brings it to 0-255. Sent to the card once a picture."""
    if picture.on_card is None:
        sent = [_send(device, torch.from_numpy(plane.copy())) for plane in planes_of(picture.sliceable())]
        picture.on_card = [(p.view(torch.int16), 1 / 4) if p.shape[2] == 2 else (p, 1.0) for p in sent]
    return picture.on_card


def _send(device: torch.device, plane: Tensor) -> Tensor:
    return plane.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else plane


def _rgb(yuv: Tensor, picture: Picture) -> Tensor:
    red_weight, blue_weight = RED_AND_BLUE_WEIGHTS[picture.matrix]
    y, u, v = yuv[:, 0], yuv[:, 1] - 128, yuv[:, 2] - 128
    if not picture.full_range:
        y, u, v = (y - 16) * (255 / 219), u * (255 / 224), v * (255 / 224)
    red, blue = y + 2 * (1 - red_weight) * v, y + 2 * (1 - blue_weight) * u
    return torch.stack([red, (y - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight), blue], 1)

"""Where and how networks run: the device, the precision and the threads."""

import copy
import ctypes
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from ccrtools import console
from ccrtools.errors import SetupError, cause_of
from ccrtools.media.picture import Size, View
from ccrtools.networks.backbones import Backbone
from ccrtools.networks.eight_bit import has_eight_bits, in_eight_bits
from ccrtools.networks.folding import folded
from ccrtools.networks.mask import Mask, blanked
from ccrtools.threads import cores, map_ahead, scalers, seat_on_node

Place = tuple[Size, Sequence[float] | None]
"""The size of a frame, and a box in it; None is all of it."""

MOST_CPU_WORKERS, CARD_WORKERS = 8, 2
CPU_BATCH, CARD_BATCH = 4, 32
CROPS_A_FRAME = 4


@dataclass
class Runtime:
    device: torch.device
    precision: str
    batch: int
    """Is halved whenever a card runs out of memory."""
    _is_halved: bool = False

    @classmethod
    def choose(
        cls,
        device: str | None = None,
        precision: str = "auto",
        batch: int | None = None,
        seat: int = 0,
        bears_eight_bits: bool = False,
    ) -> "Runtime":
        """`seat` picks among several cards, where neither the user nor the job does."""
        chosen = _device(device, seat)
        precision = _fastest_precision(chosen, bears_eight_bits) if precision == "auto" else precision
        if precision == "int8" and not (chosen.type == "cpu" and has_eight_bits()):
            raise SetupError("--precision int8 needs --device cpu, and an x86 processor with AVX2. Leave it out.")
        _keep_freed_memory()
        if chosen.type == "cuda":
            torch.backends.cudnn.allow_tf32 = precision != "float32"
        return cls(chosen, precision, batch or (CPU_BATCH if chosen.type == "cpu" else CARD_BATCH))

    @property
    def dtype(self) -> torch.dtype:
        """Of training, and of what passes between a backbone's layers."""
        return torch.float32 if self.precision == "int8" else getattr(torch, self.precision)

    @property
    def hardware(self) -> dict[str, str]:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type
        return {"device": name, "precision": self.precision}

    def ready[N: nn.Module](self, network: N, size: Size = (64, 64), part: str = "") -> N:
        """A copy for inference: folded, channels-last, on the device, its backbone at this precision.

        `size` is one that it can take. `part` names the module to fold, where the whole network does not simply
        turn pixels into numbers.
        """
        example = torch.rand(1, 3, size[1], size[0], generator=torch.Generator().manual_seed(0)) * 255
        example = example.to(next(network.parameters()).device)
        result: nn.Module
        if part:
            result = copy.deepcopy(network).eval()
            result.set_submodule(part, folded(result.get_submodule(part), example))
        else:
            result = folded(network, example)
        result.requires_grad_(False)
        result.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for backbone in [module for module in result.modules() if isinstance(module, Backbone)]:
            backbone.dtype = self.dtype
            backbone.body.to(self.dtype)
            if self.precision == "int8":
                in_eight_bits(backbone)
        return cast(N, result)

    def inputs(
        self, views: Sequence[View], size: Size, mask: Mask | None = None, places: Iterable[Place] = ()
    ) -> Tensor:
        """Pictures, or boxes of them, as a network takes them: N x 3 x H x W on the device, valued 0 to 255.

        A mask needs the place of each view.
        """
        each = map if self.device.type == "cpu" else scalers().map
        scaled = each(lambda view: view[0].resized(size, view[1]), views)
        shown = (blanked(own, mask, *place) for own, place in zip(scaled, places, strict=True)) if mask else scaled
        return self.upload(np.stack(list(shown)))

    def upload(self, pixels: np.ndarray) -> Tensor:
        """From N x H x W x 3 in main memory."""
        tensor = torch.from_numpy(pixels)
        tensor = tensor.pin_memory() if self.device.type == "cuda" else tensor
        return tensor.to(self.device, non_blocking=self.device.type == "cuda").permute(0, 3, 1, 2).float()

    def crop_batches[T](self, crops: Sequence[T]) -> Iterator[Sequence[T]]:
        """The crops of one batch of frames, in several parts if the frames are crowded."""
        most = self.batch * CROPS_A_FRAME
        return (crops[at : at + most] for at in range(0, len(crops), most))

    def map[T, R](self, work: Callable[[list[T]], Iterable[R]], batches: Iterable[list[T]]) -> Iterator[R]:
        """Batches side by side, results in order. On a processor, a batch a core beats all cores on one batch."""
        fitted = torch.no_grad()(partial(self.within_memory, work))
        return chain.from_iterable(map_ahead(self._pool, fitted, batches, self._workers))

    def within_memory[T, R](self, work: Callable[[list[T]], Iterable[R]], items: list[T]) -> list[R]:
        """The work on all the items, in smaller parts once the card has run out of memory."""
        results: list[R] = []
        while items:
            batch = self.batch
            part = items[:batch] if self._is_halved else items
            try:
                results += list(work(part))
                items = items[len(part) :]
            except RuntimeError as error:
                check_can_halve(error, batch)
                if self.batch == batch:  # else another thread has just done so
                    self.batch, self._is_halved = batch // 2, True
                    console.note(f"the GPU ran out of memory; going on with batches of {self.batch}")
        return results

    @property
    def _workers(self) -> int:
        return {"cpu": min(cores(), MOST_CPU_WORKERS), "cuda": CARD_WORKERS}.get(self.device.type, 1)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._workers, initializer=_use_threads, initargs=(cores() // self._workers or 1,))


def check_can_halve(error: RuntimeError, batch: int) -> None:
    """Raises unless the error is a lack of memory that a smaller batch may cure. MPS has no class for that."""
    if "DefaultCPUAllocator" in str(error):
        raise MemoryError from error
    if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
        raise error
    if batch == 1:
        raise SetupError("the GPU has no memory even for one frame. Free it, or use --device cpu.") from error


def _keep_freed_memory() -> None:
    """glibc hands large tensors back to the system, and faulting them in again takes a quarter of a training step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, trim_threshold, mmap_max = ctypes.CDLL(None).mallopt, -1, -4
        mallopt(mmap_max, 0)
        mallopt(trim_threshold, 1 << 30)


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # makes torch set this thread up now, rather than later from another thread's count
    torch.set_num_threads(count)


def _device(name: str | None, seat: int) -> torch.device:
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if name == "cuda" and torch.cuda.device_count() > 1:
        name = f"cuda:{seat_on_node(seat) % torch.cuda.device_count()}"
    try:
        return torch.ones(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SetupError(f"--device {name}: cannot be used ({cause_of(error)[:80]}). Try --device cpu.") from error


def _fastest_precision(device: torch.device, bears_eight_bits: bool) -> str:
    """Reduced precision only where the hardware has instructions for it; emulated, it is slower."""
    if device.type == "cuda":
        return "float16" if torch.cuda.get_device_capability(device) >= (7, 0) else "float32"
    if device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)():
        return "bfloat16"
    return "int8" if device.type == "cpu" and bears_eight_bits and has_eight_bits() else "float32"

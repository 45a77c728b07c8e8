"""What a machine has, of all that a job on it may need."""

import platform
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import torch

from ccrtools import __version__, console
from ccrtools.errors import InputError, SetupError
from ccrtools.files import check_writable, nearest_folder, size_in_bytes
from ccrtools.media.decoder import Decoding
from ccrtools.media.probe import try_decoder
from ccrtools.networks import hub
from ccrtools.networks.backbones import DINOV2, RESNET18, VGG16
from ccrtools.networks.cards import CARD_TYPES
from ccrtools.networks.model_file import checkpoints_of, has_model, read_card_of, read_weights
from ccrtools.networks.runtime import Runtime
from ccrtools.threads import cores
from ccrtools.training.cache import default_folder, entries_in

ROOMY_BYTES = 16 << 30  # the default of --cache-gb
BACKBONES = {RESNET18: "train", DINOV2: "enrol and train identity", VGG16: "Tri-AI's own networks"}


@dataclass(frozen=True)
class Finding:
    topic: str
    fact: str
    remedy: str = ""

    def line(self) -> bytes:
        words = f"{self.fact.rstrip('.')}. {self.remedy}" if self.remedy else self.fact
        return f"{'lacks' if self.remedy else 'ok':<6}{self.topic:<10}{console.printable(words)}\n".encode()


def findings(models: Path, cache: Path | None, backbones: Sequence[str] | None, fetch: bool) -> Iterator[Finding]:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "timm", "av"))
    yield Finding("versions", f"ccrtools {__version__}, Python {platform.python_version()}, {libraries}")
    yield from _devices()
    yield from _decoders()
    yield from _models(models)
    yield from (_weights(name, fetch) for name in backbones or BACKBONES)
    yield _cache(cache or default_folder())


def _devices() -> Iterator[Finding]:
    precisions = dict.fromkeys(Runtime.choose("cpu", bears_eight_bits=bears).precision for bears in (False, True))
    yield Finding("processor", f"{cores()} cores for this job, in {' or '.join(precisions)}")
    names = [f"cuda:{index}" for index in range(torch.cuda.device_count())] + ["mps"] * torch.mps.is_available()
    for name in names:
        try:
            yield Finding("GPU", "{name}: {device}, in {precision}".format(name=name, **Runtime.choose(name).hardware))
        except SetupError as error:
            yield Finding("GPU", str(error), "Or install a torch that suits the card and its driver.")
    if not names and not torch.version.cuda:
        yield Finding("GPU", "this torch was built without CUDA", "For an NVIDIA card, install a CUDA build of torch.")
    elif not names:
        remedy = "On a cluster, ask for one with --gpus=1; otherwise see that `nvidia-smi` works."
        yield Finding("GPU", f"none is visible to CUDA {torch.version.cuda}, so the processor does the work", remedy)


def _decoders() -> Iterator[Finding]:
    if not torch.cuda.is_available():
        yield Finding("decoding", "no NVDEC without a CUDA card", "The default, --decoder pyav, needs none.")
    else:
        try:
            try_decoder(Decoding("nvdec"))
            yield Finding("decoding", "NVDEC decodes H.264, with --decoder nvdec")
        except InputError:
            remedy = "Install the driver's libnvcuvid; in a container, add `video` to NVIDIA_DRIVER_CAPABILITIES."
            yield Finding("decoding", "NVDEC does not work", remedy)
    if find_spec("decord"):
        yield Finding("decoding", "decord is installed, for --decoder decord")


def _models(folder: Path) -> Iterator[Finding]:
    roles = [role for role in CARD_TYPES if has_model(folder, role)]
    for role in roles:
        try:
            card = read_card_of(folder, role, CARD_TYPES[role])
            read_weights(folder, role)
            knows = f", knows {len(card.names)} individuals" if hasattr(card, "names") else ""
            yield Finding("model", f"{role} {card.id} in {folder}{knows}")
        except SetupError as error:
            console.state.failed = True
            yield Finding("model", *str(error).rsplit(". ", 1))
    for checkpoints in filter(Path.exists, (checkpoints_of(folder, role) for role in CARD_TYPES)):
        yield Finding("model", f"{checkpoints} is a training that has not ended", "To go on, run its command again.")
    if not roles:
        yield Finding("model", f"none in {folder}", "Make one with `ccrtools train ccr LABELS`, or give --models.")


def _weights(name: str, fetch: bool) -> Finding:
    use = f", for {BACKBONES[name]}," if name in BACKBONES else ""
    try:
        if fetch:
            hub.fetched(name)
    except SetupError as error:
        console.fail(error)
    if hub.cached(name):
        return Finding("weights", f"{name}{use} is in {hub.cache_folder()}")
    remedy = f"Run `ccrtools doctor --fetch{'' if use else f' --backbone {name}'}` where there is a network."
    return Finding("weights", f"{name}{use} is not in {hub.cache_folder()}", remedy)


def _cache(folder: Path) -> Finding:
    remedy = "Give `train` a --cache elsewhere, or set CCRTOOLS_CACHE."
    try:
        check_writable(folder)
    except SetupError:
        return Finding("cache", f"{folder} cannot be written", remedy)
    held = sum(size_in_bytes(path) or 0 for path in entries_in(folder))
    free = shutil.disk_usage(nearest_folder(folder)).free
    fact = f"{folder} holds {console.size(held)} of training samples, and has {console.size(free)} free"
    return Finding("cache", fact, "" if held + free >= ROOMY_BYTES else f"{remedy} Or lower --cache-gb.")

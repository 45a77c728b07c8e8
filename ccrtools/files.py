"""File names, fingerprints, and writing files whole."""

import hashlib
import os
import re
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ccrtools.errors import SetupError, cause_of

WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
FINGERPRINT_PIECES, FINGERPRINT_PIECE_BYTES = 8, 1 << 14


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts clip2 before Clip10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name.casefold()))], name


def digest(text: str, length: int = 6) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]


def safe_name(text: str) -> str:
    """A user's text as one file name on any system. Text that had to change gets a digest, to stay distinct."""
    name = re.sub(r"[^\w .()+=-]", "_", text)[:50].strip(" .-")
    if name == text and name and not WINDOWS_DEVICES.match(name):
        return name
    return f"{name.replace('.', '_')}-{digest(text)}".lstrip("-")


def source_stem(source: str) -> str:
    """How the names of files made from a source begin. Cameras reuse names, so it has a digest of the whole path."""
    return f"{safe_name(Path(source).stem)}-{digest(source, 10)}"


def frame_stem(source: str, frame: int) -> str:
    return f"{source_stem(source)}-{frame:07}"


def full_path(path: str | Path) -> str:
    """The same for every spelling of a path. Unlike `Path.absolute` it removes `..`, and it follows no link."""
    return os.path.abspath(path)  # noqa: PTH100


def check_unused(folder: Path) -> None:
    """An `--out` folder must be new or empty: another run's files would pass for this one's, and inputs stay safe."""
    try:
        if folder.exists() and not (folder.is_dir() and all(entry.name == ".DS_Store" for entry in folder.iterdir())):
            raise SetupError(f"{folder}: already holds something. Give --out a new or empty folder.")
    except OSError as error:
        raise unwritable(folder, error) from error


def check_writable(folder: Path) -> None:
    """Without making it."""
    try:
        tempfile.TemporaryFile(dir=nearest_folder(folder)).close()
    except OSError as error:
        raise unwritable(folder, error) from error


def nearest_folder(path: Path) -> Path:
    return next(own for own in (path, *path.absolute().parents) if own.exists())


def fingerprint(path: str | Path) -> str:
    """Knows a file by its content, whatever its name, from its size and a few pieces spread through it."""
    size = Path(path).stat().st_size
    summary = hashlib.sha256(str(size).encode())
    with Path(path).open("rb") as file:
        for piece in range(FINGERPRINT_PIECES):
            file.seek(max(size - FINGERPRINT_PIECE_BYTES, 0) * piece // (FINGERPRINT_PIECES - 1))
            summary.update(file.read(FINGERPRINT_PIECE_BYTES))
    return summary.hexdigest()[:16]


def content_hash(path: str | Path) -> str:
    """Of every byte, as `sha256sum` gives it."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def size_in_bytes(path: str | Path) -> int | None:
    state = state_of(path)
    return None if state is None else state[0]


def state_of(path: str | Path) -> tuple[int, int] | None:
    """A file's size and time of change; None if it is not there."""
    try:
        status = os.stat(path)  # noqa: PTH116 - quicker, for folders of many files
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def write_durably(path: Path, data: bytes = b"") -> None:
    """Add to a file, and wait until all of it would survive a power cut."""
    with path.open("ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A hidden file to write, which becomes `path` only if the block succeeds."""
    draft = path.with_name(f".{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


@contextmanager
def written_whole_folder(path: Path) -> Iterator[Path]:
    """A hidden folder to fill, which becomes `path` only if the block succeeds and nothing is there already."""
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as hidden:
            yield Path(hidden, "draft")
            Path(hidden, "draft").rename(path)
    except OSError as error:
        raise unwritable(path, error) from error


def unwritable(path: Path, error: OSError) -> SetupError:
    return SetupError(f"{path}: cannot be written ({cause_of(error)}). Make room, or choose another place.")


def check_not_an_input(out: Path | None, inputs: Iterable[str | Path]) -> None:
    if out is not None and out.exists() and any(Path(given).exists() and out.samefile(given) for given in inputs):
        raise SetupError(f"{out}: that is one of the inputs. Choose another name.")

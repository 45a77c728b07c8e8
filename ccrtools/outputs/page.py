"""A folder that opens in a browser with no server: the page's own files, its pictures, and its data as a script."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader

from ccrtools import console
from ccrtools.files import full_path, written_whole_folder
from ccrtools.labels.reviewed import fingerprint_cell
from ccrtools.media.picture import Picture, Size
from ccrtools.media.sources import NOT_FOOTAGE
from ccrtools.media.stills import as_jpeg
from ccrtools.records import Box, clip_box

SCRIPTS = {"review": ("page.js", "timeline.js", "review.js"), "audit": ("page.js", "audit.js")}
"""In the order in which they run."""


class Page:
    """Files are only ever numbered, so no name of a user's becomes a path."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.data = folder, dict[str, Any]()
        self._numbers = count(1)  # safe for several threads

    def new_file(self, ending: str) -> str:
        number = next(self._numbers)
        name = f"media/{number // 1000}/{number}{ending}"
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return name

    def jpeg(self, data: bytes) -> str:
        (self.folder / (name := self.new_file(".jpg"))).write_bytes(data)
        return name

    def picture(self, picture: Picture, longest_side: int, box: Box | None = None) -> str:
        x1, y1, x2, y2 = box = clip_box(box or (0, 0, *picture.size), picture.size)
        return self.jpeg(as_jpeg(picture.resized(fitted((x2 - x1, y2 - y1), longest_side), box)))


def fitted(size: Size, longest_side: int) -> Size:
    scale = min(longest_side / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def file_entry(source: str, places: Mapping[str, Path]) -> dict[str, Any]:
    """How the page shows a source, and the cells by which a saved row will find it again."""
    return {
        "name": source,
        "path": Path(full_path(source)).as_posix(),
        "fingerprint": fingerprint_cell(places.get(source, source)),
    }


@contextmanager
def written_page(out: Path, kind: str) -> Iterator[Page]:
    """`out` must be new or empty. It is filled only if the block succeeds."""
    out = out.absolute()
    out.parent.mkdir(parents=True, exist_ok=True)
    with written_whole_folder(out) as draft:
        draft.mkdir()
        yield (page := Page(draft))
        own = files("ccrtools.outputs") / "pages"
        for name in ("page.css", *SCRIPTS[kind]):
            (draft / name).write_bytes((own / name).read_bytes())
        (draft / "index.html").write_bytes(_html(kind).encode())
        (draft / "data.js").write_bytes(b"const DATA = " + orjson.dumps(page.data) + b";\n")
        (draft / NOT_FOOTAGE).touch()
        if out.exists():
            (out / ".DS_Store").unlink(missing_ok=True)
            out.rmdir()
    console.note(f"open {out / 'index.html'} in a browser.")


def _html(kind: str) -> str:
    """No text of a user's is in it: that comes only from the script of data."""
    templates = Environment(
        loader=PackageLoader("ccrtools.outputs", "pages"), trim_blocks=True, keep_trailing_newline=True
    )
    return templates.get_template(f"{kind}.html").render(scripts=SCRIPTS[kind])

"""Pascal VOC: an XML file for each image."""

from pathlib import Path, PurePosixPath, PureWindowsPath

from ccrtools.labels.document import Document
from ccrtools.labels.formats.marks import Mark, add_marks, around, number, sized
from ccrtools.labels.listing import LABEL, Annotations, Asked, first_at_hand, local_path
from ccrtools.media.sources import STILLS, is_still

FOLDERS = ("", "../JPEGImages/", "../images/", "images/", "../")


def read(document: Document, asked: Asked) -> Annotations | None:
    root = document.xml
    if root.tag != "annotation":
        return None
    found = Annotations(document.path, "Pascal VOC", asked)
    texts = (local_path(root.findtext(tag) or "") for tag in ("filename", "path", "folder"))
    source = found.source(*_image(found, *texts))
    source.stated = sized(*(number(found, root.findtext(f"size/{side}") or "0", side) for side in ("width", "height")))
    boxes = source.frames.setdefault(0, [])
    # The challenge counts pixels from 1; the labelling tools that took up its format count from 0.
    first = int("VOC" in (root.findtext("source/database") or ""))
    marks = []
    for one in root.iterfind("object"):
        attributes = {child.tag: (child.text or "").strip() for child in one}
        attributes[LABEL] = attributes.get("name", "") if asked.name_from else attributes.pop("name", "")
        for extra in one.iterfind("attributes/attribute"):
            attributes[extra.findtext("name") or ""] = extra.findtext("value") or ""
        corners: tuple[float, ...] = ()
        if (box := one.find("bndbox")) is not None:
            x1, x2, y1, y2 = (number(found, box.findtext(tag), tag) for tag in ("xmin", "xmax", "ymin", "ymax"))
            corners = around([x1 - first, x2], [y1 - first, y2])
        marks.append(Mark(source, boxes, attributes, corners))
    add_marks(found, marks)
    return found


def _image(found: Annotations, name: str, full: str, folder: str) -> tuple[str, Path | None]:
    """Files are often renamed in pairs, leaving the old name inside, so the one with the same stem comes first."""
    folders = [*FOLDERS, f"../{folder}/", f"{folder}/"] if folder else FOLDERS
    for own in folders:
        if path := found.asked.moved.beside(found.path.parent / own / found.path.stem, STILLS):
            return path.name, path
    name = name or PurePosixPath(full).name or found.path.stem
    name = name if is_still(name) else f"{name}.jpg"
    if path := first_at_hand(found.path, (own + name for own in folders)):
        return name, path
    return (full if PureWindowsPath(full).anchor and PurePosixPath(full).name == name else name), None

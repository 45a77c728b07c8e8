"""COCO, with COCO Camera Traps' image labels, and the `videos` of its tracking variants."""

from pathlib import PurePosixPath
from typing import Annotated, Any

from msgspec import Meta, Struct

from ccrtools.labels.boxes import TrueBox
from ccrtools.labels.document import Document
from ccrtools.labels.formats.marks import Corners, Mark, Number, add_marks, around, as_text, from_size, shaped, sized
from ccrtools.labels.listing import LABEL, UNMARKED, Annotations, Asked, Listing, first_at_hand, local_path
from ccrtools.labels.table import beside
from ccrtools.media.sources import VIDEOS

Id = int | str
Frame = Annotated[int, Meta(ge=0, lt=10**9)]
NOBODY = ("empty", "blank")


class Image(Struct):
    id: Id
    file_name: str
    width: Number | None = None
    height: Number | None = None
    corrupt: bool = False
    video_id: Id | None = None
    frame_id: Frame | None = None


class Video(Struct):
    id: Id
    file_name: str = ""
    name: str = ""


class Category(Struct):
    id: Id
    name: str


class Annotation(Struct):
    image_id: Id
    category_id: Id | None = None
    bbox: list[Number] | None = None
    segmentation: Any = None
    iscrowd: bool | None = False
    count: Number | None = None
    sequence_level_annotation: bool | None = False
    score: Number | None = None
    track_id: Id | None = None
    attributes: Any = None


class Dataset(Struct):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category] = []
    videos: list[Video] = []


def read(document: Document, asked: Asked) -> Annotations | None:
    if not {"images", "annotations"} <= document.json.keys():
        return None
    found = Annotations(document.path, "COCO", asked)
    dataset = shaped(found, document.json, Dataset)
    pictures = _pictures(found, dataset)
    corrupt = {str(image.id) for image in dataset.images if image.corrupt}
    categories = {str(category.id): category.name for category in dataset.categories}
    marks = []
    for one, raw in zip(dataset.annotations, document.json["annotations"], strict=True):
        if (image := str(one.image_id)) in corrupt:
            continue
        if image not in pictures or (
            categories and one.category_id is not None and str(one.category_id) not in categories
        ):
            raise found.error(
                f"an annotation is of image {image} and category {one.category_id}, and one is not listed. Add it."
            )
        label, corners = categories.get(str(one.category_id), ""), _corners(found, one)
        if not corners and label.casefold() in NOBODY:
            continue
        if not corners and one.sequence_level_annotation and asked.tagged != "everyone":
            pictures[image][0].is_left_out = True
            remark = "only its sequence is labelled, so left out. If that holds for each image, add --tagged everyone."
            found.warnings[remark].append(pictures[image][0].listed_as)
            continue
        extra = {key: value for key, value in raw.items() if key != "id" and key not in Annotation.__struct_fields__}
        extra |= one.attributes if isinstance(one.attributes, dict) else {}
        attributes = {key: as_text(value) for key, value in extra.items()} | {LABEL: label}
        track = as_text(extra.get("track_id", one.track_id))
        score = one.score if one.score is not None and 0 <= one.score <= 1 else None
        is_crowd = bool(one.iscrowd) or (not corners and (one.count or 1) != 1)
        marks.append(Mark(*pictures[image], attributes | {"track": track}, corners, track or None, score, is_crowd))
    add_marks(found, marks)
    if asked.tagged != "everyone" and any(name.casefold() in NOBODY for name in categories.values()):
        for image in sorted(pictures.keys() - {str(one.image_id) for one in dataset.annotations}):
            pictures[image][0].is_left_out = True  # in COCO Camera Traps, an empty image is annotated as such
            found.warnings[UNMARKED].append(pictures[image][0].listed_as)
    return found


def _pictures(found: Annotations, dataset: Dataset) -> dict[str, tuple[Listing, list[TrueBox]]]:
    """By id. Every image is listed, so one with no annotation shows nobody."""
    videos = {video.id: video.file_name or video.name for video in dataset.videos}
    videos = {key: text for key, text in videos.items() if PurePosixPath(text).suffix.lower() in VIDEOS}
    folder = _image_folder(found, [local_path(image.file_name) for image in dataset.images[:20]])
    pictures = {}
    for image in dataset.images:
        if str(image.id) in pictures:
            raise found.error(f"two images have the id {image.id}. Give each its own.")
        if image.corrupt:
            continue
        if image.video_id in videos and image.frame_id is not None:
            source, frame = found.source(videos[image.video_id]), image.frame_id
        else:
            source, frame = found.source(image.file_name, beside(found.path, folder + local_path(image.file_name))), 0
        source.stated = sized(image.width, image.height)
        pictures[str(image.id)] = source, source.frames.setdefault(frame, [])
    return pictures


def _image_folder(found: Annotations, names: list[str]) -> str:
    """File names are relative to a folder that the format leaves open. These are the usual ones."""
    part = found.path.stem.rpartition("_")[2]  # as in instances_train2017.json
    folders = ("", f"../images/{part}/", f"../{part}/", f"images/{part}/", f"{part}/", "images/", "../images/", "../")
    return next((folder for folder in folders if first_at_hand(found.path, (folder + name for name in names))), "")


def _corners(found: Annotations, one: Annotation) -> Corners:
    if one.bbox:
        if len(one.bbox) != 4:
            raise found.error(f"a bbox of image {one.image_id} is not x, y, width and height. Correct it.")
        return from_size(*one.bbox)
    if one.segmentation and isinstance(one.segmentation, list):
        polygons = shaped(found, one.segmentation, list[list[Number]])
        return around(*([number for polygon in polygons for number in polygon[axis::2]] for axis in (0, 1)))
    return ()

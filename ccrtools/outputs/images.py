"""What each stage saves in an `--out` folder. Only true pixels go in a record's or a region's `image`."""

from typing import TYPE_CHECKING

from ccrtools import console
from ccrtools.errors import InputError
from ccrtools.files import safe_name, source_stem
from ccrtools.outputs.drawing import annotated, beside_its_map, overlay, side_by_side
from ccrtools.outputs.folder import OutFolder
from ccrtools.records import Region, names_of
from ccrtools.stages.cam import Cam
from ccrtools.stages.frame import Frame

if TYPE_CHECKING:
    from ccrtools.networks.cards import Card
    from ccrtools.networks.gallery import Gallery

UNNAMED = "unknown"  # never an individual's name
MATCH_ENDING = "-match.png"


def save_frame(folder: OutFolder, frame: Frame) -> None:
    frame.record["image"] = folder.save(frame.record, frame.whole.full())


def save_by_count(folder: OutFolder, frame: Frame) -> None:
    frame.record["image"] = folder.save(frame.record, frame.whole.full(), str(frame.record["count"]))


def save_map(folder: OutFolder, frame: Frame, as_overlay: bool) -> None:
    try:
        cam = Cam.of_record(frame.record)
    except InputError as error:
        console.fail(error)
        return
    pixels = overlay(frame.whole.full(), cam.heat) if as_overlay else cam.planes[0]
    frame.record["cam"]["image"] = folder.save(frame.record, pixels)


def save_crops(folder: OutFolder, frame: Frame) -> None:
    for number, region in enumerate(frame.record["regions"]):
        _save_crop(folder, frame, region, number, "")


def save_by_track(folder: OutFolder, frame: Frame) -> None:
    for number, region in enumerate(frame.record["regions"]):
        track = "untracked" if region["track"] is None else f"{source_stem(frame.record['source'])}-{region['track']}"
        _save_crop(folder, frame, region, number, track)


def save_by_name(folder: OutFolder, frame: Frame, card: "Card") -> None:
    """What the recogniser looked at. A group or a whole frame with several names is saved under each."""
    record, regions = frame.record, card.regions_seen(frame.record)
    if regions is None:
        for name in record["names"] or [UNNAMED]:
            record["image"] = folder.save(record, frame.whole.full(), safe_name(name))
    for number, region in enumerate(regions or ()):
        for name in names_of(region, record) or [UNNAMED]:
            _save_crop(folder, frame, region, number, safe_name(name))


def save_beside_match(folder: OutFolder, frame: Frame, gallery: "Gallery") -> None:
    """Each crop, and a picture of it on the left with its most similar reference photo on the right."""
    for number, region in enumerate(frame.record["regions"]):
        if region.get("kind", gallery.card.kind) == gallery.card.kind:
            subfolder = safe_name(region["name"] or UNNAMED)
            _save_crop(folder, frame, region, number, subfolder)
            if (place := gallery.card.place_of(region["match"])) is not None:
                picture, box = frame.view(region)
                captions = region["name"] or "no name", f"{gallery.card.photos[place].name}, enrolled"
                pixels = side_by_side((picture.full(box), gallery.thumbnail(place)), captions)
                part = f"{number}{MATCH_ENDING}".removesuffix(".png")
                region["beside"] = {"image": folder.save(frame.record, pixels, subfolder, part)}


def save_annotated(folder: OutFolder, frame: Frame) -> None:
    frame.record["annotated"] = {
        "image": folder.save(
            frame.record, annotated(frame.whole.full(), frame.record["locations"], frame.record.get("scores", ()))
        )
    }


def save_attention(folder: OutFolder, frame: Frame) -> None:
    frame.record["ebp"] = []
    for number, attention in enumerate(frame.attention):
        picture, box = attention.view
        pixels = beside_its_map(picture.full(box), attention.heat)
        image = folder.save(frame.record, pixels, safe_name(attention.name), str(number))
        frame.record["ebp"].append(
            {"name": attention.name, "box": attention.box, "method": attention.method, "image": image}
        )


def _save_crop(folder: OutFolder, frame: Frame, region: Region, number: int, subfolder: str) -> None:
    picture, box = frame.view(region)
    region["image"] = folder.save(frame.record, picture.full(box), subfolder, str(number))

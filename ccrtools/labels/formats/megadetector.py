"""MegaDetector's batch output. Its boxes are shares of the upright picture; people and vehicles are left out."""

from pathlib import Path
from typing import Any

import orjson

from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes, TrueBox
from ccrtools.labels.table import beside
from ccrtools.media.sources import is_still

USUAL_THRESHOLD = 0.2  # as its makers advise for version 5
NOT_ANIMALS = ("person", "human", "vehicle", "empty", "blank")


def read_megadetector(path: Path, text: str) -> tuple[list[Boxes], float]:
    """The boxes of each listed file, and the threshold that the detector advises."""
    try:
        output = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise SetupError(f"{path}, line {error.lineno}: not JSON, or cut off. Copy it again.") from error
    place = "it"
    listed: dict[Path, Boxes] = {}
    try:
        categories = output.get("detection_categories") or {"1": "animal"}
        animals = {key for key, name in categories.items() if name.casefold() not in NOT_ANIMALS}
        advice = (output.get("info") or {}).get("detector_metadata") or {}
        threshold = float(advice.get("typical_detection_threshold", USUAL_THRESHOLD))
        for entry in output["images"]:
            place = f"its entry for {entry['file']}"
            boxes = _boxes(path, entry, animals)
            if listed.setdefault(boxes.path, boxes).frames != boxes.frames:
                raise SetupError(f"{path}: lists {entry['file']} twice, with different boxes. Keep one.")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        lack = f" has no `{error.args[0]}`" if isinstance(error, KeyError) else " has a value of the wrong kind"
        raise SetupError(
            f"{path}: not MegaDetector's output, as {place}{lack}. Give the file that it wrote."
        ) from error
    return list(listed.values()), threshold


def _boxes(path: Path, entry: dict[str, Any], animals: set[str]) -> Boxes:
    name = entry["file"].replace("\\", "/")
    boxes = Boxes(beside(path, name), name, failure=entry.get("failure"))
    if boxes.failure or entry.get("detections") is None:
        boxes.failure = str(boxes.failure or "no detections are listed")
        return boxes
    boxes.frames = {int(frame): [] for frame in ([0] if is_still(name) else entry.get("frames_processed") or ())}
    for detection in entry["detections"]:
        own = boxes.frames.setdefault(0 if is_still(name) else int(detection["frame_number"]), [])
        x, y, width, height = map(float, detection["bbox"])
        if max(x, y, width, height) > 2 or not 0 <= detection["conf"] <= 1:
            raise ValueError
        if str(detection["category"]) in animals:
            own.append(TrueBox((x, y, x + width, y + height), score=detection["conf"]))
    return boxes

"""Regions from a file of boxes, in place of a network."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ccrtools import console
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.detections import Detections
from ccrtools.records import Record, Region, found_region, place_of, replace_regions, require, size_of
from ccrtools.stages.frame import Frame
from ccrtools.stages.inputs import Footage, Records
from ccrtools.stages.pixels import Needs, read_frames
from ccrtools.stages.read import Reading


def given_frames(
    inputs: Sequence[Footage | Records],
    reading: Reading,
    needs: Needs,
    detections: Detections,
    kind: str,
    threshold: float | None,
) -> Iterator[Frame]:
    """Records are read to their end first, as file names can be told apart only when all are known."""
    held = [list(given.records) if isinstance(given, Records) else [] for given in inputs]
    sources = [source for given in inputs if isinstance(given, Footage) for source in given.among or given.sources]
    by_source = detections.by_source(dict.fromkeys([*sources, *(r["source"] for own in held for r in own)]))
    kept = [
        Footage([source for source in given.sources if source in by_source])
        if isinstance(given, Footage)
        else Records(given.name, (record for record in own if record["source"] in by_source))
        for given, own in zip(inputs, held, strict=True)
    ]
    if not reading.fixes_rate and (step := detections.step(by_source.values())):
        reading = replace(reading, sampling=replace(reading.sampling, every=step))
    least = detections.threshold if threshold is None else threshold
    return _with_boxes(read_frames(kept, reading, needs), detections, by_source, kind, least)


def _with_boxes(
    frames: Iterable[Frame], detections: Detections, by_source: dict[str, Boxes], kind: str, threshold: float
) -> Iterator[Frame]:
    misfits: set[str] = set()
    unlisted = 0
    for frame in frames:
        record = frame.record
        require(record, "width", "height")
        boxes, size = by_source[record["source"]], size_of(record)
        scale = (*size, *size) if detections.are_shares else (1, 1, 1, 1)
        regions: list[Region] = []
        for found in boxes.frames.get(record["frame"], ()):
            if found.score is not None and found.score < threshold:
                continue
            x1, y1, x2, y2 = box = [corner * by for corner, by in zip(found.box, scale, strict=True)]
            if x1 < size[0] and y1 < size[1] and x2 > 0 and y2 > 0:
                regions.append(found_region(box, size, kind, found.score))
            elif record["source"] not in misfits:
                misfits.add(record["source"])
                console.warn(f"{place_of(record)}: a box lies outside it. Is {detections.path} for a larger copy?")
        replace_regions(record, kind, regions)
        if record["frame"] not in boxes.frames and not detections.covers_one_video:
            record["looked"], unlisted = False, unlisted + 1
        if record.get("last") and (latest := max(boxes.frames, default=0)) > _most_frames(record):
            console.fail(
                f"{record['source']}: ends before frame {latest} of {detections.path}. Are they a pair?",
                [record["source"]],
            )
        yield frame
    if unlisted:
        console.warn(
            f"{detections.path} says nothing of {unlisted:,} sampled frames, which will pass for empty ones "
            "unless `track --method klt` fills them in."
        )


def _most_frames(last: Record) -> float:
    """From a source's last record, with room for an uneven frame rate."""
    return 1.02 * last["frame"] * last.get("until", math.inf) / last["time"] + 1 if last.get("time") else math.inf

"""From a listing to tags or boxes: what takes the footage, such as frames to seconds and shares to pixels."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ccrtools.errors import InputError
from ccrtools.labels.boxes import TrueBox
from ccrtools.labels.listing import Annotations, Listing
from ccrtools.labels.spans import gaps, joined
from ccrtools.labels.table import at_hand
from ccrtools.labels.tags import NOT_NAMES, PARTIAL, SLACK_SECONDS, UNKNOWN, Interval
from ccrtools.media.facts import Facts, facts_of, frame_times
from ccrtools.media.sources import is_still

RATE_TOLERANCE = SHAPE_TOLERANCE = 0.01


class Unfit(InputError):
    """Footage that is missing or does not fit its labels. The text names no source, so that all share one line."""


@dataclass(frozen=True)
class Timing:
    """When frames are shown: at the known times, and at the rate from there on."""

    times: list[float]
    rate: float

    def seconds(self, frame: float) -> float:
        known = int(min(frame, len(self.times) - 1))
        return round(self.times[known] + (frame - known) / self.rate, 6)

    def frame(self, seconds: float) -> int:
        known = max(bisect_right(self.times, seconds + SLACK_SECONDS) - 1, 0)
        beyond = (seconds + SLACK_SECONDS - self.times[known]) * self.rate if known == len(self.times) - 1 else 0
        return known + max(int(beyond), 0)


def intervals_of(found: Annotations, listing: Listing) -> list[Interval]:
    by_frame = listing.frame_intervals
    if not found.has_tags and is_still(listing.path):
        return list(map(Interval, _present(found, listing, listing.frames.get(0, []))))
    if not found.has_tags:
        by_frame = joined(list(_of_boxes(found, listing)))
    if not by_frame:
        return listing.intervals
    timing = _timing(found, listing, frame=max(edge for i in by_frame for edge in (i.start, i.end) if edge < math.inf))
    timed = [Interval(i.individual, timing.seconds(i.start), timing.seconds(i.end)) for i in by_frame]
    return listing.intervals + timed


def frames_of(found: Annotations, listing: Listing) -> dict[int, list[TrueBox]]:
    """In pixels of the upright frame. One that shows an animal with no box is left out, lest it pass for scenery."""
    frames = _by_frame(found, listing)
    whole = {frame: boxes for frame, boxes in frames.items() if all(true.box for true in boxes)}
    if len(whole) < len(frames):
        found.warnings["shows an animal that has no box, so that picture is left out."].append(listing.listed_as)
    if not any(whole.values()) or (scale := _scale(found, listing, whole)) == (1, 1):
        return whole
    return {
        frame: [replace(t, box=tuple(round(c * s, 2) for c, s in zip(t.box, scale * 2, strict=True))) for t in boxes]
        for frame, boxes in whole.items()
    }


def rates_differ(one: float, other: float) -> bool:
    return not math.isclose(one, other, rel_tol=RATE_TOLERANCE)


def known_facts(path: Path) -> Facts:
    """Nothing is known of a file that is missing or cannot be read."""
    try:
        return facts_of(path) if at_hand(path) else Facts()
    except InputError:
        return Facts()


def _timing(found: Annotations, listing: Listing, frame: float = 0, seconds: float = 0) -> Timing:
    """The video's own, unless frames were counted at another rate, as on a converted copy."""
    if not (rate := known_facts(listing.path).rate):
        if not (rate := listing.stated.rate or found.asked.frame_rate):
            raise Unfit("not found or not readable, and the frame rate is not given. Add --videos DIR or --frame-rate.")
        return Timing([0.0], rate)
    if listing.stated.rate and rates_differ(listing.stated.rate, rate):
        return Timing([0.0], listing.stated.rate)
    return Timing(frame_times(listing.path, int(frame), seconds), rate)


def _by_frame(found: Annotations, listing: Listing) -> dict[int, list[TrueBox]]:
    if not listing.moments:
        return listing.frames
    timing, frames = _timing(found, listing, seconds=max(listing.moments)), dict(listing.frames)
    for seconds, boxes in sorted(listing.moments.items()):
        frames.setdefault(timing.frame(seconds), []).extend(boxes)
    return frames


def _of_boxes(found: Annotations, listing: Listing) -> Iterator[Interval]:
    """In frames. Those that are not listed are `partial`."""
    frames = _by_frame(found, listing)
    for frame, boxes in frames.items():
        yield from (Interval(name, frame, frame + listing.step) for name in _present(found, listing, boxes))
    yield from (Interval(PARTIAL, *span) for span in gaps((frame, frame + listing.step) for frame in frames))


def _present(found: Annotations, listing: Listing, boxes: list[TrueBox]) -> list[str]:
    names = [true.individual or UNKNOWN for true in boxes]
    if not (twice := [name for name, count in Counter(names).items() if count > 1 and name not in NOT_NAMES]):
        return names
    remark = "is on two boxes in one picture, which is then `partial`. If it is not one animal's name, see --name-from."
    found.warnings[remark] += twice
    return list(dict.fromkeys([*names, PARTIAL]))


def _scale(found: Annotations, listing: Listing, frames: dict[int, list[TrueBox]]) -> tuple[float, float]:
    stated = (1, 1) if listing.are_shares else listing.stated.size
    if stated is None:
        return 1, 1
    size = known_facts(listing.path).size
    if listing.are_shares:
        if size is None:
            raise Unfit(
                "not found or not readable, so boxes in shares of its size cannot become pixels. Add --videos DIR."
            )
        return size
    if any(true.box[0] >= stated[0] or true.box[1] >= stated[1] for boxes in frames.values() for true in boxes):
        remark = (
            f"has boxes outside the {stated[0]} x {stated[1]} pixels that its labels give. They are kept as they are."
        )
        found.warnings[remark].append(listing.listed_as)
        return 1, 1
    if size is None or size == stated:
        return 1, 1
    scale = size[0] / stated[0], size[1] / stated[1]
    if not (math.isclose(*scale, rel_tol=SHAPE_TOLERANCE) or (scale[1] == 1 and not is_still(listing.path))):
        raise Unfit("has another shape than its labels give, so its boxes are of a turned or cropped copy. Use that.")
    found.warnings["was labelled at another size, so its boxes are scaled to fit."].append(listing.listed_as)
    return scale

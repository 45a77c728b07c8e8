"""Tags or boxes from any number of files and folders, of any format: one entry a source."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from ccrtools import console
from ccrtools.errors import InputError, SetupError
from ccrtools.labels.boxes import Boxes, TrueBox, together
from ccrtools.labels.corrected_tags import laid_over
from ccrtools.labels.corrections import Correction, named_boxes
from ccrtools.labels.footage import Unfit, frames_of, intervals_of
from ccrtools.labels.inputs import read_input
from ccrtools.labels.listing import Annotations, Asked, Listing
from ccrtools.labels.reviewed import fingerprint_cell
from ccrtools.labels.spans import closed, combined
from ccrtools.labels.table import at_hand, respelt
from ccrtools.labels.tags import PARTIAL, Interval, Tags
from ccrtools.media.facts import Facts
from ccrtools.media.sources import is_still
from ccrtools.threads import cores

FILES_NOTED_APART = 3


@dataclass
class StatedTags(Tags):
    """With what the labels recorded about the video, for the check to hold against it."""

    stated: list[Facts] = field(default_factory=list)


class Labels:
    """Reads the files at once. With `keeps_going`, one that fails is reported and the others are still used."""

    def __init__(self, paths: Sequence[Path], asked: Asked | None = None, keeps_going: bool = False) -> None:
        self._paths, self._asked = paths, asked or Asked()
        self._files: list[Annotations] = []
        self._corrections: list[Correction] = []
        self._failures: list[str] = []
        seen = set()
        for one in (one for path in paths for one in read_input(path, self._asked)):
            if isinstance(one, SetupError):
                if not keeps_going:
                    raise one
                self._failures.append(str(one))
            elif isinstance(one, list):
                self._corrections += one
            elif (place := os.path.realpath(one.path)) not in seen:
                seen.add(place)
                self._files.append(one)
        self._find_footage()

    @property
    def paths(self) -> list[Path]:
        """Every file that was read or is listed, none of which may be written over."""
        sources = (listing.path for found in self._files for listing in found.listings.values())
        return [*self._paths, *(path for found in self._files for path in (found.path, *found.other_paths)), *sources]

    @property
    def are_boxes(self) -> bool:
        """Whether they hold boxes, and no tags of their own."""
        boxes = (t for f in self._files for s in f.listings.values() for own in _pictures(s) for t in own)
        has_tags = self._corrections or any(found.has_tags for found in self._files)
        return not has_tags and any(true.box for true in boxes)

    @property
    def says_where(self) -> bool:
        """Whether names come with boxes, as they may in corrections."""
        return self.are_boxes or (bool(self._corrections) and not any(found.has_tags for found in self._files))

    def __str__(self) -> str:
        return console.some(map(str, self._paths), 3)

    def tags(self, as_spelt: bool = False) -> list[Tags]:
        """In the files' order. Unless `as_spelt`, names that differ only in letter case become one."""
        has_boris = any(found.format == "BORIS" for found in self._files)

        def intervals(found: Annotations, listing: Listing) -> list[Interval]:
            own = intervals_of(found, listing)
            if self._asked.tagged == "some" and (found.format == "BORIS" or not has_boris):
                return [Interval(PARTIAL), *(one for one in own if one.individual != PARTIAL)]
            return own

        listed = []
        for own in self._by_source(intervals):
            tags = Tags(own[0][0].path, own[0][0].listed_as, list(map(closed, combined([one for _, one in own]))))
            stated = [listing.stated for listing, _ in own if listing.stated.seconds or listing.stated.rate]
            listed.append(StatedTags(**vars(tags), stated=stated) if stated else tags)
        listed = laid_over(listed, self._corrections) if self._corrections else listed
        self._report(bool(listed), "lists no videos or images. Add a row for each stretch that an animal is visible.")
        uses = Counter(interval.individual for tags in listed for interval in tags.intervals)
        return listed if as_spelt else respelt(listed, [name for name, _ in uses.most_common()])

    def boxes(self, only_names_matter: bool = False) -> list[Boxes]:
        """Corrections box only the animals that were reviewed, so they serve only where `only_names_matter`."""
        if self._corrections and not only_names_matter:
            raise SetupError(f"{self._corrections[0].place}: corrections do not box every animal. Give other labels.")
        listed = []
        for own in self._by_source(frames_of):
            frames: dict[int, list[TrueBox]] = {}
            for frame, boxes in (pair for _, one in own for pair in one.items()):
                frames[frame] = together(frames.get(frame, []), boxes)
            listed += [Boxes(own[0][0].path, own[0][0].listed_as, frames)] if frames else []
        by_place = {os.path.realpath(boxes.path): boxes for boxes in listed} if self._corrections else {}
        for named in named_boxes(self._corrections):
            if (same := by_place.setdefault(os.path.realpath(named.path), named)) is named:
                listed.append(named)
            else:
                same.frames |= {f: together(own, same.frames.get(f, [])) for f, own in named.frames.items()}
        self._report(bool(listed), "lists no frames with boxes. Give `image,x1,y1,x2,y2`, or another format of boxes.")
        return listed

    def _find_footage(self) -> None:
        listings = [listing for found in self._files for listing in found.listings.values()]
        reviewed = {one.file for one in self._corrections}
        names = {file.path.name for file in reviewed}
        twins = {(p.name, fingerprint_cell(p)): p for one in listings if (p := one.path).name in names and at_hand(p)}
        places = {
            f.path: twins[key]
            for f in reviewed
            if (key := (f.path.name, f.fingerprint)) in twins and not at_hand(f.path)
        }
        paths = [*(listing.path for listing in listings), *(file.path for file in reviewed)]
        places |= self._asked.moved.find(path for path in paths if path not in places)
        for listing in listings:
            if listing.path not in places and self._asked.moved.folder:
                self._files[0].warnings[f"not found under {self._asked.moved.folder}."].append(listing.listed_as)
            listing.path = places.get(listing.path, listing.path)
        moved = {
            file: replace(file, path=places[file.path])
            for file in reviewed
            if places.get(file.path, file.path) != file.path
            and file.fingerprint in ("", fingerprint_cell(places[file.path]))
        }
        self._corrections = [replace(one, file=moved.get(one.file, one.file)) for one in self._corrections]
        for work in (work for found in self._files for work in found.once_found):
            try:
                work()
            except InputError as error:
                self._failures.append(str(error))

    def _by_source[T](self, convert: Callable[[Annotations, Listing], T]) -> list[list[tuple[Listing, T]]]:
        """Each source's accounts. If one of them fails, the source is left out: the rest could be incomplete."""

        def attempt(pair: tuple[Annotations, Listing]) -> T | InputError:
            try:
                return convert(*pair)
            except InputError as error:
                return error

        pairs = [(found, one) for found in self._files for one in found.listings.values() if not one.is_left_out]
        with ThreadPoolExecutor(cores()) as pool:
            of_videos = pool.map(attempt, [pair for pair in pairs if not is_still(pair[1].path)])
            results = [attempt(pair) if is_still(pair[1].path) else next(of_videos) for pair in pairs]
        by_place, failed, lacking = defaultdict(list), set(), defaultdict(list)
        for (found, listing), result in zip(pairs, results, strict=True):
            place = os.path.realpath(listing.path)
            if not isinstance(result, InputError):
                by_place[place].append((listing, result))
                continue
            failed.add(place)
            if isinstance(result, Unfit):
                lacking[str(result)].append((found.path, listing.listed_as))
            else:
                self._failures.append(str(result))
        self._failures += [
            f"{own[0][0]}: {console.some((n for _, n in own), 3)}: {why}" for why, own in lacking.items()
        ]
        return [own for place, own in by_place.items() if place not in failed]

    def _report(self, is_any: bool, lack: str) -> None:
        """What was read, and then what was not. With nothing to show, the last line is the refusal."""
        warnings: dict[str, list[str]] = defaultdict(list)
        for remark, things in (pair for found in self._files for pair in found.warnings.items()):
            warnings[remark] += things
        lines = [f"{console.some(dict.fromkeys(things), 3)}: {remark}" for remark, things in warnings.items()]
        if not is_any:
            *others, last = self._failures or [f"{console.some(map(str, self._paths), 3)}: {' '.join(lines) or lack}"]
            for failure in others:
                console.fail(failure)
            raise SetupError(last)
        by_format = defaultdict(list)
        for found in self._files:
            by_format[found.format].append(found)
        for files in (files for name, files in by_format.items() if name):
            for group in [files] if len(files) > FILES_NOTED_APART else [[found] for found in files]:
                console.note(_summary(group))
        for line in lines:
            console.warn(line)
        for failure in self._failures:
            console.fail(failure)


def _pictures(listing: Listing) -> list[list[TrueBox]]:
    return [*listing.frames.values(), *listing.moments.values()]


def _summary(files: Sequence[Annotations]) -> str:
    paths = {listing.path for found in files for listing in found.listings.values() if not listing.is_left_out}
    counts: Counter[str] = Counter()
    for found in files:
        counts.update(found.counts)
    counts["names"] = len({name for found in files for name in found.names})
    counts.update("images" if is_still(path) else "videos" for path in paths)
    held = ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    return f"{console.some((str(found.path) for found in files), 1)} ({files[0].format}): {held}."

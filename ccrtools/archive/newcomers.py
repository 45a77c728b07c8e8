"""`--enrol-new`: a good track that matches nobody becomes a provisional individual, with a folder of its best views."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.files import frame_stem, written_whole_folder
from ccrtools.labels.reading import Labels
from ccrtools.media.sources import is_still, sources_in
from ccrtools.media.stills import write_png
from ccrtools.networks.gallery import Describer
from ccrtools.records import Record
from ccrtools.stages.describe import DESCRIPTION
from ccrtools.stages.identify import Judge, Verdict
from ccrtools.stages.pieces import Animal
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading
from ccrtools.stages.track import WEAK_SCORE
from ccrtools.training.enrol import with_portraits
from ccrtools.training.portraits import Listing, list_portraits, without_copies

PREFIX = "new-"
MARK = ".provisional"
LEAST_VIEWS, SAVED_VIEWS = 3, 5
MOST_SCORE = 0.5  # of the threshold: a near miss is more likely a known animal seen badly
MOST_NEWCOMERS = 500


@dataclass
class Newcomers:
    folder: Path
    judge: Judge
    describer: Describer
    reading: Reading

    def recall(self) -> None:
        """Those of earlier runs are known from the start, under the names that their folders now have."""
        if not (self.folder / MARK).is_file():
            if self.folder.exists() and not (self.folder.is_dir() and not any(self.folder.iterdir())):
                raise SetupError(
                    f"--enrol-new {self.folder}: holds other files, which must not change. Give a new folder."
                )
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / MARK).touch()
        if any(map(is_still, sources_in(str(self.folder)))):
            self._learn(list_portraits(Labels([self.folder]), None, self.judge.names))

    def welcome(self, piece: list[Record], animal: Animal, verdict: Verdict) -> bool:
        good = [
            (piece[place], region)
            for place, region in animal.sightings
            if DESCRIPTION in region and not region.get("flaws") and region.get("score", 1) >= WEAK_SCORE
        ]
        if len(good) < LEAST_VIEWS or not verdict.is_of_the_species:
            return False
        if verdict.scores.max() >= MOST_SCORE * self.judge.gallery.card.trust[good[0][1][DESCRIPTION].light].threshold:
            return False
        parts = (
            good[len(good) * part // SAVED_VIEWS : len(good) * (part + 1) // SAVED_VIEWS] for part in range(SAVED_VIEWS)
        )
        best = [max(part, key=lambda view: view[1].get("score", 1)) for part in parts if part]
        wanted = [record | {"regions": [region]} for record, region in best]
        if not (frames := list(with_pixels(wanted, replace(self.reading, prepared_size=None), lambda r: r["regions"]))):
            return False
        name = self._free_name()
        with written_whole_folder(self.folder / name) as draft:
            for frame in frames:
                picture, box = frame.view(frame.record["regions"][0])
                stem = frame_stem(frame.record["source"], frame.record["frame"])
                write_png(draft / f"{stem}.png", picture.full(box))
        self._learn(
            Listing([{"source": path, "frame": 0, "name": name} for path in sources_in(str(self.folder / name))], [])
        )
        console.note(f"{piece[0]['source']}: nobody known at {best[0][0].get('time', 0):.1f} s; enrolled as {name}")
        return True

    def _learn(self, listing: Listing) -> None:
        gallery = self.judge.gallery
        portraits = without_copies(
            listing.portraits(self.reading, None), gallery.card.photos, lambda photo, first: None
        )
        self.judge.learn(with_portraits(gallery, self.describer, portraits))

    def _free_name(self) -> str:
        """The mark lists every name given, so that one whose folder was renamed or removed never goes to another."""
        if sum(entry.name.startswith(PREFIX) for entry in self.folder.iterdir()) >= MOST_NEWCOMERS:
            raise SetupError(f"{self.folder}: has {MOST_NEWCOMERS} provisional individuals. Sort them, and enrol them.")
        with (self.folder / MARK).open("a+", encoding="utf-8") as mark:
            mark.seek(0)
            names = [*mark.read().split(), *self.judge.names, *(entry.name for entry in self.folder.iterdir())]
            numbers = [int(found[1]) for name in names if (found := re.fullmatch(rf"{PREFIX}(\d+)", name.casefold()))]
            print(name := f"{PREFIX}{max(numbers, default=0) + 1:03}", file=mark)
        return name

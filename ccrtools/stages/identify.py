"""The second half of `tri-id`: from the descriptions along each track to one name for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit, softmax

from ccrtools.arrays import Floats
from ccrtools.networks.gallery import Gallery
from ccrtools.networks.matcher import Matcher
from ccrtools.records import SCORE_DECIMALS, Record, Region
from ccrtools.stages.absent import Absent
from ccrtools.stages.describe import DESCRIPTION
from ccrtools.stages.pieces import Animal, animals_in, pieces_of
from ccrtools.stages.signing import signer

FLAW_WEIGHT = 0.4  # for each flaw that a face has
LISTED_NAMES = 3


@dataclass(frozen=True)
class Verdict:
    """On one animal. Arrays follow the gallery's names, or its photos."""

    scores: Floats
    passes: np.ndarray
    to_photos: Floats
    weight: float
    is_of_the_species: bool


@dataclass
class Judge:
    gallery: Gallery
    absent: Absent = field(default_factory=Absent)
    names: list[str] = field(init=False)
    _matchers: dict[str, Matcher] = field(init=False)

    def __post_init__(self) -> None:
        self.learn(self.gallery)

    def learn(self, gallery: Gallery) -> None:
        self.gallery, self.names, self._matchers = gallery, gallery.card.names, {}

    def matcher(self, light: str) -> Matcher:
        if light not in self._matchers:
            self._matchers[light] = self.gallery.matcher(light)
        return self._matchers[light]

    def verdict(self, animal: Animal, source: str) -> Verdict | None:
        """From the weighted mean of its likenesses, in the light that it was mostly in; None if it was not seen."""
        by_light: dict[str, list[Region]] = defaultdict(list)
        for _, region in animal.sightings:
            if DESCRIPTION in region:
                by_light[region[DESCRIPTION].light].append(region)
        if not by_light:
            return None
        light, regions = max(by_light.items(), key=lambda item: sum(map(weight_of, item[1])))
        embeddings = np.stack([region[DESCRIPTION].embedding for region in regions])
        weights, trust = np.array(list(map(weight_of, regions))), self.gallery.card.trust[light]
        likeness = self.matcher(light).likeness(embeddings).mean(weights[None] / weights.sum())
        is_absent = self.absent.among(self.names, source)
        likeness = replace(likeness, to_names=np.where(is_absent, -1, likeness.to_names))
        scores = trust.scores(likeness.evidence[0]) * likeness.odds[0] * ~is_absent
        passes = (scores >= trust.threshold) & ~is_absent
        if self.gallery.card.uses_softmax:  # the network chooses the name; the matcher says whether it is anyone's
            taught = np.searchsorted(self.names, self.gallery.card.taught)
            logits = np.where(is_absent[taught], -1e4, self.gallery.logits(embeddings))
            shares = np.average(softmax(logits, 1), 0, weights)
            scores[taught] = shares * scores[taught].max()
            passes[taught] &= shares == shares.max()
        is_near = bool(likeness.nearness[0] >= trust.least_nearness)
        return Verdict(scores.round(SCORE_DECIMALS), passes, likeness.to_photos[0], weights.sum(), is_near)


Welcome = Callable[[list[Record], Animal, Verdict], bool]
"""Is shown an animal with no name, and says whether it has added it to the judge's gallery."""


def weight_of(region: Region) -> float:
    return region.get("score", 1) * FLAW_WEIGHT ** len(region.get("flaws", ()))


def identified(records: Iterable[Record], judge: Judge, welcome: Welcome | None = None) -> Iterator[Record]:
    card = judge.gallery.card
    sign = signer(card)
    for piece in pieces_of(records, card.kind):
        animals = animals_in(piece, card.kind)
        verdicts, names = _judged(animals, judge, piece[0]["source"])
        for animal in animals if welcome else ():
            if welcome and animal in verdicts and animal not in names and welcome(piece, animal, verdicts[animal]):
                verdicts, names = _judged(animals, judge, piece[0]["source"])
        _write_in(piece, animals, verdicts, names, judge)
        for record in piece:
            record.pop("locations", None)  # they belong to the names that were just replaced
            sign(record)
            yield record


def _judged(animals: Sequence[Animal], judge: Judge, source: str) -> tuple[dict[Animal, Verdict], dict[Animal, str]]:
    """Where two animals in one frame pass for one name, the one with more evidence has it."""
    verdicts = {animal: verdict for animal in animals if (verdict := judge.verdict(animal, source))}
    claims = [
        (logit(np.clip(verdict.scores[column], 1e-6, 1 - 1e-6)) + np.log(verdict.weight), animal, judge.names[column])
        for animal, verdict in verdicts.items()
        for column in np.flatnonzero(verdict.passes & (verdict.scores == verdict.scores.max()))
    ]
    names: dict[Animal, str] = {}
    taken: dict[str, set[int]] = defaultdict(set)
    for _, animal, name in sorted(claims, key=lambda claim: -claim[0]):
        if animal not in names and taken[name].isdisjoint(animal.places):
            names[animal] = name
            taken[name] |= animal.places
    return verdicts, names


def _write_in(
    piece: list[Record],
    animals: Sequence[Animal],
    verdicts: dict[Animal, Verdict],
    names: dict[Animal, str],
    judge: Judge,
) -> None:
    scores, present = np.zeros((len(piece), len(judge.names))), [set[str]() for _ in piece]
    for animal in animals:
        name, verdict = names.get(animal), verdicts.get(animal)
        added: Region = {"name": name, "match": None, "scores": {}}
        if verdict:
            photos = judge.gallery.card.photos
            is_candidate = [photo.name == name if name else bool(photo.name) for photo in photos]
            added["match"] = photos[np.where(is_candidate, verdict.to_photos, -np.inf).argmax()].label
            best = np.argsort(-verdict.scores, kind="stable")[:LISTED_NAMES]
            added["scores"] = {judge.names[column]: float(verdict.scores[column]) for column in best}
        for place, region in animal.sightings:
            region.pop(DESCRIPTION, None)
            region.pop("beside", None)
            region.update(added)
            scores[place] = np.maximum(scores[place], verdict.scores if verdict else 0)
            present[place] |= {name} if name else set()
    for record, row, own in zip(piece, scores.tolist(), present, strict=True):
        record["scores"], record["names"] = dict(zip(judge.names, row, strict=True)), sorted(own)
        _join_other_kinds(record, judge.gallery.card.kind)


def _join_other_kinds(record: Record, kind: str) -> None:
    """Those who were named by their bodies stay named once the faces have been, and the other way round."""
    for region in record["regions"]:
        if region.get("kind", kind) != kind and "match" in region:
            record["names"] = sorted({*record["names"], *filter(None, [region.get("name")])})
            for name, score in region.get("scores", {}).items():
                record["scores"][name] = max(record["scores"].get(name, 0), score)

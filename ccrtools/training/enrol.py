"""`enrol`: putting photos in a gallery, and keeping it in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice

import numpy as np

from ccrtools import __version__, console
from ccrtools.errors import SetupError
from ccrtools.files import fingerprint
from ccrtools.labels.tags import STRANGER
from ccrtools.networks.backbones import DINOV2, input_side, pretrained
from ccrtools.networks.cards import IdentityCard, Photo
from ccrtools.networks.embedder import Embedder
from ccrtools.networks.gallery import LIGHTS, Describer, Gallery
from ccrtools.networks.matcher import NOBODY, Embeddings
from ccrtools.records import Record
from ccrtools.training.bursts import near_copies, sketches_of, with_bursts
from ccrtools.training.portraits import MOST_PHOTOS, Listing, Portrait
from ccrtools.training.trials import EVIDENCE, IS_RIGHT, KNOWN, WHO, cross_tried, no_trials, rates_of, trust_from

SIDE = 224


@dataclass
class Findings:
    """Photos that the user should look at."""

    lines: list[Record] = field(default_factory=list)

    def add(self, problem: str, photo: Photo, **more: str | None) -> None:
        self.lines.append({"photo": photo.label, "individual": photo.name or None, "problem": problem} | more)

    def add_copy(self, photo: Photo, first: Photo) -> None:
        self.add("duplicate", photo, of=first.label, of_individual=first.name or None)

    def warn(self) -> None:
        if copies := [f"{one['photo']} (of {one['of']})" for one in self.lines if one["problem"] == "duplicate"]:
            console.warn(f"duplicates: {console.some(copies, 4)}.")
        if doubts := [f"{one['photo']} (like {one['like']})" for one in self.lines if "like" in one]:
            console.warn(f"photos that look like someone else: {console.some(doubts, 4)}.")


def empty_gallery(kind: str, backbone: str | None) -> Gallery:
    source = pretrained(backbone or DINOV2)
    network = Embedder(source.name)
    network.backbone.load(source)
    card = IdentityCard(kind, True, source.name, source.name, input_side(source.name, SIDE))
    return Gallery(card, network.state_dict(), np.zeros((0, len(LIGHTS), network.width), np.float16), [])


def with_portraits(gallery: Gallery, describer: Describer, portraits: Iterable[Portrait]) -> Gallery:
    def embedded(some: list[Portrait]) -> list[tuple[Photo, Embeddings, bytes]]:
        rows = describer.in_both_lights([p.view for p in some])
        return [(p.photo, row, p.thumbnail) for p, row in zip(some, rows, strict=True)]

    photos: list[Photo] = []
    embeddings, thumbnails, stream = [], [], iter(portraits)
    with console.progress("embedding") as advance:
        for photo, row, small in describer.runtime.map(
            embedded, iter(lambda: list(islice(stream, describer.runtime.batch)), [])
        ):
            photos.append(photo)
            embeddings.append(row)
            thumbnails.append(small)
            advance(-1, len(photos))
    if len(gallery.thumbnails) + len(photos) > MOST_PHOTOS:
        raise SetupError(f"the gallery would hold over {MOST_PHOTOS:,} photos. Enrol only the most varied.")
    if not photos:
        return gallery
    return gallery.with_more(_labelled_apart(photos, gallery.card.photos), np.stack(embeddings), thumbnails)


def _labelled_apart(photos: Sequence[Photo], earlier: Sequence[Photo]) -> list[Photo]:
    """Cameras reuse paths, and one picture may show several animals; but a `match` must be one photo."""
    taken, result = {photo.label for photo in earlier}, []
    for photo in photos:
        label = next(
            one for one in chain([photo.label], (f"{photo.label} ({n})" for n in count(2))) if one not in taken
        )
        taken.add(label)
        result.append(replace(photo, label=label))
    return result


def noting_sources(gallery: Gallery, listing: Listing, use: str = "training") -> Gallery:
    uses = gallery.card.used_for | {fingerprint(path): use for path in listing.sources}
    return replace(gallery, card=replace(gallery.card, used_for=uses))


def calibrated_gallery(gallery: Gallery, first_new: int, findings: Findings) -> Gallery:
    """With its bursts, thresholds and figures worked out anew. Photos from `first_new` on are checked."""
    if not gallery.card.names:
        raise SetupError("the gallery would hold nobody, so nothing was changed.")
    named = {photo.digest for photo in gallery.card.photos if photo.name != NOBODY}
    kept = [at for at, photo in enumerate(gallery.card.photos) if photo.name != NOBODY or photo.digest not in named]
    gallery, first_new = gallery.with_only(kept), sum(at < first_new for at in kept)
    sketches = sketches_of(gallery.thumbnails)
    photos, trust, rates = with_bursts(gallery.card.photos, sketches), {}, {}
    for later, earlier in near_copies(sketches, first_new):
        if not photos[later].place:  # a video's frames are meant to be alike
            findings.add_copy(photos[later], photos[earlier])
    for light in LIGHTS:
        own, rows, guesses = cross_tried(gallery.in_light(light), photos)
        trials = np.concatenate([gallery.trials.get(light, no_trials()), own])
        trust[light] = trust_from(trials, len(gallery.card.names), len(gallery.card.taught))
        rates[light] = rates_of(trials, trust[light])
        if light == LIGHTS[0]:
            is_sure = trust[light].scores(own[:, EVIDENCE].astype(float)) >= trust[light].threshold
            for at in np.flatnonzero(is_sure & (own[:, WHO] == KNOWN) & (own[:, IS_RIGHT] == 0) & (rows >= first_new)):
                findings.add("looks like someone else", photos[rows[at]], like=guesses[at])
    training = gallery.card.training | {"ccrtools": __version__, "held_out": rates}
    return replace(gallery, card=replace(gallery.card, photos=photos, trust=trust, training=training))


def renamed(gallery: Gallery, old: str, new: str | None, merges: bool = False) -> Gallery:
    """With no new name, the individual is removed."""
    old = NOBODY if new is None and old.casefold() == STRANGER else _known(gallery, old)
    taken = {name.casefold(): name for name in gallery.card.names}
    if new is None:
        return gallery.with_only([place for place, photo in enumerate(gallery.card.photos) if photo.name != old])
    if merges:
        new = _known(gallery, new)
    elif taken.get(new.casefold(), old) != old:
        raise SetupError(f"the gallery already has {taken[new.casefold()]}. If they are one animal, use --merge.")
    photos = [replace(photo, name=new) if photo.name == old else photo for photo in gallery.card.photos]
    return replace(gallery, card=replace(gallery.card, photos=photos))


def summarise(card: IdentityCard) -> None:
    named = sum(photo.name != NOBODY for photo in card.photos)
    rates = card.training["held_out"][LIGHTS[0]]
    words = {"top1": "the best name is right for", "named_rightly": "the right name is given to"}
    told = [f"{text} {rates[key]:.0%}" for key, text in words.items() if rates[key] is not None]
    told += [
        f"{rates[f'{key}_named']:.1%} of {key} get a name"
        for key in ("strangers", "others")
        if rates[f"{key}_named"] is not None
    ]
    console.note(
        f"{len(card.names)} individuals in {named:,} photos. Of held-out photos, {'; '.join(told) or 'there are none'}."
    )
    if rates["strangers_named"] is None or rates["top1"] is None:
        console.warn(
            "too few individuals, or too few separate bursts of each, to measure how often it errs. "
            "Enrol more, from other days, and give --others."
        )


def _known(gallery: Gallery, name: str) -> str:
    names: Sequence[str] = gallery.card.names
    if not (same := [own for own in names if own.casefold() == name.casefold()]):
        raise SetupError(f"the gallery has no {name}, only {console.some(names, 30)}. Check the spelling.")
    return same[0]

"""`train identity`: from named photos to a model file."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.media.picture import Picture
from ccrtools.networks.backbones import DINOV2, RESNET18, VGG16, input_side, pretrained
from ccrtools.networks.cards import IdentityCard, Photo
from ccrtools.networks.gallery import LIGHTS, Describer, Gallery, build
from ccrtools.networks.matcher import NOBODY, Matcher
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.read import Reading
from ccrtools.training.bursts import sketches_of, with_bursts
from ccrtools.training.cache import PixelCache
from ccrtools.training.enrol import Findings, calibrated_gallery, noting_sources, with_portraits
from ccrtools.training.identity_teaching import Lessons
from ccrtools.training.portraits import Cropper, Listing, Portrait, without_copies
from ccrtools.training.recipe import IdentityRecipe
from ccrtools.training.samples import Rows
from ccrtools.training.trials import HELD_SHARE, stand_ins_among, tried

EPOCHS, LEAST_PICTURES, MOST_PICTURES = 8, 2400, 100_000
FIRST_SHARE = 0.55  # of the training, before the held-out photos join in
BACKBONES = {"tri-attention": VGG16, "resnet18": RESNET18}
SIDE, SIDES = 168, {"tri-attention": 96, "resnet18": 224}


def train_identity(
    listing: Listing,
    validation: Listing | None,
    cropper: Cropper | None,
    folder: Path,
    recipe: IdentityRecipe,
    reading: Reading,
    runtime: Runtime,
) -> IdentityCard:
    """Twice: first without some individuals and some bursts, on which it is tried; and then on, with everyone."""
    torch.manual_seed(recipe.seed)
    rng, findings = np.random.default_rng(recipe.seed), Findings()
    source = pretrained(recipe.backbone or BACKBONES.get(recipe.arch or "", recipe.arch or DINOV2))
    arch = recipe.arch if recipe.arch in BACKBONES else source.name
    if arch == "tri-attention" and source.name.split(".")[0] != "vgg16":
        raise SetupError(f"tri-attention is built on VGG16, and --backbone is {source.name}. Leave it out.")
    side = input_side(source.name, recipe.side or SIDES.get(arch, SIDE))

    with closing(recipe.new_cache((side, side))) as cache:
        photos, thumbnails = _cached(
            without_copies(listing.portraits(reading, cropper), [], findings.add_copy), cache, 0
        )
        count = len(photos)
        if validation:
            held, more_thumbnails = _cached(validation.portraits(reading, cropper), cache, count)
            _check_for_copies(held, photos)
            photos, thumbnails = photos + held, thumbnails + more_thumbnails
        names = sorted({photo.name for photo in photos[:count]} - {NOBODY})
        if len(names) < 2:
            raise SetupError("training needs photos of two individuals or more. For one, use `ccrtools enrol`.")
        photos = with_bursts(photos, sketches_of(thumbnails))
        card = IdentityCard(
            recipe.kind, False, arch, source.name, side, names, recipe.channels * (arch == "tri-attention")
        )
        network = build(card)
        network.backbone.load(source)
        network.prepare_to_learn()

        targets = np.array([names.index(photo.name) if photo.name in names else -1 for photo in photos])
        everyone = np.flatnonzero(targets[:count] >= 0)
        first = _first_rows(photos, everyone, names, validation is None, rng)
        pictures = len(everyone) * (recipe.epochs or EPOCHS)
        pictures = pictures if recipe.epochs else min(max(pictures, LEAST_PICTURES), MOST_PICTURES)
        lessons = Lessons(card, cache, targets, recipe.symmetric or card.uses_softmax, runtime, rng)

        def gallery_of(rows: Rows) -> Gallery:
            portraits = (Portrait(photos[r], (Picture.of(cache[r]), None), thumbnails[r]) for r in rows)
            empty = Gallery(card, network.state_dict(), np.zeros(0), [])
            return with_portraits(empty, Describer.of(network, side, runtime), portraits)

        console.note(f"{len(everyone):,} photos of {len(names)} individuals; {len(everyone) - len(first):,} join later")
        lessons.teach(network, first, round(pictures * FIRST_SHARE), "first round")
        trials, top1 = _tried(gallery_of(np.arange(len(photos))), first)
        lessons.teach(network, everyone, round(pictures * (1 - FIRST_SHARE)), "second round")
        photos = [replace(photo, trained_on=photo.name != NOBODY) for photo in photos]
        gallery = replace(gallery_of(np.arange(count)), trials=trials)

    gallery = noting_sources(gallery, validation, "validation") if validation else gallery
    gallery = noting_sources(calibrated_gallery(gallery, 0, findings), listing)
    findings.warn()
    if top1 is not None:
        gallery.card.training["held_out"][LIGHTS[0]]["top1"] = top1
    gallery.card.training["seed"] = recipe.seed
    return gallery.save(folder)


def _cached(portraits: Iterable[Portrait], cache: PixelCache, first: int) -> tuple[list[Photo], list[bytes]]:
    photos, thumbnails = [], []
    for slot, portrait in enumerate(portraits, first):
        if slot >= cache.capacity:
            raise SetupError(f"the cache holds only {cache.capacity:,} photos. Raise --cache-gb.")
        picture, box = portrait.view
        cache[slot] = picture.resized(cache.size, box)
        photos.append(portrait.photo)
        thumbnails.append(portrait.thumbnail)
    return photos, thumbnails


def _check_for_copies(held: Sequence[Photo], training: Sequence[Photo]) -> None:
    digests = {photo.digest for photo in training}
    if shared := [photo.label for photo in held if photo.digest in digests]:
        raise SetupError(f"--val has {console.some(shared)}, which training uses too. Give it photos of its own.")


def _first_rows(photos: Sequence[Photo], rows: Rows, names: list[str], holds_bursts: bool, rng: Generator) -> Rows:
    """Without a share of the individuals, who stand in for strangers, nor a share of the others' bursts."""
    kept = []
    for name in rng.permutation(names)[min(stand_ins_among(len(names)), len(names) - 2) :]:
        own = [row for row in rows if photos[row].name == name]
        bursts = rng.permutation(sorted({photos[row].burst for row in own}))
        held = min(max(round(HELD_SHARE * len(bursts)), 1), len(bursts) - 1) if holds_bursts else 0
        kept += [row for row in own if photos[row].burst in bursts[held:]]
    return np.array(sorted(kept))


def _tried(gallery: Gallery, seen: Rows) -> tuple[dict[str, np.ndarray], float | None]:
    """Trials on the photos not yet seen; and, for the papers' networks, how often their own softmax is right."""
    owners = np.array([photo.name for photo in gallery.card.photos])
    unseen, trials = np.setdiff1d(np.arange(len(owners)), seen), {}
    for light in LIGHTS:
        matcher = Matcher(gallery.in_light(light)[seen], owners[seen].tolist())
        trials[light] = tried(matcher, gallery.in_light(light)[unseen], owners[unseen].tolist())[0]
    known = unseen[np.isin(owners[unseen], owners[seen])]
    if not (gallery.card.uses_softmax and len(known)):
        return trials, None
    guesses = np.array(gallery.card.taught)[gallery.logits(gallery.in_light(LIGHTS[0])[known]).argmax(1)]
    return trials, round(float(np.mean(guesses == owners[known])), 4)

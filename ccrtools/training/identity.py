"""`train identity`: from named photos to a model file."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from ccrtools import console
from ccrtools.arrays import Rows
from ccrtools.errors import SetupError
from ccrtools.media.picture import Picture
from ccrtools.networks.backbones import DINOV2, RESNET18, VGG16, input_side, pretrained
from ccrtools.networks.cards import IdentityCard, Photo, identity_role
from ccrtools.networks.gallery import LIGHTS, Describer, Gallery, build
from ccrtools.networks.matcher import NOBODY, Matcher
from ccrtools.networks.runtime import Runtime
from ccrtools.records import Record
from ccrtools.stages.read import Reading
from ccrtools.training.bursts import sketches_of, with_bursts
from ccrtools.training.cache import Order, PixelCache
from ccrtools.training.course import course_of
from ccrtools.training.enrol import Findings, calibrated_gallery, noting_sources, with_portraits
from ccrtools.training.identity_teaching import Lessons
from ccrtools.training.portraits import Cropper, Listing, Portrait, without_copies
from ccrtools.training.recipe import IdentityRecipe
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

    cache, photos, thumbnails, count = _cached(listing, validation, cropper, recipe, reading, side, findings)
    plan = recipe.plan, photos, count
    with closing(cache), course_of(folder, identity_role(recipe.kind, False), plan, recipe.seed, runtime) as course:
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
        lessons = Lessons(card, cache, targets, recipe.symmetric or card.uses_softmax, course)

        def gallery_of(rows: Rows) -> Gallery:
            portraits = (Portrait(photos[r], (Picture.of(cache[r]), None), thumbnails[r]) for r in rows)
            empty = Gallery(card, network.state_dict(), np.zeros(0), [])
            return with_portraits(empty, Describer.of(network, side, runtime), portraits)

        console.note(f"{len(everyone):,} photos of {len(names)} individuals; {len(everyone) - len(first):,} join later")
        lessons.teach(network, first, round(pictures * FIRST_SHARE), "first round")
        trials, top1 = course.remembered("trials", lambda: _tried(gallery_of(np.arange(len(photos))), first))
        lessons.teach(network, everyone, round(pictures * (1 - FIRST_SHARE)), "second round")
        course.team.dismiss_followers()
        photos = [replace(photo, trained_on=photo.name != NOBODY) for photo in photos]
        gallery = replace(gallery_of(np.arange(count)), trials={light: own.numpy() for light, own in trials.items()})

        gallery = noting_sources(gallery, validation, "validation") if validation else gallery
        gallery = noting_sources(calibrated_gallery(gallery, 0, findings), listing)
        findings.warn()
        if top1 is not None:
            gallery.card.training["held_out"][LIGHTS[0]]["top1"] = top1
        gallery.card.training["seed"] = recipe.seed
        return gallery.save(folder)


def _cached(
    listing: Listing,
    validation: Listing | None,
    cropper: Cropper | None,
    recipe: IdentityRecipe,
    reading: Reading,
    side: int,
    findings: Findings,
) -> tuple[PixelCache, list[Photo], list[bytes], int]:
    """The portraits with their thumbnails, those for training first; and how many those are."""

    def fill(cache: PixelCache) -> tuple[list[list[tuple[Record, str]]], list[Record]]:
        copies, slot, parts = Findings(), 0, list[list[tuple[Record, str]]]()
        unique = without_copies(listing.portraits(reading, cropper), [], copies.add_copy)
        for portraits in (unique, validation.portraits(reading, cropper) if validation else ()):
            parts.append([])
            for portrait in portraits:
                if slot >= cache.capacity:
                    raise SetupError(f"the cache holds only {cache.capacity:,} photos. Raise --cache-gb.")
                picture, box = portrait.view
                cache[slot], slot = picture.resized(cache.size, box), slot + 1
                parts[-1].append((vars(portrait.photo), b64encode(portrait.thumbnail).decode()))
        return parts, copies.lines

    records = [record for own in (listing, validation) if own for record in (*own.records, *own.others)]
    sources = [*dict.fromkeys(record["source"] for record in records), *([cropper.source] if cropper else [])]
    expected = sum(len(record.get("regions", [record])) for record in records)
    order = Order("photos", sources, (listing, validation), (side, side), expected)
    cache, ((training, held), findings.lines) = recipe.cache.filled(order, fill)
    photos = [Photo(**fields) for fields, _ in training + held]
    _check_for_copies(photos[len(training) :], photos[: len(training)])
    return cache, photos, [b64decode(thumbnail) for _, thumbnail in training + held], len(training)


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


def _tried(gallery: Gallery, seen: Rows) -> tuple[dict[str, torch.Tensor], float | None]:
    """Trials on the photos not yet seen; and, for the papers' networks, how often their own softmax is right."""
    owners = np.array([photo.name for photo in gallery.card.photos])
    unseen, trials = np.setdiff1d(np.arange(len(owners)), seen), {}
    for light in LIGHTS:
        matcher = Matcher(gallery.in_light(light)[seen], owners[seen].tolist())
        trials[light] = torch.tensor(tried(matcher, gallery.in_light(light)[unseen], owners[unseen].tolist())[0])
    known = unseen[np.isin(owners[unseen], owners[seen])]
    if not (gallery.card.uses_softmax and len(known)):
        return trials, None
    guesses = np.array(gallery.card.taught)[gallery.logits(gallery.in_light(LIGHTS[0])[known]).argmax(1)]
    return trials, round(float(np.mean(guesses == owners[known])), 4)

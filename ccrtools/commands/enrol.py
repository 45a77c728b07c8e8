from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ccrtools import console
from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import Compute, Decode
from ccrtools.commands.photo_options import PHOTOS_HELP, Photos
from ccrtools.commands.train_options import Backbone
from ccrtools.errors import SetupError

Pair = tuple[str, str] | None


def enrol(
    named: Photos,
    labelling: Labelling,
    decode: Decode,
    compute: Compute,
    photos: Annotated[list[Path] | None, Argument(metavar="PHOTOS", help=PHOTOS_HELP)] = None,
    backbone: Backbone = None,
    lists: Annotated[bool, Option("--list", help="Write a line for each individual in the gallery.")] = False,
    rename: Annotated[Pair, Option(metavar="OLD NEW", help="Give an individual another name.")] = None,
    merge: Annotated[Pair, Option(metavar="ONE INTO", help="Make two individuals one, with the second's name.")] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="NAME", help="Take an individual's photos out; stranger for --others.")
    ] = None,
) -> None:
    """Add a few photos of each individual to a gallery, with no training. Writes a line for each doubtful photo.

    Example: ccrtools enrol photos/ --others bushes/
    """
    from ccrtools.labels.table import checked_name
    from ccrtools.labels.tags import STRANGER
    from ccrtools.networks.cards import identity_role
    from ccrtools.networks.model_file import check_may_write, has_identity, read_identity_card
    from ccrtools.records import write_records

    kind = named.kind_in(compute.models)
    adds, edits = bool(photos or named.others), bool(rename or merge or remove)
    if lists == (adds or edits):
        raise SetupError("give PHOTOS or a change to make, or else --list.")
    is_new = bool(photos) and not has_identity(compute.models, kind)
    card = None if is_new else read_identity_card(compute.models, kind)
    if card and lists:
        counts = Counter(photo.name for photo in card.photos)
        bursts = Counter(name for name, _ in {(photo.name, photo.burst) for photo in card.photos})
        lines = ({"individual": n or STRANGER, "photos": counts[n], "bursts": bursts[n]} for n in sorted(counts))
        write_records(lines)
        return
    if card and backbone:
        raise SetupError(f"{compute.models} has a {card.role}, whose network stays. Leave --backbone out.")
    check_may_write(compute.models, identity_role(kind, is_gallery=True), may_replace=True)
    from ccrtools.networks.gallery import Gallery
    from ccrtools.training import enrol as enrolling
    from ccrtools.training.portraits import list_portraits, without_copies

    gallery = Gallery.load(compute.models, card) if card else enrolling.empty_gallery(kind, backbone)
    gallery, findings = replace(gallery, card=replace(gallery.card, is_gallery=True)), enrolling.Findings()
    for name in remove or ():
        gallery = enrolling.renamed(gallery, name, None)
    if rename:
        gallery = enrolling.renamed(gallery, rename[0], checked_name(rename[1]))
    if merge:
        gallery = enrolling.renamed(gallery, *merge, merges=True)
    first_new = len(gallery.thumbnails)
    if adds:
        listing = list_portraits(labelling.read(photos) if photos else None, named.others, gallery.card.names)
        runtime = compute.runtime()
        reading = compute.tuned(decode.reading(), runtime)
        portraits = listing.portraits(reading, named.cropper(compute, reading, listing))
        portraits = without_copies(portraits, gallery.card.photos, findings.add_copy)
        gallery = enrolling.noting_sources(
            enrolling.with_portraits(gallery, gallery.describer(runtime), portraits), listing
        )
    saved = enrolling.calibrated_gallery(gallery, first_new, findings).save(compute.models)
    findings.warn()
    enrolling.summarise(saved)
    console.note(
        f"saved {saved.role} {saved.id} in {compute.models}, with {len(gallery.thumbnails) - first_new:,} new photos"
    )
    write_records(findings.lines)

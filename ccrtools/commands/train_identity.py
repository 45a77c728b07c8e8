from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ccrtools import console
from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import Compute, Decode
from ccrtools.commands.photo_options import PHOTOS_HELP, Photos
from ccrtools.commands.train_options import Size, Symmetric, Train
from ccrtools.errors import SetupError


def train_identity(
    named: Photos,
    train: Train,
    labelling: Labelling,
    decode: Decode,
    compute: Compute,
    photos: Annotated[list[Path], Argument(metavar="PHOTOS", help=PHOTOS_HELP)],
    arch: Annotated[
        str | None, Option(metavar="NAME", help="tri-attention, resnet18 or a timm name. By default DINOv2-S.")
    ] = None,
    channels: Annotated[
        str | None, Option(metavar="LIST", help="Those of tri-attention to use, from object,partial,significant.")
    ] = None,
    size: Size = None,
    symmetric: Symmetric = False,
) -> None:
    """Train a network that names faces or bodies, from named photos.

    Example: ccrtools train identity photos/ --kind face
    """
    from ccrtools.networks.cards import CHANNELS, identity_role
    from ccrtools.networks.model_file import has_model

    kind = named.kind_in(compute.models)
    chosen = (channels or ",".join(CHANNELS)).casefold().replace(",", " ").split()
    if channels is not None and (arch != "tri-attention" or not chosen or not set(chosen) <= set(CHANNELS)):
        raise SetupError(f"--channels goes with --arch tri-attention, and takes some of {','.join(CHANNELS)}.")
    train.check_writable(compute.models, identity_role(kind, is_gallery=False))
    from ccrtools.training import identity
    from ccrtools.training.enrol import summarise
    from ccrtools.training.portraits import list_portraits
    from ccrtools.training.recipe import IdentityRecipe

    listing, runtime = list_portraits(labelling.read(photos), named.others, []), compute.runtime()
    held = list_portraits(labelling.read(train.val), None, listing.names) if train.val else None
    recipe = IdentityRecipe(kind, arch, [c for c in CHANNELS if c in chosen], size, symmetric, **train.basics())
    reading = compute.tuned(decode.reading(), runtime)
    card = identity.train_identity(
        listing, held, named.cropper(compute, reading, listing), compute.models, recipe, reading, runtime
    )
    summarise(card)
    console.note(f"saved {card.role} {card.id} in {compute.models}")
    if has_model(compute.models, gallery := identity_role(kind, is_gallery=True)):
        console.warn(f"tri-id will go on using the {gallery} in {compute.models}. Move that away to use this model.")

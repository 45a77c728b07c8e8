"""`train ccr`: from a label table and its footage to a model file."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.table import read_labels, respelt
from ccrtools.labels.tags import Tags, names_in
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Classifier, Model, PeakCounter, weights_of
from ccrtools.networks.model_file import write_model
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.read import Reading
from ccrtools.training.animal_recogniser import train_animal_recogniser
from ccrtools.training.job import Job
from ccrtools.training.networks import first_networks, planned_card
from ccrtools.training.paper import group_crops, train_class_counter, train_frame_recogniser
from ccrtools.training.peak_counter import train_peak_counter
from ccrtools.training.provenance import check_at_hand, fingerprints, how_made, uses_of
from ccrtools.training.recipe import Recipe
from ccrtools.training.samples import Samples, read_samples
from ccrtools.training.split import Split, held_out, split_off
from ccrtools.training.summary import Validated, summarise, warn_of_companions


def train_ccr(
    labels: Path, validation: Path | None, folder: Path, recipe: Recipe, reading: Reading, runtime: Runtime
) -> Card:
    torch.manual_seed(recipe.seed)
    earlier = Model.load(recipe.earlier, runtime) if recipe.earlier else None
    earlier_names = earlier.card.names if earlier and recipe.keeps_recogniser else []
    training = respelt(_at_hand(labels), earlier_names)
    names = sorted({*names_in(training), *earlier_names})
    if not names_in(training):
        raise SetupError(f"{labels}: names nobody, so there is nobody to learn. Tag some individuals.")
    held = respelt(_at_hand(validation), names) if validation else []
    prints = fingerprints(training, held)

    card = planned_card(recipe, names, training, earlier)
    counter, recogniser = first_networks(card, recipe, earlier)
    with closing(recipe.new_cache((card.counter or card.recogniser).size)) as cache:
        samples = read_samples([*training, *held], names, reading, cache)
        split = _split(samples, held, validation, recipe.seed)
        console.note(split.summary)
        warn_of_companions(samples.truth[split.training], names)
        job = Job(recipe, runtime, reading, card, samples, split, np.random.default_rng(recipe.seed))
        job.kept = _keep_untagged(job, earlier_names, recogniser)
        validated = _train(job, counter, recogniser, is_new=earlier is None)

    card = summarise(job, validated)
    uses = uses_of(prints, samples.records, split)
    uses |= {key: use for key, use in card.used_for.items() if use == "training" or key not in uses}
    made = how_made(recipe.seed, split) | {"from": earlier and earlier.card.id}
    card = replace(card, used_for=uses, training=card.training | made)
    return write_model(folder, card, weights_of(counter=counter, recogniser=recogniser))


def _train(job: Job, counter: Classifier | PeakCounter | None, recogniser: Classifier, is_new: bool) -> Validated:
    if isinstance(counter, PeakCounter):
        if job.recipe.trains_counter:
            train_peak_counter(job, counter, is_new)
        return train_animal_recogniser(job, counter, recogniser)
    if counter is None:
        return train_frame_recogniser(job, recogniser, job.samples.cache, np.array(job.samples.slots))
    if job.recipe.trains_counter:
        train_class_counter(job, counter)
    crops, slots = group_crops(job, counter)
    with closing(crops):
        return train_frame_recogniser(job, recogniser, crops, slots)


def _keep_untagged(job: Job, earlier_names: Sequence[str], recogniser: Classifier) -> np.ndarray:
    """Which individuals only the earlier model knows. They stay known only if the features stay as they were."""
    is_tagged = job.samples.truth.present[job.split.training].any(0)
    kept = ~is_tagged & np.isin(job.card.names, earlier_names)
    if kept.any():
        console.warn(
            f"no tags for {console.some(np.array(job.card.names)[kept])}, so the recogniser's backbone stays as it is "
            "and they stay known. For the best model, put the earlier tags in the table too."
        )
    recogniser.backbone.requires_grad_(not (kept.any() or job.recipe.frozen))
    return kept


def _at_hand(labels: Path) -> list[Tags]:
    listed = read_labels(labels)
    check_at_hand(labels, listed)
    return listed


def _split(samples: Samples, held: Sequence[Tags], validation: Path | None, seed: int) -> Split:
    if validation is None:
        split = split_off(samples.records, samples.truth.present & samples.truth.scored, seed)
    else:
        split = held_out(samples.records, [tags.path for tags in held], validation)
    for use in ("training", "validation"):
        truth = samples.truth[getattr(split, use)]
        if not (truth.present & truth.scored).any():
            raise SetupError(f"no fully tagged frame for {use} shows a named individual. Tag more, or check the times.")
    return split

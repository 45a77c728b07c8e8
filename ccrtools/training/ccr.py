"""`train ccr`: from a label table and its footage to a model file."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.check import check_labels
from ccrtools.labels.table import respelt
from ccrtools.labels.tags import Tags, names_in
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Classifier, Model, PeakCounter, weights_of
from ccrtools.networks.model_file import write_model
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.read import Reading
from ccrtools.training.animal_recogniser import train_animal_recogniser
from ccrtools.training.course import course_of
from ccrtools.training.job import Job
from ccrtools.training.material import Material, how_made
from ccrtools.training.networks import first_networks, planned_card
from ccrtools.training.paper import group_crops, train_class_counter, train_frame_recogniser
from ccrtools.training.peak_counter import train_peak_counter
from ccrtools.training.recipe import Recipe
from ccrtools.training.samples import Samples, read_samples
from ccrtools.training.split import Split
from ccrtools.training.summary import Validated, summarise, warn_of_companions


def train_ccr(material: Material[Tags], folder: Path, recipe: Recipe, reading: Reading, runtime: Runtime) -> Card:
    torch.manual_seed(recipe.seed)
    earlier = Model.load(recipe.earlier, runtime) if recipe.earlier else None
    earlier_names = earlier.card.names if earlier and recipe.keeps_recogniser else []
    training = respelt(material.training, earlier_names)
    names = sorted({*names_in(training), *earlier_names})
    if not names_in(training):
        raise SetupError(f"{material.name}: names nobody, so there is nobody to learn. Tag some individuals.")
    material = replace(material, training=training, held=respelt(material.held, names))

    card = planned_card(recipe, names, training, earlier)
    card = replace(card, mask=recipe.mask or card.mask)
    counter, recogniser = first_networks(card, recipe, earlier)
    with course_of(
        folder, card.role, (material.plan, recipe.plan, card, reading.sampling), recipe.seed, runtime
    ) as course:
        if course.team.leads:
            _check(material)
        size = (card.counter or card.recogniser).size
        samples = course.team.leader_first(
            partial(read_samples, material.listed, names, reading, recipe.cache, size, card.mask)
        )
        with closing(samples.cache):
            split = _split(samples, material, recipe.seed)
            course.check_same("frames", samples.records)
            console.note(split.summary)
            warn_of_companions(samples.truth[split.training], names)
            job = Job(recipe, course, reading, card, samples, split)
            job.kept = _keep_untagged(job, earlier_names, recogniser)
            validated = _train(job, counter, recogniser, is_new=earlier is None)
        course.team.dismiss_followers()

        card, uses = summarise(job, validated), material.uses(samples.records, split)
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


def _check(material: Material[Tags]) -> None:
    """Tags that were made on another cut of a video would teach every name at the wrong moment."""
    if any(kind.startswith("Recorded length") for kind in check_labels(material.listed).faults):
        raise SetupError(
            f"{material.name}: seems to be for other copies of the videos. If the times are right all the same, "
            "write them out with `ccrtools labels`, and train on that table."
        )


def _split(samples: Samples, material: Material[Tags], seed: int) -> Split:
    split = material.split(samples.records, samples.truth.present & samples.truth.scored, seed)
    for use in ("training", "validation"):
        truth = samples.truth[getattr(split, use)]
        if not (truth.present & truth.scored).any():
            raise SetupError(f"no fully tagged frame for {use} shows a named individual. Tag more, or check the times.")
    return split

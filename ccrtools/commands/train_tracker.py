from ccrtools import console
from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import Compute, Decode
from ccrtools.commands.study_options import Sources
from ccrtools.commands.train_options import BoxTable, Train


def train_tracker(
    train: Train, labelling: Labelling, study: Sources, decode: Decode, compute: Compute, boxes: BoxTable
) -> None:
    """Train the network of `track --method siamese` from a table of boxes, in videos or in photos.

    Example: ccrtools train tracker boxes.csv
    """
    train.check_writable(compute.models, "tracker")
    material, runtime = train.material(boxes, labelling, Labelling.boxes, study), compute.runtime()
    from ccrtools.training import tracker
    from ccrtools.training.recipe import BasicRecipe

    reading = compute.tuned(decode.reading(), runtime)
    card = tracker.train_tracker(material, compute.models, BasicRecipe(**train.basics()), reading, runtime)
    console.note(f"saved {card.role} {card.id} in {compute.models}")

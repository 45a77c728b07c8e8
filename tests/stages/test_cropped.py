import numpy as np
from PIL import Image

from ccrtools.networks.cards import DetectorCard
from ccrtools.stages.cropped import are_cropped
from ccrtools.stages.detect import Finder


class PatchFinder(Finder):
    """Finds a white patch, surely only if it sees it at about the usual size."""

    def found_in(self, looks):
        found = []
        for frame, _, size in looks:
            rows, columns = np.nonzero(frame.whole.full().min(2) > 128)
            box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            seen = (box[2] - box[0]) * size[0] / frame.whole.size[0]
            found.append(np.array([[*box, 0.9 if 25 < seen < 80 else 0.6]]))
        return found


def test_photos_are_cropped_if_most_are_one_whole_animal():
    for name, margin in (("tight", 4), ("wide", 400)):
        Image.fromarray(np.pad(np.full((150, 150), 255, np.uint8), margin)).save(f"{name}.png")
    finder = PatchFinder(DetectorCard("face", "faster-rcnn", "", 320, [], [], 0, usual_box=50), None, None)
    assert are_cropped(["tight.png", "wide.png", "gone.png", "tight.png"], finder)
    assert not are_cropped(["tight.png", "wide.png", "wide.png"], finder)

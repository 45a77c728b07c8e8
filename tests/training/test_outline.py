import draw_troop
import numpy as np

from ccrtools.training.outline import animal_colours, fitted


def test_boxes_of_one_size_settle_on_each_animals_own_and_do_not_grow_over_smooth_ground():
    rng = np.random.default_rng(0)
    shots = [next(draw_troop.shot(rng)) for _ in range(40)]
    frames = [(np.asarray(image), np.array(list(boxes.values()), float)) for image, boxes in shots if boxes]
    guesses = [(pixels, np.tile((true[:, :2] + true[:, 2:]) / 2, 2) + (-25, -25, 25, 25)) for pixels, true in frames]
    for _ in range(5):
        colours = animal_colours(guesses)
        guesses = [(pixels, fitted(pixels, boxes, colours, 4)) for pixels, boxes in guesses]
    found, true = (np.concatenate([boxes[:, 2] - boxes[:, 0] for _, boxes in own]) for own in (guesses, frames))
    assert np.mean((found > 0.6 * true) & (found < 1.5 * true)) > 0.75 and np.mean(found > 2.5 * true) < 0.03

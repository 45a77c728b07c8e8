from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

FACE = cv2.resize(np.random.default_rng(0).integers(40, 220, (60, 60, 3), np.uint8), (300, 300))
MIDDLE = "90,90,210,210"


def flaws(ccr, pixels, box=MIDDLE, *options):
    Image.fromarray(pixels).save("a.png")
    Path("b.csv").write_text(f"image,x1,y1,x2,y2\na.png,{box}\n")
    (record,) = ccr("detect-faces", "a.png", "--from", "b.csv", *options).records
    return [region["flaws"] for region in record["regions"]]


@pytest.mark.parametrize(
    ("pixels", "box", "expected"),
    [
        (FACE, MIDDLE, []),
        (FACE, "90,90,139,210", ["small"]),
        (cv2.resize(FACE, (150, 150)), "50,50,100,100", []),
        (cv2.GaussianBlur(FACE, (0, 0), 9), MIDDLE, ["blur"]),
        (cv2.blur(cv2.blur(FACE, (35, 1)), (35, 1)), MIDDLE, ["blur"]),
        (FACE // 5, MIDDLE, ["shadow"]),
        (cv2.add(FACE, np.full_like(FACE, 150)), MIDDLE, ["glare"]),
        (FACE, "200,90,320,210", ["edge"]),
        (FACE, "90,1,210,120", ["edge"]),
    ],
)
def test_each_flaw_is_flagged_alone_and_only_usable_drops_the_face(ccr, pixels, box, expected):
    assert flaws(ccr, pixels, box) == [expected]
    assert flaws(ccr, pixels, box, "--usable") == ([] if expected else [[]])


def test_a_blank_is_not_a_usable_face(ccr):
    assert flaws(ccr, np.full_like(FACE, 128)) == [["blur"]]


def test_real_black_faces_in_forest_light_are_nearly_all_usable(ccr, public_data):
    photos = sorted((public_data / "chimps/test").glob("*/*"))
    rows = [f"{photo},0,0,9999,9999" for photo in photos]
    Path("b.csv").write_text("\n".join(["image,x1,y1,x2,y2", *rows]))
    found = [record["regions"][0]["flaws"] for record in ccr("detect-faces", *photos, "--from", "b.csv").records]
    assert len(found) == 100 and np.mean([not {"blur", "shadow", "glare"} & set(own) for own in found]) > 0.9

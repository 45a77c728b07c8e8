from pathlib import Path

import numpy as np
import pytest
from barcodes import encode, index_of, picture
from PIL import Image, ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from ccrtools.media.picture import Picture
from ccrtools.media.stills import read_still


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_a_photo_is_turned_upright_by_its_exif_tag(orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(picture(37), turns)).save("a.jpg", exif=exif)
    assert index_of(read_still("a.jpg").full()) == 37


@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_a_large_photo_gives_views_as_if_decoded_in_full_and_a_tiny_animal_every_pixel(orientation, monkeypatch):
    exif = Image.Exif()
    exif[0x0112] = orientation
    pixels = np.array(Image.fromarray(picture(37)).resize((2403, 1501), Image.Resampling.BILINEAR))
    pixels[600:900, 600:900] = np.random.default_rng(0).integers(110, 140, (300, 300, 1))
    Image.fromarray(pixels).save("a.jpg", exif=exif, quality=95)
    truth = Picture.of(np.asarray(ImageOps.exif_transpose(Image.open("a.jpg"))))
    photo, decodes, load = read_still("a.jpg"), [], JpegImageFile.load
    monkeypatch.setattr(JpegImageFile, "load", lambda image: (decodes.append(image), load(image))[1])
    assert photo.size == truth.size
    for box in (None, (300, 500, 1300, 1400)):
        assert np.abs(photo.resized((128, 128), box).astype(int) - truth.resized((128, 128), box)).mean() < 1
    assert not decodes
    assert (photo.resized((128, 128), (650, 650, 850, 850)) == truth.resized((128, 128), (650, 650, 850, 850))).all()
    assert (photo.full() == truth.full()).all()


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "CMYK", "1"])
def test_every_kind_of_pixel_becomes_rgb(mode):
    Image.fromarray(picture(5)).convert(mode, dither=Image.Dither.NONE).save("a.tiff")
    assert index_of(read_still("a.tiff").full()) == 5


def test_sixteen_bit_grey_keeps_its_tones():
    Image.fromarray(np.full((4, 4), 0x4000, np.uint16)).save("a.png")
    assert (read_still("a.png").full() == 0x40).all()


def test_what_is_transparent_is_black():
    Image.new("RGBA", (4, 4), (255, 255, 255, 0)).save("a.png")
    assert not read_still("a.png").full().any()


@pytest.mark.parametrize("size", [(160, 96), (2400, 1440)])
def test_a_cut_off_photo_is_reported(ccr, size):
    Image.fromarray(picture(5)).resize(size).save("a.jpg")
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:-200])
    outcome = ccr("frames", "a.jpg")
    assert (outcome.status, outcome.out) == (1, b"") and "a.jpg" in outcome.err


def test_folders_are_searched_in_natural_order_past_hidden_and_stray_files(ccr):
    for folder in ("in/Day10", "in/day2", "in/.hidden"):
        Path(folder).mkdir(parents=True)
    wanted = ["in/day2/a9.png", "in/day2/A10.JPG", "in/Day10/b.MP4"]
    for path in (*wanted[:2], "in/.hidden/c.png", "in/._d.png"):
        Image.fromarray(picture(1)).save(path)
    encode(wanted[2], indices=range(1), container="mp4")
    Path("in/notes.txt").write_text("stray")
    Path("in/day2/loop").symlink_to("..")
    outcome = ccr("frames", "in")
    assert (outcome.status, [record["source"] for record in outcome.records]) == (0, wanted)
    assert outcome.records[0] == {
        "source": wanted[0],
        "frame": 0,
        "time": 0,
        "until": 0,
        "width": 160,
        "height": 96,
        "last": True,
    }

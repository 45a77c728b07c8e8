"""What the speed and precision benchmarks run: semi-synthetic chimps, and models that are briefly trained on them."""

from pathlib import Path

from harness import DATA, compose, pipe, trained

FULL_HD = ("--width", "1920", "--height", "1080", "--fps", "25", "--seed", "1", "--shots", "20")
ONE_VIDEO = ("--train-videos", "1", "--val-videos", "0", "--test-videos", "0")
EPOCHS = {"best": 1, "paper": 3, "faces": 2}


def full_hd(work: Path) -> Path:
    """A folder with 2,000 frames of 1080p H.264 and their labels."""
    return compose(DATA / "chimps", work / "1080p", *FULL_HD, *ONE_VIDEO)


def video(work: Path) -> Path:
    return full_hd(work) / "train/train-00.mp4"


def split_footage(work: Path) -> Path:
    """That of accuracy.py: 720p, for training, validation and testing."""
    return compose(DATA / "chimps", work / "chimps")


def models(work: Path, name: str) -> Path:
    """Of a preset or, for faces, a detector and a gallery."""
    folder, epochs = work / f"brief-{name}", ("--epochs", EPOCHS[name])
    if name == "faces":
        trained(folder, "detector-face", "detector", full_hd(work) / "train-boxes.csv", *epochs)
        return with_gallery(folder, "chimps", "face")
    footage = split_footage(work)
    trained(folder, "ccr", "ccr", footage / "train.csv", "--val", footage / "val.csv", "--preset", name, *epochs)
    return folder


def with_gallery(folder: Path, species: str, kind: str) -> Path:
    if not (folder / f"gallery-{kind}.safetensors").exists():
        pipe(["enrol", DATA / species / "train", "--kind", kind, "--models", folder, "--precision", "float32"])
    return folder

"""The yardstick for training: dump every third frame as a JPEG, then the paper's steps in a plain PyTorch loop.

    baseline_training.py TAGS EPOCHS

As `train ccr --preset paper` does: a counter for half the epochs, a crop of each frame, then a recogniser; batches of
64, with a fifth of the frames scored after each epoch. The weights start random, which costs the same.
"""

import csv
import math
import sys
import tempfile
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image
from skimage.measure import label, regionprops
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

from ccrtools.threads import cores

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TO_TENSOR = [transforms.ToTensor(), transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
JITTER = [transforms.ColorJitter(0.25, 0.2, 0.3), transforms.RandomHorizontalFlip()]


class Frames(Dataset):
    def __init__(self, paths: list[Path], targets: list, is_jittered: bool) -> None:
        self.paths, self.targets = paths, targets
        self.prepare = transforms.Compose([transforms.Resize((224, 224)), *JITTER * is_jittered, *TO_TENSOR])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, at: int) -> tuple:
        return self.prepare(Image.open(self.paths[at])), self.targets[at]


def loader(paths: list[Path], targets: list, is_training: bool) -> DataLoader:
    frames = Frames(paths, targets, is_training)
    return DataLoader(frames, 64, is_training, num_workers=min(cores(), 8), multiprocessing_context="fork")


def dumped(table: Path, folder: Path) -> tuple[list[Path], list[torch.Tensor]]:
    with table.open() as file:
        rows = list(csv.DictReader(file))
    names, paths, present = sorted({row["individual"] for row in rows} - {""}), [], []
    for video in dict.fromkeys(row["video"] for row in rows):
        tags = [row for row in rows if row["video"] == video and row["individual"]]
        with av.open(table.parent / video) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            for number, frame in enumerate(container.decode(video=0)):
                if number % 3 == 0:
                    frame.to_image().save(path := folder / f"{len(paths)}.jpg", quality=90)
                    there = {t["individual"] for t in tags if float(t["start"]) <= frame.time < float(t["end"])}
                    paths.append(path)
                    present.append(torch.tensor([float(name in there) for name in names]))
    return paths, present


def fit(outputs: int, paths: list[Path], targets: list, loss_of: torch.nn.Module, epochs: int) -> torch.nn.Module:
    network, split = models.resnet18(num_classes=outputs).to(DEVICE), round(0.82 * len(paths))
    optimiser = torch.optim.AdamW(network.parameters(), 1e-3)
    for _ in range(epochs):
        network.train()
        for images, truth in loader(paths[:split], targets[:split], True):
            optimiser.zero_grad()
            loss_of(network(images.to(DEVICE)), truth.to(DEVICE)).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            for images, truth in loader(paths[split:], targets[split:], False):
                loss_of(network(images.to(DEVICE)), truth.to(DEVICE)).item()
    return network


@torch.no_grad()
def cropped(counter: torch.nn.Module, paths: list[Path]) -> list[Path]:
    features = torch.nn.Sequential(*list(counter.children())[:-2])
    for images, places in loader(paths, list(range(len(paths))), False):
        maps = features(images.to(DEVICE))
        cams = torch.einsum("bk,bkij->bij", counter.fc.weight[counter.fc(maps.mean((2, 3))).argmax(1)], maps)
        for at, cam in zip(places.tolist(), cams.cpu().numpy(), strict=True):
            cam = Image.fromarray((cam - cam.min()) / (np.ptp(cam) + 1e-9)).resize((224, 224))
            areas, image = regionprops(label(np.asarray(cam) > 0.5)), Image.open(paths[at])
            top, left, bottom, right = max(areas, key=lambda area: area.area).bbox if areas else (0, 0, 224, 224)
            box = np.array([left, top, right, bottom]) * (image.size * 2) / 224
            image.crop(box.tolist()).save(paths[at].with_suffix(".crop.jpg"), quality=90)
    return [path.with_suffix(".crop.jpg") for path in paths]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        (frames, tagged), passes = dumped(Path(sys.argv[1]), Path(work)), int(sys.argv[2])
        counts = [min(int(own.sum()), 3) for own in tagged]
        crops = cropped(fit(4, frames, counts, torch.nn.CrossEntropyLoss(), math.ceil(passes / 2)), frames)
        recogniser = fit(len(tagged[0]), crops, tagged, torch.nn.BCEWithLogitsLoss(), passes)
        torch.save(recogniser.state_dict(), Path(work, "recogniser.pt"))

"""The yardstick for the face path: a frame-by-frame torchvision loop, in float32, over every third frame.

    baseline_faces.py MODELS VIDEO

It runs the model folder's own trained networks at their own sizes, so it finds and embeds the same faces.
"""

import json
import sys
from pathlib import Path

import av
import torch
from torchvision.transforms.functional import pil_to_tensor

from ccrtools.networks.cards import DetectorCard
from ccrtools.networks.detector import Detector
from ccrtools.networks.gallery import Gallery, build
from ccrtools.networks.model_file import read_card_of, read_identity_card, read_weights

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@torch.no_grad()
def main(models: Path, video: str) -> None:
    card = read_card_of(models, "detector-face", DetectorCard)
    gallery = Gallery.load(models, read_identity_card(models, "face"))
    detector, embedder = Detector(card).to(DEVICE).eval(), build(gallery.card).to(DEVICE).eval()
    detector.load_state_dict(read_weights(models, card.role))
    embedder.load_state_dict(gallery.weights)
    known = torch.nn.functional.normalize(torch.tensor(gallery.in_light("colour")).float()).to(DEVICE)
    with av.open(video) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for number, frame in enumerate(container.decode(video=0)):
            if number % 3 == 0:
                image, size, names = frame.to_image(), card.size_for(frame.width, frame.height), []
                (found,) = detector(pil_to_tensor(image.resize(size))[None].float().to(DEVICE))
                for box in found[found[:, 4] > 0.5, :4].cpu() * torch.tensor(image.size * 2) / torch.tensor(size * 2):
                    face = pil_to_tensor(image.crop(box.tolist()).resize((gallery.card.side,) * 2))
                    names.append(gallery.card.photos[(embedder(face[None].float().to(DEVICE)) @ known.T).argmax()].name)
                print(json.dumps({"frame": number, "names": names}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

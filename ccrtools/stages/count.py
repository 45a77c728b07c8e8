"""Count: how many animals a frame shows, and a map of where they are."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from ccrtools.errors import SetupError
from ccrtools.networks.cards import Card, Network
from ccrtools.networks.ccr import Classifier, Model, PeakCounter
from ccrtools.records import size_of
from ccrtools.stages.cam import Cam
from ccrtools.stages.crop import peaks_in
from ccrtools.stages.frame import Frame, frame_batches
from ccrtools.stages.second_look import looked_over
from ccrtools.stages.signing import signer


def count_frames(frames: Iterable[Frame], model: Model, only_missing_cam: bool = False) -> Iterator[Frame]:
    size, network, sign = counter_of(model.card).size, model.counter, signer(model.card)
    threshold = model.card.map_threshold
    recogniser = model.recogniser if model.card.sure_peak > threshold else None

    def counted(frames: list[Frame]) -> list[tuple[int, Cam]]:
        places = ((size_of(frame.record), None) for frame in frames)
        pixels = model.runtime.inputs([(frame.whole, None) for frame in frames], size, model.card.mask, places)
        if isinstance(network, Classifier):
            return classes_and_cams(network, pixels, threshold)
        cams = _peak_cams(network, pixels, threshold)
        cams = looked_over(frames, cams, model, recogniser) if recogniser else cams
        return [(len(peaks_in(cam, threshold)), cam) for cam in cams]

    def count_batch(batch: list[Frame]) -> list[Frame]:
        if due := [frame for frame in batch if not (only_missing_cam and "cam" in frame.record)]:
            for frame, (count, cam) in zip(due, counted(due), strict=True):
                frame.record.update(({} if only_missing_cam else {"count": count}) | {"cam": cam.as_json()})
                sign(frame.record)
        return batch

    return model.runtime.map(count_batch, frame_batches(frames, model.runtime.batch))


def classes_and_cams(network: Classifier, pixels: Tensor, threshold: float) -> list[tuple[int, Cam]]:
    logits, maps = network.with_maps(pixels)
    counts = logits.argmax(1)
    chosen = maps[torch.arange(len(maps), device=maps.device), counts].cpu().numpy()
    return [(n, Cam.of_activation(m, threshold)) for n, m in zip(counts.tolist(), chosen, strict=True)]


def _peak_cams(network: PeakCounter, pixels: Tensor, threshold: float) -> list[Cam]:
    outputs = network(pixels).cpu()
    shares = outputs[:, 1:].exp() / torch.tensor([pixels.shape[3], pixels.shape[2]]).view(2, 1, 1)
    return [Cam.of_peaks(h, s, threshold) for h, s in zip(outputs[:, 0].sigmoid().numpy(), shares.numpy(), strict=True)]


def counter_of(card: Card) -> Network:
    if card.counter is None:
        raise SetupError(
            f"a `{card.preset}` model has no counter, as it looks at whole frames. "
            "Give the footage straight to `ccrtools recognise` or `ccrtools run`."
        )
    return card.counter

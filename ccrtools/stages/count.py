"""Count: how many animals a frame shows, and a map of where they are."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import torch
from torch import Tensor

from ccrtools.errors import SetupError
from ccrtools.networks.ccr import Classifier, Model, PeakCounter
from ccrtools.networks.model_file import Card, Network
from ccrtools.records import Record
from ccrtools.stages.cam import Cam
from ccrtools.stages.crop import peaks_in
from ccrtools.stages.frame import Frame, frame_batches


def count_frames(frames: Iterable[Frame], model: Model, only_missing_cam: bool = False) -> Iterator[Frame]:
    size, network, sign = counter_of(model.card).size, model.counter, signer(model.card)

    def count_batch(batch: list[Frame]) -> list[Frame]:
        if due := [frame for frame in batch if not (only_missing_cam and "cam" in frame.record)]:
            pixels = model.runtime.inputs([(frame.whole, None) for frame in due], size)
            for frame, (count, cam) in zip(
                due, counts_and_cams(network, pixels, model.card.map_threshold), strict=True
            ):
                frame.record.update(({} if only_missing_cam else {"count": count}) | {"cam": cam.as_json()})
                sign(frame.record)
        return batch

    return (
        frame for batch in model.runtime.map(count_batch, frame_batches(frames, model.runtime.batch)) for frame in batch
    )


def counts_and_cams(network: Classifier | PeakCounter, pixels: Tensor, threshold: float) -> list[tuple[int, Cam]]:
    if isinstance(network, Classifier):
        logits, maps = network.with_maps(pixels)
        counts = logits.argmax(1)
        chosen = maps[torch.arange(len(maps), device=maps.device), counts].cpu().numpy()
        return [(n, Cam.of_activation(m, threshold)) for n, m in zip(counts.tolist(), chosen, strict=True)]
    outputs = network(pixels).cpu()
    shares = outputs[:, 1:].exp() / torch.tensor([pixels.shape[3], pixels.shape[2]]).view(2, 1, 1)
    cams = [Cam.of_peaks(h, s, threshold) for h, s in zip(outputs[:, 0].sigmoid().numpy(), shares.numpy(), strict=True)]
    return [(len(peaks_in(cam, threshold)), cam) for cam in cams]


def counter_of(card: Card) -> Network:
    if card.counter is None:
        raise SetupError(
            f"a `{card.preset}` model has no counter, as it looks at whole frames. "
            "Give the footage straight to `ccrtools recognise` or `ccrtools run`."
        )
    return card.counter


def signer(card: Card) -> Callable[[Record], None]:
    """Notes in a record which model saw it, and whether that model learnt from its source."""
    use_of = lru_cache(256)(card.use_of)

    def sign(record: Record) -> None:
        earlier = record.get("models", {})
        if earlier.get("ccr", card.id) != card.id:
            record.pop("used_for", None)
        record["models"] = earlier | {"ccr": card.id}
        if card.used_for and (use := use_of(record["source"])):
            record["used_for"] = use

    return sign

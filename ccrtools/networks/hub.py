"""Pretrained weights from the Hugging Face hub. Only training and `doctor --fetch` ever come here."""

from pathlib import Path

import timm
from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    logging,
    try_to_load_from_cache,
)

from ccrtools import console
from ccrtools.errors import SetupError, cause_of

WEIGHTS = "model.safetensors"
CONNECT_SECONDS = 5  # the hub's own client would go on trying for minutes


def cache_folder() -> Path:
    return Path(constants.HF_HUB_CACHE)


def cached(name: str) -> Path | None:
    path = try_to_load_from_cache(_repository(name), WEIGHTS)
    return Path(path) if isinstance(path, str) else None


def fetched(name: str) -> Path:
    """The network is tried only if the cache lacks the weights."""
    if path := cached(name):
        return path
    logging.set_verbosity_error()
    repository, patience = _repository(name), (CONNECT_SECONDS, constants.HF_HUB_ETAG_TIMEOUT)  # a mirror may be slow
    try:
        get_hf_file_metadata(hf_hub_url(repository, WEIGHTS), timeout=patience)  # type: ignore[arg-type]
        console.note(f"fetching {name} into {cache_folder()}")
        return Path(hf_hub_download(repository, WEIGHTS))
    except Exception as error:  # the hub's errors share no base class
        raise SetupError(
            f"{name}: its weights are not in {cache_folder()}, and cannot be fetched ({cause_of(error)[:80]}). "
            f"Run `ccrtools doctor --fetch --backbone {name}` where there is a network, or give --backbone a file."
        ) from error


def _repository(name: str) -> str:
    try:
        repository = timm.is_model(name) and getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None)
    except RuntimeError:  # a tag that the model does not have
        repository = None
    if not repository:
        raise SetupError(f"--backbone {name}: neither a pretrained timm model nor a file. Try resnet18.tv_in1k.")
    return repository

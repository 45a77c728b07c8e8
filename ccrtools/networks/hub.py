"""Pretrained weights from the Hugging Face hub. Only training and `doctor --fetch` ever come here."""

import os
from pathlib import Path

import timm
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from ccrtools import console
from ccrtools.errors import SetupError, cause_of

WEIGHTS = "model.safetensors"
ANSWER_SECONDS = 5  # the hub's own client would go on trying for minutes


def cache_folder() -> Path:
    return Path(constants.HF_HUB_CACHE)


def cached(name: str) -> Path | None:
    path = try_to_load_from_cache(_repository(name), WEIGHTS)
    return Path(path) if isinstance(path, str) else None


def fetched(name: str) -> Path:
    """The network is tried only if the cache lacks the weights."""
    if path := cached(name):
        return path
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    repository = _repository(name)
    try:
        get_hf_file_metadata(hf_hub_url(repository, WEIGHTS), timeout=ANSWER_SECONDS)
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

"""timm backbones behind one interface: 8-bit RGB in, feature maps out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import orjson
import timm
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from ccrtools.errors import SetupError, cause_of
from ccrtools.networks.hub import fetched

RESNET18, VGG16, DINOV2 = "resnet18.tv_in1k", "vgg16.tv_in1k", "vit_small_patch14_dinov2.lvd142m"
WEIGHT_SUFFIXES = (".safetensors", ".pth", ".pt", ".bin")
USUAL_ARCHITECTURES = ("resnet18", "resnet34", "resnet50", DINOV2)


@dataclass(frozen=True)
class Pretrained:
    name: str
    weights: dict[str, Tensor]


def pretrained(name_or_file: str) -> Pretrained:
    """Weights by timm name, from the Hugging Face hub or its cache; or from a file, which is never unpickled."""
    path = Path(name_or_file)
    if path.is_file() or path.suffix in WEIGHT_SUFFIXES:
        return _from_file(path)
    file = str(fetched(name_or_file))
    try:
        model = timm.create_model(name_or_file, pretrained=True, pretrained_cfg_overlay={"file": file})
    except SafetensorError as error:
        raise SetupError(f"{file}: damaged. Remove its folder, and run `ccrtools doctor --fetch`.") from error
    return Pretrained(name_or_file, model.state_dict())


def _from_file(path: Path) -> Pretrained:
    try:
        weights = timm.models.load_state_dict(str(path.resolve(strict=True)), weights_only=True)
    except (OSError, SafetensorError, UnpicklingError, RuntimeError, EOFError, AttributeError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else "not a file of weights"
        raise SetupError(f"{path}: {cause}. Give --backbone a timm name or a state dictionary.") from error
    for name in filter(timm.is_model, _likely_architectures(path)):
        with torch.device("meta"):
            shapes = {key: value.shape for key, value in _create(name).state_dict().items() if value.ndim}
        blocks = {key.rsplit(".", 1)[0] for key in weights} - {key.rsplit(".", 1)[0] for key in shapes}
        if len(blocks) <= 3 and all(key in weights and weights[key].shape == shapes[key] for key in shapes):
            return Pretrained(name, weights)
    raise SetupError(f"{path}: its architecture is unclear. Name the file after its timm model, as resnet18.pth.")


def _likely_architectures(path: Path) -> Iterator[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        yield orjson.loads(path.with_name("config.json").read_bytes())["architecture"]
    yield path.name.split(".")[0].split("-")[0]
    yield from USUAL_ARCHITECTURES


def _create(name: str, **options: Any) -> Any:
    if ":" in name:  # timm would take it for an address
        raise SetupError(f"backbone {name}: not one of timm's own. Train the model again.")
    try:
        model = timm.create_model(name, num_classes=0, **options)
    except RuntimeError as error:
        raise SetupError(f"backbone {name}: {cause_of(error)}. Check the name, or upgrade timm.") from error
    return model


class Backbone(nn.Module):
    """With `strides`, only as much of a convolutional network as gives a map at each; else the last map."""

    mean: Tensor
    scale: Tensor

    def __init__(self, name: str, strides: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.is_transformer = is_transformer(name)
        if strides:
            found = _strides_of(name)
            self.body = _create(name, features_only=True, out_indices=[found.index(stride) for stride in strides])
            self.channels = self.body.feature_info.channels()
        else:
            self.body = _create(name, **({"dynamic_img_size": True} if self.is_transformer else {}))
            self.channels = [self.body.num_features]
        self._is_pyramid = bool(strides)
        settings = self.body.pretrained_cfg
        self.register_buffer("mean", torch.tensor(settings.get("mean", (0.5,) * 3)).view(3, 1, 1) * 255)
        self.register_buffer("scale", 1 / (torch.tensor(settings.get("std", (0.5,) * 3)).view(3, 1, 1) * 255))
        self.dtype = torch.float32

    def load(self, source: Pretrained) -> None:
        own = self.body.state_dict()
        flat = {key.replace(".", "_"): value for key, value in source.weights.items()}  # timm flattens pyramids
        self.body.load_state_dict({k: flat[k.replace(".", "_")] if v.ndim else v for k, v in own.items()})

    def freeze_early_layers(self) -> None:
        """Edges and textures need no more training, and at full resolution they cost the most."""
        early = [stage["module"].replace(".", "_") for stage in _stages_of(self.body) if stage["reduction"] <= 4]
        layers = [name for name, _ in self.body.named_children()]
        for name in layers[: max((layers.index(name) + 1 for name in early if name in layers), default=0)]:
            self.body.get_submodule(name).requires_grad_(False)

    def normalised(self, pixels: Tensor) -> Tensor:
        """From N x 3 x H x W, valued 0 to 255."""
        return torch.addcmul(-self.mean * self.scale, pixels, self.scale).to(self.dtype)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.maps_of(self.normalised(pixels))

    def maps_of(self, inputs: Tensor) -> list[Tensor]:
        if self._is_pyramid:
            return list(self.body(inputs))
        features = self.body.forward_features(inputs)
        if self.is_transformer:
            rows, columns = self.body.patch_embed.dynamic_feat_size(inputs.shape[2:])
            return [features[:, -rows * columns :].unflatten(1, (rows, columns)).permute(0, 3, 1, 2)]
        return [features.permute(0, 3, 1, 2) if getattr(self.body, "output_fmt", None) == "NHWC" else features]


def is_transformer(name: str) -> bool:
    with torch.device("meta"):
        return isinstance(_create(name), timm.models.VisionTransformer)


def has_pyramid(name: str, strides: tuple[int, ...]) -> bool:
    return not is_transformer(name) and set(strides) <= set(_strides_of(name))


def input_side(name: str, wanted: int) -> int:
    """The side nearest to `wanted` that the backbone can take."""
    with torch.device("meta"):
        model = _create(name)
    if isinstance(model, timm.models.VisionTransformer):
        patch = model.patch_embed.patch_size[0]
        return wanted // patch * patch
    return model.pretrained_cfg["input_size"][1] if model.pretrained_cfg.get("fixed_input_size") else wanted


def _strides_of(name: str) -> list[int]:
    with torch.device("meta"):
        model = _create(name)
    if model.pretrained_cfg.get("fixed_input_size"):
        return []
    return [stage["reduction"] for stage in _stages_of(model)]


def _stages_of(model: nn.Module) -> list[dict[str, Any]]:
    stages = getattr(model, "feature_info", ())
    return list(getattr(stages, "info", stages))

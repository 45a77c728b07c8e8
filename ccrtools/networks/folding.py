"""Folding batch norm into the convolution before it, for inference."""

import copy

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval


@torch.no_grad()
def folded(network: nn.Module, example: Tensor) -> nn.Module:
    """An equal network without batch norms; an unfolded copy if folding would change what it computes."""
    result = copy.deepcopy(network).eval()
    paths = {module: path for path, module in result.named_modules()}
    made_by: list[tuple[Tensor, nn.Conv2d]] = []
    pairs: list[tuple[nn.Conv2d, nn.BatchNorm2d]] = []

    def watch(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if type(module) is nn.Conv2d:
            made_by.append((output, module))
        elif isinstance(module, nn.BatchNorm2d):
            pairs.extend((conv, module) for tensor, conv in made_by if tensor is inputs[0])

    hooks = [module.register_forward_hook(watch) for module in paths]
    expected = _flat(result(example))
    for hook in hooks:
        hook.remove()
    for conv, norm in pairs:
        result.set_submodule(paths[conv], fuse_conv_bn_eval(conv, norm))
        result.set_submodule(paths[norm], getattr(norm, "act", nn.Identity()))  # timm's norms may hold an activation
    is_equal = (_flat(result(example)) - expected).abs().max() <= 1e-3 * (1 + expected.abs().max())
    return result if is_equal else copy.deepcopy(network).eval()


def _flat(outputs: Tensor | dict[str, Tensor]) -> Tensor:
    return outputs if isinstance(outputs, Tensor) else torch.cat([output.flatten() for output in outputs.values()])

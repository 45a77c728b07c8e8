"""Excitation Backprop (Zhang et al. 2016): the probability that each unit is the winner behind a name's output.

Autograd does the bookkeeping. While `_Rules` is in force, what flows backwards is probability and not a gradient, so
any convolutional network can be explained without a description of its wiring.
"""

from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ccrtools.errors import SetupError
from ccrtools.networks.backbones import Backbone

TRACE = 1e-9  # a unit that only its bias excites shares its probability out evenly, instead of losing it
WEIGHTED = {"conv2d", "linear"}
AVERAGES = {"mean", "avg_pool2d", "adaptive_avg_pool2d"}
SUMS = {"add", "add_", "__add__", "__iadd__", "__radd__"}
PRODUCTS = {"mul", "mul_", "__mul__", "__imul__", "__rmul__"}
ONE_TO_ONE = {"relu", "relu_", "relu6", "leaky_relu", "hardtanh", "silu", "gelu", "hardswish", "mish", "elu"}
ONE_TO_ONE |= {"batch_norm", "layer_norm", "group_norm"}


class Pooling(Protocol):
    @property
    def backbone(self) -> Backbone: ...

    def pooled_of(self, inputs: Tensor) -> Tensor: ...


def excitation(network: Pooling, pixels: Tensor, weights: Tensor, layer: str | None, contrastive: bool) -> Tensor:
    """N x rows x columns, for the output that has each picture's `weights`, at the input or at a layer's output.

    `network` must have its batch norm folded. A plain map sums to 1. A contrastive map is the plain one less that
    of the opposite output, cut at 0.
    """
    with torch.enable_grad():
        inputs = network.backbone.normalised(pixels).detach().requires_grad_()
        caught = [inputs]
        hook = (
            layer_of(network.backbone, layer).register_forward_hook(lambda _, __, out: caught.append(out))
            if layer
            else None
        )
        try:
            with _Rules():
                pooled = network.pooled_of(inputs)
        finally:
            if hook:
                hook.remove()
        if not (isinstance(caught[-1], Tensor) and caught[-1].ndim == 4 and (len(caught) > 1) == bool(layer)):
            raise SetupError(
                f"--layer {layer} gives no map. Choose one of: {', '.join(layer_names(network.backbone))}."
            )
        winners = _winners(pooled.detach(), weights) - (_winners(pooled.detach(), -weights) if contrastive else 0)
        return torch.autograd.grad(pooled, caught[-1], winners)[0].sum(1).clamp(min=0)


def layer_names(backbone: Backbone) -> list[str]:
    return [stage["module"] for stage in backbone.body.feature_info]


def layer_of(backbone: Backbone, layer: str) -> nn.Module:
    try:
        return backbone.body.get_submodule(layer)
    except AttributeError:
        raise SetupError(f"--layer {layer}: no such layer. Try one of: {', '.join(layer_names(backbone))}.") from None


def _winners(features: Tensor, weights: Tensor) -> Tensor:
    excitations = (features * weights).clamp(min=0) + TRACE**2
    return excitations / excitations.sum(1, keepdim=True)


class _SharedOut(torch.autograd.Function):
    """Has a given value; backwards, each input gets probability in proportion to its part in `excite(inputs)`."""

    @staticmethod
    def forward(context: Any, value: Tensor, excite: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        context.excite = excite
        context.save_for_backward(*inputs)
        return value.clone()

    @staticmethod
    def backward(context: Any, probability: Tensor) -> tuple[Tensor | None, ...]:
        inputs = [tensor.detach() for tensor in context.saved_tensors]
        with torch.enable_grad():
            parts = [(x.clamp(min=0).add(TRACE).requires_grad_(), x.clamp(max=0).requires_grad_()) for x in inputs]
            total = context.excite(*parts)
            flat = [part for pair in parts for part in pair]
            slopes = torch.autograd.grad(total, flat, probability / total.detach(), materialize_grads=True)
        shares = [part.detach() * slope for part, slope in zip(flat, slopes, strict=True)]
        return None, None, *(above + below for above, below in zip(shares[::2], shares[1::2], strict=True))


class _Rules(TorchFunctionMode):
    """Operations not named here, such as max pooling and reshaping, already pass probability on whole."""

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        name, options = getattr(function, "__name__", ""), dict(kwargs or {})
        flowing = [x for x in args[:2] if isinstance(x, Tensor) and x.requires_grad]
        if not flowing or name not in WEIGHTED | AVERAGES | SUMS | PRODUCTS | ONE_TO_ONE:
            return function(*args, **options)
        value = function(*(x.detach().clone() if isinstance(x, Tensor) else x for x in args), **options)
        if name in WEIGHTED:
            options.pop("bias", None)

            def weighted(parts: tuple[Tensor, Tensor]) -> Tensor:
                total = function(parts[0], args[1].clamp(min=0) + TRACE, None, *args[3:], **options)
                if parts[1].any():  # inputs below zero, as pixels are, excite through weights below zero
                    total = total + function(parts[1], args[1].clamp(max=0), None, *args[3:], **options)
                return total

            return _SharedOut.apply(value, weighted, args[0])
        if name in AVERAGES:
            return _SharedOut.apply(value, lambda parts: function(parts[0], *args[1:], **options), args[0])
        if name in SUMS and len(flowing) == 2:
            return _SharedOut.apply(value, lambda first, second: first[0] + second[0], *flowing)
        signal = max(flowing, key=Tensor.numel)  # a gate scales the signal and takes no probability
        return value + (signal - signal.detach())

"""torchvision's Faster R-CNN and SSD, on timm backbones."""

from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.ssd import SSD
from torchvision.ops import Conv2dNormActivation, FeaturePyramidNetwork, MultiScaleRoIAlign, remove_small_boxes

from ccrtools.networks.backbones import Backbone
from ccrtools.networks.cards import DetectorCard

SHAPES = (0.5, 1.0, 2.0)
POOLED_SIDE = 7
FAINTEST_SCORE = 0.002
SAME_ANIMAL_OVERLAP = 0.45
MOST_BOXES = 100
HARDEST_IN_EMPTY = 24


class Detector(nn.Module):
    def __init__(self, card: DetectorCard) -> None:
        super().__init__()
        with torch.device("cpu"):  # anchors are computed, not stored
            anchors = AnchorGenerator(tuple(map(tuple, card.anchors)), (SHAPES,) * len(card.anchors))
        self.model = _ssd(card, anchors) if card.arch == "ssd300" else _faster_rcnn(card, anchors)
        self.model.transform = _AsGiven()

    @property
    def backbone(self) -> Backbone:
        return self.model.backbone.backbone

    def forward(self, pixels: Tensor, boxes: Tensor | None = None) -> Any:
        """For each picture, rows of x1, y1, x2, y2 and score. Given true boxes, padded with zeros, the loss."""
        if boxes is None:
            found = (torch.column_stack([own["boxes"], own["scores"]]) for own in self.model(pixels))
            return [rows[remove_small_boxes(rows[:, :4], 1)] for rows in found]
        real = [own[own[:, 2] > 0] for own in boxes]
        targets = [{"boxes": own, "labels": torch.ones_like(own[:, 0], dtype=torch.int64)} for own in real]
        return sum(self.model(pixels, targets).values())


def _faster_rcnn(card: DetectorCard, anchors: AnchorGenerator) -> FasterRCNN:
    model = FasterRCNN(
        _Pyramid(card),
        rpn_anchor_generator=anchors,
        rpn_pre_nms_top_n_train=card.proposals * 6,
        rpn_pre_nms_top_n_test=card.proposals * 4,
        rpn_post_nms_top_n_train=card.proposals * 3,
        rpn_post_nms_top_n_test=card.proposals,
        box_roi_pool=MultiScaleRoIAlign(list(map(str, card.strides)), POOLED_SIDE, 2),
        box_head=TwoMLPHead(card.channels * POOLED_SIDE**2, card.hidden),
        box_predictor=FastRCNNPredictor(card.hidden, 2),
        box_batch_size_per_image=card.proposals,
        box_score_thresh=FAINTEST_SCORE,
        box_nms_thresh=SAME_ANIMAL_OVERLAP,
        box_detections_per_img=MOST_BOXES,
    )
    for head in (model.rpn.head, model.roi_heads.box_predictor):
        head.register_forward_hook(_in_float32)
    return model


def _ssd(card: DetectorCard, anchors: AnchorGenerator) -> SSD:
    model = _SSD(
        _Tapering(card),
        anchors,
        (card.side, card.side),
        2,
        score_thresh=FAINTEST_SCORE,
        nms_thresh=SAME_ANIMAL_OVERLAP,
        detections_per_img=MOST_BOXES,
    )
    model.head.register_forward_hook(_in_float32)
    return model


def _in_float32(module: nn.Module, inputs: Any, outputs: Any) -> Any:
    """Boxes take the type of these outputs, and bfloat16 cannot tell 257 from 256."""
    if isinstance(outputs, dict):
        return {key: _in_float32(module, inputs, value) for key, value in outputs.items()}
    if isinstance(outputs, Tensor):
        return outputs.float()
    return type(outputs)(_in_float32(module, inputs, value) for value in outputs)


class _SSD(SSD):
    """torchvision's takes three negatives for each positive in a picture, and so learns nothing from an empty one."""

    def forward(self, pixels: Tensor, targets: Any = None) -> Any:
        """On a processor it trains in float32: in bfloat16 its weights have at times stopped being numbers."""
        with torch.autocast("cpu", enabled=False):
            return super().forward(pixels, targets)

    def compute_loss(
        self, targets: list[dict[str, Tensor]], outputs: dict[str, Tensor], *matches: Any
    ) -> dict[str, Tensor]:
        is_empty = [len(target["boxes"]) == 0 for target in targets]
        alarms = -outputs["cls_logits"][is_empty].log_softmax(2)[..., 0]
        empty = alarms.topk(min(HARDEST_IN_EMPTY, alarms.shape[1])).values.sum() / HARDEST_IN_EMPTY / len(targets)
        return super().compute_loss(targets, outputs, *matches) | {"empty": 3 * empty}


class _AsGiven(nn.Module):
    """In place of torchvision's own scaling: pictures come at their size, and the backbone normalises them."""

    def forward(self, pixels: Tensor, targets: Any = None) -> tuple[ImageList, Any]:
        return ImageList(pixels, [tuple(pixels.shape[2:])] * len(pixels)), targets

    def postprocess(self, found: Any, *sizes: Any) -> Any:
        return found


class _Pyramid(nn.Module):
    """Faster R-CNN's maps."""

    def __init__(self, card: DetectorCard) -> None:
        super().__init__()
        self.backbone = Backbone(card.backbone, tuple(card.strides))
        self.merge = FeaturePyramidNetwork(self.backbone.channels, card.channels, norm_layer=nn.BatchNorm2d)
        self.out_channels, self._names = card.channels, list(map(str, card.strides))

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        return self.merge(OrderedDict(zip(self._names, (m.float() for m in self.backbone(pixels)), strict=True)))


class _Tapering(nn.Module):
    """SSD's maps: the backbone's, and then further ones, each half the size of the last."""

    def __init__(self, card: DetectorCard) -> None:
        super().__init__()
        self.backbone = Backbone(card.backbone, tuple(card.strides))
        self.norms = nn.ModuleList(map(nn.BatchNorm2d, self.backbone.channels))
        self.out_channels, self.further = list(self.backbone.channels), nn.ModuleList()
        for _ in card.anchors[len(card.strides) :]:
            narrow = Conv2dNormActivation(self.out_channels[-1], card.channels // 2, 1)
            self.further.append(nn.Sequential(narrow, Conv2dNormActivation(card.channels // 2, card.channels, 3, 2)))
            self.out_channels.append(card.channels)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        maps = [norm(m.float()) for norm, m in zip(self.norms, self.backbone(pixels), strict=True)]
        for block in self.further:
            maps.append(block(maps[-1]))
        return OrderedDict((str(place), m) for place, m in enumerate(maps))

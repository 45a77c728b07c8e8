import numpy as np
import pytest
import timm
import torch
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from zennit.composites import ExcitationBackprop, LayerMapComposite
from zennit.core import BasicHook, stabilize
from zennit.layer import Sum
from zennit.torchvision import ResNetCanonizer

from ccrtools.networks.backbones import RESNET18, pretrained
from ccrtools.networks.cards import Network
from ccrtools.networks.ccr import Classifier, Model
from ccrtools.networks.excitation import excitation
from ccrtools.networks.folding import folded
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.cam import Cam
from ccrtools.stages.read import Reading, read_footage


def pixels_of(video, size, count=2):
    frames = list(read_footage([str(video)], Reading()))[::4][:count]
    return Runtime.choose("cpu").inputs([(frame.whole, None) for frame in frames], size)


def test_the_counters_maps_agree_with_the_grad_cam_package(ccr, paper, video):
    records = ccr("count", video, "--every", 12, "--models", paper, "--precision", "float32", "--device", "cpu").records
    counter = Model.load(paper, Runtime.choose("cpu")).network("counter")
    with GradCAM(counter, [counter.backbone.body.layer4]) as oracle:
        oracle(pixels_of(video, (224, 224), 8), [ClassifierOutputTarget(record["count"]) for record in records])
        activations, gradients = (
            np.asarray(x[0]) for x in (oracle.activations_and_grads.activations, oracle.activations_and_grads.gradients)
        )
        wanted = oracle.get_cam_image(None, None, None, activations, gradients)  # before it cuts off what is negative
    for record, expected in zip(records, wanted, strict=True):
        assert np.abs(Cam.of_record(record).heat - (expected - expected.min()) / np.ptp(expected)).max() < 0.003


def classifier(backbone, head="classes"):
    torch.manual_seed(0)
    network = Classifier(Network(backbone, head, 64, 64, 3))
    for norm in network.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.weight.data.uniform_(-0.5, 1), norm.bias.data.normal_(0, 0.1), norm.running_mean.normal_(0, 0.1)
    return network.eval()


@pytest.mark.parametrize("backbone", ["resnet18", "resnet26d", "vgg11_bn", "mobilenetv3_small_050", "convnext_atto"])
@pytest.mark.parametrize("head", ["classes", "cosine"])
def test_excitation_conserves_probability(video, backbone, head):
    pixels = pixels_of(video, (224, 224) if "vgg" in backbone else (64, 64))
    network = folded(classifier(backbone, head), pixels)
    maps = excitation(network, pixels, network.class_weights[[0, 2]].detach(), None, False)
    assert maps.shape[1:] == pixels.shape[2:] and maps.min() >= 0
    assert maps.sum((1, 2)).tolist() == pytest.approx([1, 1], abs=1e-3)


def positive_shares():
    """A probability cannot be negative, so a branch of a sum that is below zero gets none."""
    return BasicHook(
        input_modifiers=[lambda x: x.clamp(min=0)],
        param_modifiers=[lambda weights, name: weights],
        output_modifiers=[lambda x: x],
        gradient_mapper=lambda relevance, outputs: relevance / stabilize(outputs[0], 1e-12),
        reducer=lambda inputs, gradients: inputs[0] * gradients[0],
    )


def zennits(network, pixels, output, layer, exact_sums=True):
    from torchvision.models import resnet18

    twin = resnet18(num_classes=3).eval()
    twin.load_state_dict(
        network.backbone.body.state_dict() | {f"fc.{k}": v for k, v in network.head.state_dict().items()}
    )
    rules = ExcitationBackprop(zero_params="bias", stabilizer=1e-12).layer_map
    composite = LayerMapComposite([(Sum, positive_shares())] * exact_sums + rules, canonizers=[ResNetCanonizer()])
    caught = [network.backbone.normalised(pixels).requires_grad_()]
    with composite.context(twin):
        if layer:
            twin.get_submodule(layer).register_forward_hook(lambda _, __, out: caught.append(out))
        logits = twin(caught[0])
        return torch.autograd.grad(logits, caught[-1], torch.eye(3)[[output] * len(pixels)])[0].sum(1)


@pytest.fixture(scope="module")
def resnet():
    network = classifier("resnet18")
    network.backbone.load(pretrained(RESNET18))
    return network


@pytest.mark.parametrize("layer", [None, "layer1", "layer3"])
def test_excitation_agrees_with_zennit(resnet, video, layer):
    pixels = pixels_of(video, (96, 96))
    found = excitation(folded(resnet, pixels), pixels, resnet.class_weights[[1, 1]].detach(), layer, False)
    assert (found - zennits(resnet, pixels, 1, layer)).abs().sum((1, 2)).max() < 0.01


def test_a_contrastive_map_is_the_plain_one_less_that_of_the_opposite_output(resnet, video):
    pixels, opposite = pixels_of(video, (96, 96)), classifier("resnet18")
    opposite.load_state_dict(resnet.state_dict() | {"head.weight": -resnet.head.weight})
    wanted = (zennits(resnet, pixels, 1, "layer2") - zennits(opposite, pixels, 1, "layer2")).clamp(min=0)
    found = excitation(folded(resnet, pixels), pixels, resnet.class_weights[[1, 1]].detach(), "layer2", True)
    assert (found - wanted).abs().sum() < 0.05 * wanted.sum()


@pytest.mark.parametrize("backbone", ["resnet18", "efficientnet_b0", "resnetv2_18", "test_vit"])
def test_folding_batch_norm_changes_no_output(backbone):
    network, pixels = classifier(backbone), torch.rand(2, 3, 64, 64) * 255
    ready = Runtime.choose("cpu", "float32").ready(network, (64, 64))
    assert torch.allclose(ready(pixels), network(pixels), atol=1e-4)
    if backbone in ("resnet18", "efficientnet_b0"):
        assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in ready.modules())


@pytest.mark.parametrize("name", ["weights.pth", "resnet10t.safetensors"])
def test_a_local_file_of_weights_is_recognised(name):
    from safetensors.torch import save_file

    architecture = "resnet10t" if "10t" in name else "resnet34"
    weights = timm.create_model(architecture).state_dict()
    torch.save(weights, name) if name.endswith("pth") else save_file(weights, name)
    assert pretrained(name).name == architecture

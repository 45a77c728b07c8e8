"""`export --format methods`: how the results were made, as prose for a paper. It says only what is on record."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ccrtools import __version__
from ccrtools.analysis.audit import STRETCH_SECONDS, AuditFigures
from ccrtools.analysis.bouts import SourceBouts
from ccrtools.analysis.shares import Share
from ccrtools.manifest import Json

CCR, TRI_AI, AUDIT = "Bain et al. 2019", "Guo et al. 2020", "Korn and Graubard 1998"
REFERENCES = {
    CCR: "Bain M, Nagrani A, Schofield D, Zisserman A (2019). Count, Crop and Recognise: fine-grained recognition in "
    "the wild. IEEE/CVF International Conference on Computer Vision Workshops.",
    TRI_AI: "Guo S, Xu P, Miao Q, et al. (2020). Automatic identification of individual primates with deep learning "
    "techniques. iScience 23: 101412.",
    AUDIT: "Korn EL, Graubard BI (1998). Confidence intervals for proportions with small expected number of positive "
    "counts estimated from survey data. Survey Methodology 24: 193-201.",
}
PRESETS = {
    "best": f"a development of Count, Crop and Recognise ({CCR}) that gives each animal a region and a name",
    "paper": f"Count, Crop and Recognise ({CCR})",
    "baseline": f"the whole-frame baseline of {CCR}",
}
BLANK = "[not on record]"


@dataclass
class Provenance:
    models: dict[str, Json] = field(default_factory=dict)
    """By role: the card, or only its `id` where the model is not at hand."""
    settings: Json | None = None
    versions: list[Json] = field(default_factory=list)
    steps: set[int] = field(default_factory=set)
    """Between neighbouring records, in frames."""
    reviewed: int = 0
    """The rows of corrections."""


def methods_text(
    made: Provenance, sources: Sequence[SourceBouts], joining: tuple[float, float], audit: AuditFigures | None
) -> str:
    paragraphs = [
        " ".join(_footage(made, sources, joining)),
        " ".join(sentence for role, card in made.models.items() for sentence in _model(role, card)),
        " ".join(_errors(audit, bool(made.reviewed))),
    ]
    text = "\n\n".join(filter(None, paragraphs))
    cited = [reference for key, reference in REFERENCES.items() if key in text]
    return "\n\n".join([text, *(["References", *cited] if cited else [])]) + "\n"


def _footage(made: Provenance, sources: Sequence[SourceBouts], joining: tuple[float, float]) -> Iterator[str]:
    done = [source for source in sources if source.covered]
    stills, hours = sum(source.is_still for source in done), sum(source.covered_seconds for source in done) / 3600
    length = f"{hours:,.1f} h" if hours >= 1 else f"{hours * 60:.1f} min"
    parts = [f"{len(done) - stills:,} videos ({length})"] * (len(done) > stills) + [f"{stills:,} photographs"] * bool(
        stills
    )
    tools = [f"{v['ccrtools']} (Python {v['python']}, PyTorch {v['torch']}, PyAV {v['av']})" for v in made.versions]
    yield f"Individuals were identified in {' and '.join(parts)} with ccrtools {' and '.join(tools) or BLANK}."
    if len(done) < len(sources):
        yield f"A further {len(sources) - len(done):,} files could not be processed, and were treated as unobserved."
    if made.settings is not None:
        chosen = ", ".join(f"--{name}" + f" {value}" * (value is not True) for name, value in made.settings.items())
        yield f"The settings were: {chosen}."
    if len(done) > stills:
        step = math.gcd(*made.steps)
        if made.settings is None and made.steps == {step}:
            yield f"One frame in {step} was analysed."
        yield (
            f"Frames were joined into bouts (ccrtools {__version__}), bridging gaps of up to {joining[1]:g} s and "
            f"discarding bouts of under {joining[0]:g} s."
        )
    if made.reviewed:
        yield f"The results were then reviewed by eye, and {made.reviewed:,} confirmations and corrections applied."


def _model(role: str, card: Json) -> Iterator[str]:
    name = f"model {card['id']}" + (f", checksum {card['sha256'][:16]}" if card.get("sha256") else "")
    if "training" not in card:
        yield f"The {role} model was {card['id']}; how it was trained is {BLANK}: give its folder as --models."
        return
    training, kind = card["training"], card.get("kind")
    if role == "ccr":
        yield (
            f"The method was {PRESETS[card['preset']]} (preset {card['preset']}; backbone "
            f"{card['recogniser']['backbone']}; {name}), trained on {len(card['names'])} individuals from tags of "
            "who was visible when."
        )
    elif role.startswith("detector"):
        yield f"Each {kind} was found by a {card['arch']} detector (backbone {card['backbone']}; {name})."
    elif role == "tracker":
        yield f"Animals were followed by a Siamese tracker (backbone {card['backbone']}; {name})."
    else:
        how = (
            "by comparison with reference photographs" if card["is_gallery"] else "by a network trained on photographs"
        )
        yield f"Each {kind} was tracked and named, following {TRI_AI}, {how} (backbone {card['backbone']}; {name})."
    if "split" in training:
        frames = [
            f"{training[key]:,}" if key in training else BLANK for key in ("training_frames", "validation_frames")
        ]
        sizes = f"Training used {frames[0]} frames, and validation {frames[1]}" if frames[0] != BLANK else ""
        yield f"{sizes or 'Validation used footage that was kept back'} ({training['split']}; seed {training['seed']})."
    if "validation_map" in training:
        yield (
            f"The thresholds were chosen on the validation footage, so its mean average precision "
            f"({training['validation_map']:.1%}) is not an estimate of error."
        )
    if card.get("mask"):
        yield "A burned-in banner was blanked in training and in use."


def _errors(audit: AuditFigures | None, is_corrected: bool) -> Iterator[str]:
    if audit is None:
        yield f"The error rate is {BLANK}: run `ccrtools review --audit 200`, and give the answers as --labels."
        return
    yield (
        f"To estimate error, {audit.answered + audit.skipped:,} of the {audit.out_of:,} stretches of the results (each "
        f"about {STRETCH_SECONDS:g} s of video, or one photograph; empty ones included) were drawn at random and "
        "viewed with the predictions hidden."
    )
    yield (
        f"For an individual's presence in a stretch, {'after' if is_corrected else 'without'} corrections, precision "
        f"was {_share(audit.overall.precision)} and recall {_share(audit.overall.recall)}."
    )
    yield f"Intervals are Clopper-Pearson at the effective sample size ({AUDIT})."
    if audit.skipped or audit.with_unknown:
        yield (
            f"They allow for the best and worst cases of {audit.skipped} stretches that were skipped, and of "
            f"{audit.with_unknown} with an animal that the viewer could not name."
        )


def _share(share: Share | None) -> str:
    if share is None:
        return "not measurable"
    return f"{share.value:.1%} ({share.hits:,} of {share.cases:,}; 95% interval {share.low:.1%} to {share.high:.1%})"

"""`export --format methods`: how the results were made, as prose for a paper. It says only what is on record."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ccrtools import __version__
from ccrtools.analysis.audit import STRETCH_SECONDS, AuditFigures
from ccrtools.analysis.bouts import HOLD_SECONDS, SourceBouts
from ccrtools.analysis.shares import Share
from ccrtools.analysis.timeline import HOLD_SCORE
from ccrtools.labels.corrections import ACTIONS
from ccrtools.labels.tags import NOT_NAMES
from ccrtools.manifest import Json
from ccrtools.networks.cards import KINDS, detector_role, identity_role
from ccrtools.outputs import citations
from ccrtools.outputs.citations import CCR, TRI_AI, backbone_cited
from ccrtools.outputs.provenance import Provenance

PRESETS = {
    "best": f"a development of Count, Crop and Recognise ({CCR}) that gives each animal a region and a name",
    "paper": f"Count, Crop and Recognise ({CCR})",
    "baseline": f"the whole-frame baseline of {CCR}",
}
DETECTORS = {"faster-rcnn": f"Faster R-CNN ({citations.FASTER_RCNN})", "ssd300": f"SSD ({citations.SSD})"}
SETTINGS = {
    "fps": "Video was sampled at {:g} fps.",
    "start": "Each video was analysed from {:g} s.",
    "end": "Each video was analysed up to {:g} s.",
    "roster": "Before names were assigned, a roster ruled out those who could not be there at each date.",
}
TOLD_ELSEWHERE = ("path", "every", "from")
DECISIONS = dict(zip(ACTIONS, ("confirmed", "renamed", "rejected", "found to be no animal", "added"), strict=True))


def methods_text(
    made: Provenance, sources: Sequence[SourceBouts], joining: tuple[float, float], audit: AuditFigures | None
) -> str:
    """`joining` is the shortest bout and the longest gap."""
    paragraphs = [
        _footage(made, sources),
        _models(made),
        [*_bouts(sources, *joining), *_review(made, sources)],
        _errors(audit, sources, bool(made.corrections)),
    ]
    text = "\n\n".join(filter(None, map(" ".join, paragraphs)))
    cited = citations.references_in(text)
    return "\n\n".join([text, *["References"] * bool(cited), *cited]) + "\n"


def _footage(made: Provenance, sources: Sequence[SourceBouts]) -> Iterator[str]:
    done = [source for source in sources if source.covered]
    videos = [source for source in done if not source.is_still]
    parts = [f"{_many(len(videos), 'video')} ({_length(sum(v.covered_seconds for v in videos))})"] * bool(videos)
    parts += [_many(len(done) - len(videos), "photograph")] * (len(done) > len(videos))
    tools = [f"{v['ccrtools']} (Python {v['python']}, PyTorch {v['torch']}, PyAV {v['av']})" for v in made.versions]
    version = " and ".join(tools) or _blank("its version and settings, which `run --results` keeps")
    yield f"Individuals were identified in {' and '.join(parts)} with ccrtools {version}."
    if in_part := sum(bool(video.uncovered) for video in videos):
        yield f"That time leaves out parts of {_many(in_part, 'video')} that were not analysed."
    if len(done) < len(sources):
        yield f"Footage with no result ({_many(len(sources) - len(done), 'further file')}) was treated as unobserved."
    settings = made.settings or {}
    if made.steps and "fps" not in settings:
        steps = " to ".join(map(str, sorted({min(made.steps), max(made.steps)})))
        yield "Every frame of video was analysed." if steps == "1" else f"One frame of video in {steps} was analysed."
    yield from (SETTINGS[name].format(value) for name, value in settings.items() if name in SETTINGS)
    if others := [(name, value) for name, value in settings.items() if name not in (*SETTINGS, *TOLD_ELSEWHERE)]:
        options = (f"--{name}" + f" {value}" * (value is not True) for name, value in others)
        yield f"The other settings were {', '.join(options)}."


def _models(made: Provenance) -> Iterator[str]:
    if not made.models:
        yield f"The model was {_blank('the records name none')}."
    for kind in KINDS:
        is_named = any(identity_role(kind, is_gallery) in made.models for is_gallery in (True, False))
        if is_named and detector_role(kind) not in made.models:
            file = f" (file checksum {own[7:23]})" if (own := (made.settings or {}).get("from")) else ""
            yield f"Each {kind} was found by {_blank('name and cite the detector, with its version')}{file}."
    for role, card in made.models.items():
        if "training" in card:
            yield _model(role, card)
            yield from _training(card)
        else:
            yield f"The {role} model was {card['id']}, made from {_blank('give its folder as --models')}."
    if made.learnt_from:
        yield f"The analysed footage includes {_many(len(made.learnt_from), 'file')} used in training or validation."


def _model(role: str, card: Json) -> str:
    backbone = backbone_cited(card.get("recogniser", card)["backbone"])
    details = f"backbone {backbone}; model {card['id']}, checksum {card['sha256'][:16]}"
    if role == "ccr":
        return (
            f"The method was {PRESETS[card['preset']]}. The model (preset {card['preset']}; {details}) learnt "
            f"{_many(len(card['names']), 'individual')} from tags of who was visible when."
        )
    if role == "tracker":
        return f"Animals were followed by a Siamese tracker ({details})."
    if role == detector_role(card["kind"]):
        return f"Each {card['kind']} was found by {DETECTORS[card['arch']]}, trained on boxes ({details})."
    names = [photo["name"] for photo in card.get("photos", ()) if photo["name"]]
    photos = f"{_many(len(names), 'photograph')} of {_many(len(set(names)), 'individual')}"
    how = f"by comparison with {photos}" if card["is_gallery"] else f"by a network trained on {photos}"
    if card["is_gallery"]:
        how += f", using a network {'trained on some of them' if card['taught'] else 'that was not trained on them'}"
    return (
        f"Following the steps of Tri-AI ({TRI_AI}), each {card['kind']} was tracked through any video, and named {how} "
        f"({details}). An animal whose best match fell short of a threshold was left unnamed."
    )


def _training(card: Json) -> Iterator[str]:
    training = card["training"]
    if training.get("from"):
        yield f"Training went on from model {training['from']}."
    if "split" in training:
        validation = f"{training['split']} (seed {training['seed']})"
        if "training_frames" in training:
            frames = _many(training["training_frames"], "frame"), training["validation_frames"]
            yield f"It was trained on {frames[0]}, and validated on {frames[1]:,} others from {validation}."
        else:
            yield f"It was validated on {validation}."
    if "validation_map" in training:
        yield (
            "The thresholds were chosen on the validation footage, so its mean average precision "
            f"({training['validation_map']:.1%}) is not an estimate of error."
        )
    if card.get("mask"):
        yield "A burned-in banner was blanked in training and in use."


def _bouts(sources: Sequence[SourceBouts], min_length: float, max_gap: float) -> Iterator[str]:
    if any(source.covered and not source.is_still for source in sources):
        yield (
            f"Named frames of video were joined into bouts (ccrtools {__version__}), which went on for up to "
            f"{HOLD_SECONDS:g} s either way while the name scored {HOLD_SCORE:g} or more."
        )
        if max_gap:
            yield f"Gaps of up to {max_gap:g} s were bridged."
        if min_length:
            yield f"Bouts of under {min_length:g} s, or of one sampled frame, were discarded."


def _review(made: Provenance, sources: Sequence[SourceBouts]) -> Iterator[str]:
    bouts = [bout for source in sources for bout in source.bouts]
    named = [bout for bout in bouts if bout.individual not in NOT_NAMES]
    if decisions := Counter(one.action for one in made.corrections):
        told = ", ".join(f"{decisions[action]:,} {word}" for action, word in DECISIONS.items() if decisions[action])
        yield f"Sightings were reviewed by eye, with the predictions in view: {told}."
    yield (
        f"The results hold {_many(len(named), 'sighting')} of {_many(len({b.individual for b in named}), 'individual')}"
        f" and {len(bouts) - len(named):,} of unnamed animals, each a bout or an animal in a photograph."
    )
    if decisions:
        yield f"The review covered {sum(bout.reviewed for bout in named):,} of the named sightings, wholly or in part."


def _errors(audit: AuditFigures | None, sources: Sequence[SourceBouts], is_corrected: bool) -> Iterator[str]:
    if audit is None:
        yield f"The error rate was {_blank('run `ccrtools review --audit 200`, and give the answers as --labels')}."
        return
    yield (
        f"To estimate error, the footage was cut into {audit.out_of:,} units, each about {STRETCH_SECONDS:g} s of video"
        f" or one photograph, empty ones included. A random sample of {audit.answered + audit.skipped:,} was "
        "viewed with the predictions hidden."
    )
    if audit.not_reached:
        yield f"Viewing stopped before the last {audit.not_reached:,} of a larger draw, which was in random order."
    if audit.in_results != audit.out_of:
        yield f"The results described here have {audit.in_results:,} units; the figures hold for the audited footage."
    yield (
        f"For an individual's presence in a unit, {'after' if is_corrected else 'without'} corrections, precision was "
        f"{_share(audit.overall.precision)} and recall {_share(audit.overall.recall)}."
    )
    for measure in ("precision", "recall"):
        shares = [share for own in audit.individuals.values() if (share := getattr(own, measure))]
        if len(shares) > 1:
            ends = dict.fromkeys(f"{end(share.value for share in shares):.1%}" for end in (min, max))
            yield (
                f"Taking {len(shares)} individuals one by one, {measure} was {' to '.join(ends)}, "
                f"on at least {_many(min(share.cases for share in shares), 'case')} each."
            )
    named = {bout.individual for source in sources for bout in source.bouts} - set(NOT_NAMES)
    if untested := named - set(audit.individuals):
        yield f"The sample says nothing of {len(untested)} of the {len(named)} individuals in the results."
    yield (
        f"Intervals are exact binomial ones ({citations.EXACT_INTERVALS}) at the effective sample size, with the units "
        f"as clusters ({citations.CLUSTERED_INTERVALS})."
    )
    if audit.with_unknown:
        yield (
            f"In {_many(audit.with_unknown, 'unit')} the viewer could not name an animal. Recall leaves those animals "
            "out; so does precision any name that was not seen there, but its interval allows for all such being wrong."
        )
    if audit.skipped:
        yield (
            f"The estimates leave out {_many(audit.skipped, 'unit')} that the viewer skipped, and the intervals allow "
            "for their best and worst cases."
        )


def _share(share: Share | None) -> str:
    if share is None:
        return "not measurable"
    return f"{share.value:.1%} ({share.hits:,} of {share.cases:,}; 95% interval {share.low:.1%} to {share.high:.1%})"


def _many(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _length(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 3600 else ("min", 60) if seconds >= 60 else ("s", 1)
    return f"{seconds / size:,.1f} {unit}"


def _blank(what: str) -> str:
    return f"[not on record: {what}]"

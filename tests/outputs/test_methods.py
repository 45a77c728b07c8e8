import re
from pathlib import Path

import pytest
from annotated import saved
from results import filmed, photographed

from ccrtools import __version__
from ccrtools.networks.model_file import read_card, read_identity_card

# Five stretches of 3 s.
RECORDS = filmed("AAAAAA......AAA", "...BBB...BBB...", step=1)


def methods(ccr, *options, given=RECORDS, status=0):
    outcome = ccr("export", "--format", "methods", *options, given=given)
    assert outcome.status == status, outcome.err
    return outcome.out.decode()


def answers(*seen, out_of=5):
    rows = (
        f"{at + 1},a.mp4,{3 * at},{3 * at + 3},{'no' if names is None else 'yes'},{names or ''},{out_of}"
        for at, names in enumerate(seen)
    )
    return saved("answers.csv", "\n".join(["stretch,video,start,end,answered,seen,out_of", *rows]))


def signed(records, **models):
    return [record | {"models": models} for record in records]


def test_what_is_not_on_record_is_a_blank_to_fill_and_never_a_guess(ccr, best):
    text = methods(ccr, "--models", best, given=signed(RECORDS, ccr="0badc0de"))
    assert len(re.findall(r"\[not on record: ", text)) == 3  # the version, the model and the error rate
    assert "0badc0de" in text and "resnet" not in text and "References" not in text


def test_it_counts_the_footage_that_was_analysed_and_says_how_bouts_were_made(ccr):
    records = filmed("AAAA  ??", step=10) + photographed("AB") + photographed(".", "b.jpg")
    text = methods(ccr, "--max-gap", 2, "--min-length", 0, given=records)
    for words in ("1 video (1.0 min) and 2 photographs", "leaves out parts of 1 video", "One frame of video in 250"):
        assert words in text
    assert "up to 2 s were bridged" in text and "discarded" not in text
    assert "3 sightings of 2 individuals and 1 of unnamed" in text and "review" not in text.split("The error rate")[0]
    assert "Gaps" not in methods(ccr, given=photographed("A"))


def test_a_results_folder_gives_the_versions_model_settings_and_split_with_no_model_at_hand(ccr, best, archive):
    Path("archive/cam2/2.mp4").write_bytes(b"not a video")
    assert ccr("run", archive, "--results", "results", "--fps", 1, "--end", 1.5).status == 1
    text = methods(ccr, "results", "--models", "gone", status=1)
    training = (card := read_card(best)).training
    for words in (
        f"ccrtools {__version__} (Python 3.",
        "5 videos",
        "no result (1 further file)",
        "sampled at 1 fps",
        "up to 1.5 s",
        f"model {card.id}",
        "learnt 5 individuals",
        f"trained on {training['training_frames']} frames",
        "from 1 of 5 videos",
        "is not an estimate of error",
    ):
        assert words in text
    prose, references = text.split("\n\nReferences\n\n")
    cited = sorted(set(re.findall(r"(\w+) et al\. (\d{4})", prose)))
    assert cited == re.findall(r"^(\w+) .*?\((\d{4})\)", references, re.MULTILINE) == [("Bain", "2019"), ("He", "2016")]


def test_a_gallery_is_described_with_its_photos_and_borrowed_boxes_are_left_to_cite(ccr, enrolled):
    records = signed(photographed("A"), **{"gallery-body": read_identity_card(enrolled, "body").id})
    text = methods(ccr, "--models", enrolled, given=[record | {"used_for": "training"} for record in records])
    for words in ("40 photographs of 4 individuals", "cite the detector", "Oquab M", "1 file used in training"):
        assert words in text


def test_results_of_two_models_are_refused(ccr):
    records = signed(RECORDS, ccr="one") + signed(photographed("A"), ccr="other")
    assert ccr("export", "--format", "methods", given=records).is_refusal("a.jpg", "another ccr model")


def test_only_the_corrections_that_were_applied_are_claimed(ccr):
    rows = ["a.mp4,0,6,confirm,Ash,", "a.mp4,9,12,reject,Birch,", "a.mp4,90,95,add,,Ash", "b.mp4,0,1,confirm,Ash,"]
    fixes = saved("fixes.csv", "\n".join(["video,start,end,action,predicted,individual", *rows]))
    text = methods(ccr, "--corrections", fixes, "--labels", answers("Ash", "Ash;Birch", "", "unknown", "Ash"))
    assert ": 1 confirmed, 1 rejected." in text and "3 sightings of 2" in text and "covered 1 of the named" in text
    assert "after corrections, precision was 100.0% (4 of 4" in text


def test_the_error_figures_are_those_counted_by_hand(ccr):
    text = methods(ccr, "--labels", answers("Ash", "Ash;Cedar", "Cedar", "Birch", "Ash"))
    assert "without corrections, precision was 80.0% (4 of 5;" in text and "recall 66.7% (4 of 6;" in text
    assert "precision was 50.0% to 100.0%" in text and "Korn EL" in text and "Clopper CJ" in text


@pytest.mark.parametrize(
    ("seen", "out_of", "words"),
    [
        (["Ash", None, None], 5, ["sample of 1 ", "before the last 2", "nothing of 1 of the 2 individuals"]),
        (["Ash", None, "", "unknown"], 5, ["sample of 4 ", "1 unit that the viewer skipped", "In 1 unit the viewer"]),
        (["Ash", "Ash"], 2, ["cut into 2 units", "have 5 units; the figures hold for the audited footage"]),
    ],
)
def test_whatever_weakens_an_audit_is_disclosed(ccr, seen, out_of, words):
    text = methods(ccr, "--labels", answers(*seen, out_of=out_of))
    assert [one for one in words if one not in text] == []


def test_the_answers_are_never_written_over(ccr):
    path = answers("Ash")
    assert ccr("export", "--format", "methods", "--labels", path, "--out", path, given=RECORDS).is_refusal(path)

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from results import filmed, photographed
from scipy.stats import binomtest

from ccrtools.analysis.audit import audit_figures, draw_stretches, figures_of
from ccrtools.analysis.bouts import bouts_of
from ccrtools.analysis.shares import share_of
from ccrtools.errors import SetupError
from ccrtools.labels.answers import is_answers
from ccrtools.labels.corrections import is_corrections
from ccrtools.labels.reading import Labels

# Five stretches of 3 s.
RECORDS = filmed("AAAAAA......AAA", "...BBB...BBB...", step=1)


def audited(*seen, records=RECORDS):
    rows = [
        f"{place + 1},a.mp4,{3 * place},{3 * place + 3},{'no' if names is None else 'yes'},{names or ''}"
        for place, names in enumerate(seen)
    ]
    Path("answers.csv").write_text("\n".join(["stretch,video,start,end,answered,seen", *rows]))
    return audit_figures(Path("answers.csv"), bouts_of(records, 0.5, 1))


def test_stretches_tile_the_covered_time_and_each_is_as_likely_as_any_other():
    sources = list(bouts_of(filmed("AAAAAA   ....", step=1) + photographed("."), 0.5, 1, ["never.mp4"]))
    everything = [("a.jpg", 0, 0), ("a.mp4", 0, 3), ("a.mp4", 3, 6), ("a.mp4", 9, 13)]
    drawn, out_of = draw_stretches(sources, 99, seed=0)
    assert (sorted(drawn), out_of) == (everything, 4)
    assert draw_stretches(sources[::-1], 99, seed=0)[0] == drawn
    firsts = Counter(draw_stretches(sources, 1, seed)[0][0] for seed in range(1000))
    assert all(200 < firsts[stretch] < 300 for stretch in everything)


def test_precision_and_recall_are_those_counted_by_hand(capsys):
    figures = audited("Ash", "ash;Cedar", "Cedar", "Birch;stranger", "Ash")
    assert (figures.overall.precision.value, figures.overall.recall.value) == (4 / 5, 4 / 6)
    assert "never name Cedar" in capsys.readouterr().err
    birch, cedar = figures.individuals["Birch"], figures.individuals["Cedar"]
    assert birch.precision[1:3] == pytest.approx(tuple(binomtest(1, 2).proportion_ci()))
    assert (cedar.precision, cedar.recall.value, figures.answered, figures.out_of) == (None, 0, 5, 5)


def test_eval_ap_gives_them_for_each_individual_and_then_for_all(ccr):
    audited("Ash", "Ash;Cedar", "Cedar", "Birch", None)
    ash, birch, cedar, everyone = ccr("eval-ap", "--labels", "answers.csv", given=RECORDS).records
    assert (ash["individual"], ash["precision"], ash["precision_cases"], ash["recall"]) == ("Ash", 1, 2, 1)
    assert birch["precision_interval"] == pytest.approx(list(binomtest(1, 2).proportion_ci()), abs=1e-4)
    assert (cedar["precision"], cedar["precision_interval"], cedar["recall"]) == (None, None, 0)
    assert [everyone[key] for key in ("precision", "recall", "answered", "not_reached")] == [3 / 4, 3 / 5, 4, 1]


def test_eval_ap_scores_the_bouts_as_they_were_corrected_and_joined(ccr):
    def overall(*options):
        last = ccr("eval-ap", "--labels", "answers.csv", *options, given=RECORDS).records[-1]
        return last["precision"], last["recall"]

    audited("Ash", "Ash;Cedar", "", "Birch", "Ash")
    Path("fixes.csv").write_text("video,start,end,action,predicted,individual\na.mp4,3,6,rename,Birch,Cedar")
    assert [overall(), overall("--corrections", "fixes.csv")] == [(4 / 5, 4 / 5), (1, 1)]
    assert overall("--max-gap", 3) == (4 / 6, 4 / 5)


@pytest.mark.parametrize("options", [("--by", "year"), ("--labels", "answers.csv"), ("--out", "answers.csv")])
def test_eval_ap_scores_an_audit_alone_and_never_writes_over_it(ccr, options):
    audited("Ash")
    assert ccr("eval-ap", "--labels", "answers.csv", *options, given=RECORDS).is_refusal("answers.csv")


def test_stopping_early_costs_nothing_but_skipping_widens_the_intervals(capsys):
    stopped = audited("Ash", "Ash;Birch", None, None, None)
    assert (stopped.skipped, stopped.not_reached, capsys.readouterr().err) == (0, 3, "")
    skipped = audited("Ash", "Ash;Birch", "", None, "Ash")
    assert "1 stretches were skipped" in capsys.readouterr().err
    assert skipped.individuals["Birch"].precision.value == 1
    assert skipped.individuals["Birch"].precision.low == pytest.approx(binomtest(1, 2).proportion_ci().low)


def test_a_name_beside_an_animal_that_nobody_could_name_is_neither_right_nor_wrong():
    ash = audited("Ash", "unknown", "", "", "Ash").individuals["Ash"].precision
    assert (ash.hits, ash.cases, ash.low) == (2, 2, pytest.approx(binomtest(2, 3).proportion_ci().low))


def test_answers_with_a_row_or_a_result_missing_are_refused():
    with pytest.raises(SetupError, match="no record covers"):
        audited("Ash", "", "", "", "", records=RECORDS[:6])
    path = Path("answers.csv")
    path.write_text(path.read_text().replace("2,a.mp4,3,6,yes,\n", ""))
    with pytest.raises(SetupError, match="missing"):
        audit_figures(path, bouts_of(RECORDS, 0.5, 1))


def test_answers_are_never_taken_for_tags():
    audited("Ash")
    assert is_answers(Path("answers.csv")) and not is_corrections(Path("answers.csv"))
    with pytest.raises(SetupError):
        Labels([Path("answers.csv")])


@pytest.mark.parametrize("together", [0, 0.5, 1])
def test_intervals_cover_the_truth_however_errors_cluster(together):
    random = np.random.default_rng(0)
    cases = random.poisson(4, (600, 100)) * (random.random((600, 100)) < 0.5)
    is_whole = random.random(cases.shape) < together
    hits = np.where(is_whole, cases * (random.random(cases.shape) < 0.9), random.binomial(cases, 0.9))
    shares = list(map(share_of, hits, cases))
    assert np.mean([share.low <= 0.9 <= share.high for share in shares]) >= 0.94
    assert np.mean([share.high - share.low for share in shares]) < 0.23


def test_intervals_cover_the_truth_when_just_the_wrong_stretches_are_skipped():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        is_wrong = random.random(100) < 0.2
        precision = figures_of(np.ones((100, 1), bool), ~is_wrong[:, None], is_wrong, is_wrong & False).precision
        covered.append(precision.low <= 0.8 <= precision.high)
    assert np.mean(covered) >= 0.95

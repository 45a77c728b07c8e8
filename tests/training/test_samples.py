import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from barcodes import encode, index_of

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.origins import Origin
from ccrtools.labels.tags import Interval, Tags
from ccrtools.media.facts import Facts
from ccrtools.media.video import Sampling
from ccrtools.stages.read import Reading
from ccrtools.training.augment import as_in_the_paper
from ccrtools.training.cache import CacheFolder, Order, entries_in
from ccrtools.training.material import groupings_of
from ccrtools.training.paper import class_weights
from ccrtools.training.samples import read_samples
from ccrtools.training.split import split_off


def samples_of(tags, frames=99, mask=(), **sampling):
    folder = CacheFolder(Path("cache"), 2 * frames * 32 * 16 * 3)
    return read_samples([tags], ["A"], Reading(Sampling(**sampling)), folder, (32, 16), list(mask))


@pytest.mark.parametrize(("stated_seconds", "step"), [(2, 6), (0.1, 8)])
def test_a_full_cache_thins_evenly_and_keeps_each_sample_with_its_own_tags(monkeypatch, stated_seconds, step):
    monkeypatch.setattr("ccrtools.training.samples.facts_of", lambda path: Facts(stated_seconds, 25))
    samples = samples_of(Tags(encode(Path("a.mp4")), "a.mp4", [Interval("A", 0.6, 1.4)]), frames=10, every=1)
    frames = [record["frame"] for record in samples.records]
    assert frames == list(range(0, 50, step)) == [index_of(samples.pixels(row)) for row in range(len(frames))]
    assert samples.truth.present[:, 0].tolist() == [15 <= frame < 35 for frame in frames] and max(samples.slots) < 10


def test_tags_in_the_wrong_unit_stop_training():
    with pytest.raises(SetupError, match="tags go on to 1400 s, but it ends at 2 s"):
        samples_of(Tags(encode(Path("a.mp4")), "a.mp4", [Interval("A", 600, 1400)]))


def test_the_cache_says_its_size_first_and_serves_new_tags_but_never_a_changed_video(capsys):
    samples_of(Tags(encode(Path("a.mp4")), "a.mp4"))
    assert "caching about 18 frames" in capsys.readouterr().err
    again = samples_of(Tags(Path("a.mp4"), "a.mp4", [Interval("A", 0, 1)]))
    assert "already in cache" in capsys.readouterr().err and again.truth.present.sum() == 9
    assert index_of(samples_of(Tags(encode(Path("a.mp4"), indices=range(100, 150)), "a.mp4")).pixels(0)) == 100


def test_the_cache_stays_under_its_cap_and_leaves_other_files_alone():
    Path("cache").mkdir()
    Path("cache/mine.pixels").write_bytes(bytes(99))
    for name in "abcde":
        samples_of(Tags(encode(Path(f"{name}.mp4")), name), frames=20)
    assert [path.stat().st_size for path in entries_in(Path("cache"))] == [17 * 32 * 16 * 3] * 2
    assert Path("cache/mine.pixels").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be removed")
def test_samples_that_are_deleted_or_cut_short_are_never_trained_on():
    def emptied(cache):
        cache[0] = np.zeros((16, 32, 3), np.uint8)
        entries_in(Path("cache"))[0].unlink()

    with pytest.raises(SetupError, match="sample cache"):
        CacheFolder(Path("cache"), 1 << 20).filled(Order("frames", [], None, (32, 16), 1), emptied)
    samples = samples_of(Tags(encode(Path("a.mp4")), "a.mp4"))
    entries_in(Path("cache"))[0].write_bytes(b"")
    with pytest.raises(SetupError, match="cut short"):
        samples.pixels(0)


def test_damage_is_reported_again_when_samples_come_from_the_cache(capsys):
    path = encode(Path("a.mp4"), muxing={"movflags": "+faststart"})
    path.write_bytes(path.read_bytes()[:-1500])
    for _ in range(2):
        console.state = console.State()
        samples_of(Tags(path, "a.mp4"))
        assert console.state.failed and "a.mp4: cut off" in capsys.readouterr().err


def frames_of(sources):
    return [{"source": source, "time": second / 2} for source in sources for second in range(120)]


@pytest.mark.parametrize(
    ("sources", "method", "group"),
    [
        ([f"day{d}/{n}.mp4" for d in range(5) for n in range(2)], "1 of 5 folders", lambda r: r["source"][:4]),
        ([f"{n}.mp4" for n in range(6)], "1 of 6 videos", lambda r: r["source"]),
        (["a.mp4", "b.mp4"], "2 of 12 blocks of time", lambda r: (r["source"], r["time"] // 10)),
    ],
)
def test_validation_is_split_off_in_whole_groups(sources, method, group):
    records = frames_of(sources)
    split = split_off(records, np.ones((len(records), 1), bool), seed=0)
    assert split.method == method
    assert not {group(records[row]) for row in split.training} & {group(records[row]) for row in split.validation}


def test_an_individual_seen_in_one_video_is_not_lost_to_validation():
    records = frames_of([f"{n}.mp4" for n in range(5)])
    present = np.array([[record["source"] == f"{n}.mp4" for n in range(5)] for record in records])
    split = split_off(records, present, seed=0)
    assert present[split.training].any(0).all() and "blocks" in split.method


def test_class_weights_are_the_largest_frequency_over_each_ones():
    assert class_weights(np.array([[1, 1, 0], [1, 0, 0], [1, 0, 0], [1, 1, 0]], bool)).tolist() == [1, 2, 0]


def test_the_papers_augmentation_crops_only_empty_frames():
    framed, rng = (
        np.pad(np.zeros((56, 56, 3), np.uint8), ((4, 4), (4, 4), (0, 0)), constant_values=200),
        np.random.default_rng(0),
    )

    def keeps_its_edges(is_empty):
        edges = (as_in_the_paper(framed, rng, is_empty)[[1, -2, 32, 32], [32, 32, 1, -2]] for _ in range(10))
        return all(pixels.min() > 100 for pixels in edges)

    assert keeps_its_edges(is_empty=False) and not keeps_its_edges(is_empty=True)


@pytest.mark.parametrize(("cameras", "method"), [(1, "1 of 5 days"), (4, "1 of 4 cameras")])
def test_with_a_table_of_sources_no_day_or_fixed_camera_is_on_both_sides(cameras, method):
    days = [datetime(2020, 1, 1 + n % 5) for n in range(20)]
    origins = {f"{n // 2}/{n}.mp4": Origin(day, f"camera {n % cameras}", latest=day) for n, day in enumerate(days)}
    records, told = frames_of(origins), groupings_of(origins)
    split = split_off(records, np.ones((len(records), 1), bool), 0, told=told)
    groups = told[method.split()[-1]]
    trained, held = ({groups[records[row]["source"]] for row in rows} for rows in (split.training, split.validation))
    assert split.method == method and not trained & held
    with pytest.raises(SetupError, match="1 has none"):
        groupings_of(origins | {"undated.mp4": Origin()})

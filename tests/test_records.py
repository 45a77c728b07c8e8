import json

import pytest
from conftest import run_command
from hypothesis import given
from hypothesis import strategies as st

from ccrtools.record_shape import known_keys_in
from ccrtools.records import LONGEST_LINE_BYTES

GOOD = b'{"source": "a.mp4", "frame": 0}\n'
values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5000) | st.floats(-2, 5000) | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["box", "kind", "data", "image"]), inner)
    ),
)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"source": "a.m', "is cut off"),
        (b"[1]\n", "is not a record"),
        (b'{"source": "a", "frame": -1}\n', "has `frame`"),
        (b"[" * 5000 + b"\n", "is not JSON"),
        (GOOD[:-2] + b', "x": ' + b"[" * 900 + b"]" * 900 + b"}\n", "is nested more than 32 deep"),
    ],
)
def test_a_bad_line_is_reported_with_its_number_and_the_rest_is_done(ccr, line, cause):
    outcome = ccr("frames", given=GOOD + line)
    assert (outcome.status, len(outcome.records)) == (1, 1) and f"standard input, line 2: {cause}" in outcome.err


def test_input_that_is_not_records_at_all_gets_one_line(ccr):
    for given_bytes in (b"{\n" * 100, b"x" * (LONGEST_LINE_BYTES + 1)):
        outcome = ccr("frames", given=given_bytes)
        assert (outcome.status, len(outcome.err.splitlines())) == (1, 1)


def test_blank_lines_a_byte_order_mark_windows_line_ends_and_whole_floats_do_no_harm(ccr):
    outcome = ccr("frames", given=b"\xef\xbb\xbf" + GOOD.replace(b"0}\n", b"0.0}\r\n\r\n") * 2)
    assert (outcome.status, outcome.records) == (0, [json.loads(GOOD)] * 2)


def test_empty_input_is_an_empty_result(ccr):
    outcome = ccr("crop")
    assert (outcome.status, outcome.out, outcome.err) == (0, b"", "")


@given(st.data())
def test_a_mangled_line_gives_its_own_record_or_a_message_and_spares_its_neighbours(data):
    region = {"box": [1, 2, 30, 40], "kind": "animal", "score": 0.9, "name": "A", "track": 1}
    record = json.loads(GOOD) | {"time": 0, "until": 1, "width": 99, "height": 99, "count": 1, "regions": [region]}
    line = json.dumps(record | {"scores": {"A": 0.9}, "names": ["A"], "last": True}).encode()
    first = data.draw(st.integers(0, len(line)))
    piece = data.draw(st.binary(max_size=3) | st.sampled_from([b"null", b"-", b"1e999", b"[]", b"{}", b'""', b"true"]))
    mangled = line[:first] + piece.replace(b"\n", b"") + line[first + data.draw(st.integers(0, 8)) :]
    outcome = run_command("frames", given=GOOD + mangled + b"\n" + GOOD)
    good = json.loads(GOOD)
    assert outcome.records == ([good, good] if outcome.status else [good, json.loads(mangled), good])
    assert all(run_command(command, given=mangled).status in (0, 1, 2) for command in ("track", "bouts"))
    if lean := known_keys_in(mangled):
        assert outcome.status == 0 and lean.keys() >= json.loads(mangled).keys() & record.keys()


@given(st.dictionaries(st.sampled_from(["source", "time", "width", "height", "cam", "regions", "scores", "x"]), values))
def test_any_record_passes_through_whole_or_gets_a_message(keys):
    record = json.loads(GOOD) | keys
    passed, cropped = run_command("frames", given=[record]), run_command("crop", given=[record])
    assert passed.records == [record] or (passed.status, len(passed.err.splitlines())) == (1, 1)
    assert cropped.status in (1, 2) and len(cropped.err.splitlines()) == 1

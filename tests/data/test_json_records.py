import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.data.captions import read_captions


def read(name, *values):
    Path(name).write_text("\n".join(map(json.dumps, values)))
    return read_captions([name]).captions


@given(
    st.integers(0, 2),
    st.sampled_from(["video", "caption"]),
    st.sampled_from([{}, {"split": "train"}, {"prompt": "Describe it.", "id": 7}]),
    st.sampled_from(["c.jsonl", "c.json", "c.txt"]),
)
def test_a_record_that_lacks_its_id_or_caption_is_refused_wherever_it_stands(place, key, others, name):
    records = [{"video": f"my clip {number}", "caption": "it sits"} | others for number in range(3)]
    assert read(name, *records) == {f"my clip {number}": ["it sits"] for number in range(3)}
    del records[place][key]
    with pytest.raises(AbivirnetError, match=rf"line {place + 1}\b"):
        read(name, *records)
    with pytest.raises(AbivirnetError, match=rf"entry {place + 1}\b"):
        read(name, records)


@pytest.mark.parametrize("name", ["c.jsonl", "c.json"])
@pytest.mark.parametrize("record", [{"video": "a.mp4"}, {"video": "a.mp4", "blurb": "it sits"}, {"caption": "it sits"}])
def test_the_keys_of_a_lone_record_are_no_clips(name, record):
    with pytest.raises(AbivirnetError, match=r"line 1: found no clip id and caption.*CAPTION_COLUMNS"):
        read(name, record)


def test_objects_by_clip_are_still_read():
    expected = {"key": ["it turns"], "door": ["it opens"]}
    assert read("c.json", {"key": "it turns", "door": "it opens"}) == expected
    assert read("c.jsonl", {"a": "one"}, {"a": "two"}, {"b": ["three"]}) == {"a": ["one", "two"], "b": ["three"]}

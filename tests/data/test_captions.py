import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.data.captions import read_captions, read_id_mapping
from tests.support import SHARED, needs_shared

EXPECTED = {"-a_1": ["A dog runs, fast.", 'it says "hi"'], "b": ["un chat dort; là"]}


def read(text, **options):
    Path("captions").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_captions(["captions"], **options)


@pytest.mark.parametrize(
    "text",
    [
        '-a_1\tA dog runs, fast.\n-a_1\tit says "hi"\nb\tun chat dort; là\n',
        '-a_1 A dog runs, fast.\nb   un chat dort; là\n-a_1 it says "hi"',
        '\ufeff-a_1.mp4\tA dog runs, fast.\t\r\n\r\n\t\r\n-a_1.MP4\t"it says ""hi"""\r\n b \tun chat dort; là\r\n',
        '-a_1;A dog runs, fast.\n-a_1;"it says ""hi"""\nb;"un chat dort; là"\n',
        'My clips,,\n\nCaption,n,Video ID\n"A dog runs,\nfast.",1,-a_1\n,,\nit says "hi",2,-a_1\nun chat dort; là,3,b',
        json.dumps(EXPECTED),
        "\n".join(json.dumps({"video": clip, "caption": text}) for clip in EXPECTED for text in EXPECTED[clip]),
        json.dumps([{"id": f"{clip}.avi", "caption": texts} for clip, texts in EXPECTED.items()], indent=2),
    ],
)
def test_every_layout_reads_the_same(text):
    assert read(text).captions == EXPECTED


def test_msrvtt_brings_its_splits():
    videos = [{"video_id": "v1", "split": "train"}, {"video_id": "v2", "split": "validate"}]
    sentences = [{"video_id": "v2", "caption": "two", "sen_id": 0}, {"video_id": "v1", "caption": "one", "sen_id": 1}]
    annotations = read(json.dumps({"info": {}, "videos": videos, "sentences": sentences}))
    assert (annotations.captions, annotations.splits) == (
        {"v1": ["one"], "v2": ["two"]},
        {"v1": "train", "v2": "val"},
    )


def test_the_mapping_renames_clips():
    Path("mapping").write_text("-xy_5_15 vid1\nz_0_2 vid2\n")
    assert read("vid1\ta cat\n", aliases=read_id_mapping("mapping")).captions == {"-xy_5_15": ["a cat"]}


def test_a_caption_that_lists_column_names_is_no_header():
    assert list(read("a one\nb with audio, video, text\nc three").captions) == ["a", "b", "c"]


def test_an_empty_caption_is_reported(caplog):
    assert read("a\tone\nb\t\nc\tthree\n").captions == {"a": ["one"], "c": ["three"]}
    assert "1 empty caption(s), at line 2" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no captions"),
        ("a\tcafé".encode("latin-1"), "UTF-8"),
        ("a\tone".encode("utf-16"), "UTF-8"),
        ("a\tone\nb two words\nc\tthree", "line 2"),
        ("a\tx\tone\nb\ty\ttwo", "line 1: more than two cells"),
        ("video,caption\na,one, and more", "line 2: 3 cell"),
        ('video\tcaption\na\t"one\nb\ttwo"\n', "line 2: a quote"),
        ('{"a": ["one"],\n "b": }', "line 2: not valid JSON"),
        ('{"a": ["one"], "a": ["two"]}', "twice"),
        ('{"a": ["\\ud83d"]}', "half of a character"),
        ('{"a": [3]}', "not text"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        pytest.param("a\t" + "x" * 10_001, "limit", id="long"),
        ("video,caption,split\na,one,train\na,two,test", "line 3: a is in two splits"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, message):
    with pytest.raises(AbivirnetError, match=f"captions.*{message}"):
        read(text)


sentences = st.lists(st.text("abé猫,;|\"'{<=-", min_size=1), min_size=1).map(lambda words: " ".join([*words, "z"]))


@given(
    st.dictionaries(st.text("xY0_-", min_size=1), st.lists(sentences, min_size=1), min_size=1),
    st.sampled_from("\t,;"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_what_a_spreadsheet_writes_reads_back(captions, delimiter, line_end, header):
    table = io.StringIO()
    rows = [("VIDEO", "Caption")] * header + [(clip, text) for clip in captions for text in captions[clip]]
    csv.writer(table, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    assert read(table.getvalue()).captions == captions


@given(st.lists(st.sampled_from([*'{}[]":,\t\n;a1 ', "null", '"video"', '"caption"', '"videos"', '"sentences"'])))
def test_any_text_gives_captions_or_a_message(pieces):
    try:
        assert all(clip and all(texts) for clip, texts in read("".join(pieces)).captions.items())
    except AbivirnetError as error:
        assert str(error).startswith("captions")


@needs_shared
def test_real_files():
    msrvtt = read_captions([SHARED / "msrvtt" / "test_videodatainfo.json"])
    assert (len(msrvtt.captions), {*map(len, msrvtt.captions.values())}) == (507, {20})
    aliases = read_id_mapping(SHARED / "msvd" / "youtube_mapping.txt")
    msvd = read_captions([SHARED / "msvd" / "sents_train_lc_nopunc.txt"], aliases).captions
    as_json = read_captions([SHARED / "caption-formats" / "msvd_id_to_captions.json"]).captions
    assert len(msvd) == 1200 and msvd["-4wsuPCjDBc_5_15"] == as_json["-4wsuPCjDBc_5_15"]

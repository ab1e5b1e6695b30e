import html
from pathlib import Path

import pytest
import webvtt
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError, load_settings
from abivirnet.data.captions import read_captions
from abivirnet.data.corpus import read_annotations
from abivirnet.runs.features import find_sources


def read(text, name="v.vtt"):
    Path(name).write_text(text, "utf-8")
    return read_captions([name]).captions


def times(start, end, mark="."):
    """From milliseconds."""
    clocks = (f"{n // 3600000:02}:{n // 60000 % 60:02}:{n // 1000 % 60:02}{mark}{n % 1000:03}" for n in (start, end))
    return " --> ".join(clocks)


LINES = ["a cat", "7", "NOTE this", "10:00.000 - 12:00.000", "09:30:00 to 10:00:00", "x &lt; y", "<i>猫</i>", "{x}"]
NOTES = ["NOTE\n00:05.000 - 00:09.000", "NOTE cut\n12\n00:00:05.000 to 00:00:09.000", "NOTE\t1", "NOTE\n2024"]
NAMES = ["", "3\n", "intro\n", "00:01.000-00:02.000\n"]
blocks = st.tuples(
    st.lists(st.sampled_from(NOTES), max_size=2),
    st.sampled_from(NAMES),
    st.sampled_from(["", " align:start line:0%"]),
    st.lists(st.sampled_from(LINES), min_size=1, max_size=2),
)


@given(st.lists(blocks, min_size=1, max_size=4), st.sampled_from([0, 99, 100, 1000]))
def test_valid_webvtt_reads_as_another_parser_reads_it(cues, hours):
    parts = ["WEBVTT - a title", "STYLE\n::cue { color: red }"]
    for number, (notes, name, cue_settings, lines) in enumerate(cues):
        start = hours * 3600000 + number * 1000
        parts += [*notes, "\n".join([f"{name}{times(start, start + 500)}{cue_settings}", *lines, f"end {number}"])]
    text = "\n\n".join(parts)
    expected = {
        f"v@{cue.start_in_seconds}-{cue.start_in_seconds}.5": [" ".join(html.unescape(cue.text).split())]
        for cue in webvtt.from_string(text)
    }
    assert len(expected) == len(cues) and read(text) == expected


@pytest.mark.parametrize(
    ("before", "text", "expected"),
    [
        ("", "<ruby>猫<rt>ねこ</rt></ruby>が<ruby>走<rt.small>はし</ruby>る", "猫が走る"),
        ("", "<ruby>漢<rt>かん</rt>字<rp>(</rp><rt>じ</rt><rp>)</rp></ruby>", "漢字"),
        ("NOTE cut 00:05.000 --> 00:09.000\n\n", "a", "a"),
        ("NOTE\n00:05.000 --> 00:09.000 is to be checked\nby Jo\n\n", "a", "a"),
        ("NOTE\n00:05.000 --> 00:09.000\n\n", "a", "a"),
        ("NOTE with no empty line after it\n", "a", "a"),
        ("", " \nNOTE the door", "NOTE the door"),
    ],
)
def test_notes_and_ruby_text_are_no_captions(before, text, expected, caplog):
    assert read(f"WEBVTT\n\n{before}00:01.000 --> 00:02.000\n{text}\n") == {"v@1-2": [expected]}
    assert not caplog.records


def test_srt_has_no_notes_and_a_broken_cue_is_still_refused():
    assert read(f"1\n\n{times(0, 1000, ',')}\n\nNOTE THE DOOR\n", "v.srt") == {"v@0-1": ["NOTE THE DOOR"]}
    with pytest.raises(AbivirnetError, match="line 6: cannot read the times"):
        read(f"WEBVTT\n\n{times(0, 1000)}\na\n\n00:03 --> 00:04\nb\n")


said = st.lists(st.sampled_from(["a cat sits", "it plays", "[Music]", "no"]), min_size=3, max_size=8)


@given(said)
def test_automatic_subtitles_give_each_line_once(lines):
    cues = []
    for number, (above, line) in enumerate(zip([" ", *lines], lines, strict=False)):
        start = number * 1000
        timed = line.replace(" ", f"<00:00:0{number}.300><c>&nbsp;</c>")
        cues += [f"{times(start, start + 990)}\n{above}\n{timed}", f"{times(start + 990, start + 1000)}\n{line}\n "]
    found = read("WEBVTT\nKind: captions\n\n" + "\n\n".join(cues))
    assert found == {f"v@{number}-{number}.99": [line] for number, line in enumerate(lines)}


@given(said, st.integers(2, 4))
def test_roll_up_subtitles_give_each_line_once(lines, rows):
    shown = (lines[max(number + 1 - rows, 0) : number + 1] for number in range(len(lines)))
    cues = ("\n".join([str(n + 1), times(n * 1000, n * 1000 + 1000, ","), *texts]) for n, texts in enumerate(shown))
    assert list(read("\n\n".join(cues), "v.srt").values()) == [[line] for line in lines]


def test_a_line_that_is_only_said_twice_is_kept():
    texts = ["Run!", "Run!\nNow!", "Why?", "Why?", "It is\nlate."]
    found = read("\n\n".join(f"{times(n * 1000, n * 1000 + 1000)}\n{text}" for n, text in enumerate(texts)))
    assert list(found.values()) == [[text.replace("\n", " ")] for text in texts]


def test_subtitles_of_one_name_are_each_of_the_video_beside_them():
    videos = ["v/clip.mp4", "v/monday/clip.MP4", "v/tuesday/clip.mp4"]
    for video in map(Path, videos):
        video.parent.mkdir(exist_ok=True)
        video.touch()
        video.with_suffix(".srt").write_text(f"{times(0, 1000)}\n{video.as_posix()}")
    sources = find_sources(load_settings(VIDEOS="v", CAPTIONS="v"))
    captions = read_annotations(sources)[0].captions
    assert {sources.video(clip).path.as_posix(): texts for clip, texts in captions.items()} == {v: [v] for v in videos}

import html
import json

import numpy as np
import pysubs2
import pytest
import srt
import webvtt
from hypothesis import example, given, strategies as st

from abivirnet.inference.whole_video import merge_cues
from abivirnet.report.cues import Cue, as_sentence, json_lines, srt_lines, vtt_lines
from abivirnet.report.embeddings import packed, unpacked

PARTS = ["<script>", "</i>", "-->", "&", "&amp;", '"', "'", "\n\n", "\r", "{\\an8}", "\\N", "1", "NOTE", "猫", " "]


@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=6).map(lambda parts: "".join(parts) + "."), min_size=1))
@example(["a\n\n2\n00:00:09,000 --> 00:00:10,000\n<b>b</b>."])
def test_other_parsers_read_back_the_same_text_and_times(texts):
    cues = [Cue(3599.9996 * n, 3599.9996 * n + 1.5, text, 0.5) for n, text in enumerate(texts)]
    expected, subrip = [" ".join(text.split()) for text in texts], "\n".join(srt_lines(cues))
    web = webvtt.from_string("\n".join(vtt_lines(cues)))
    assert [html.unescape(cue.text) for cue in web] == expected
    assert [(cue.start_in_seconds) for cue in web] == [int(round(cue.start, 3)) for cue in cues]
    assert [cue.end.total_seconds() for cue in srt.parse(subrip)] == [round(cue.end, 3) for cue in cues]
    assert [cue.content.replace("\u2060", "") for cue in srt.parse(subrip)] == expected
    assert len(pysubs2.SSAFile.from_string(subrip, "srt")) == len(cues)
    assert not [markup for markup in ("<s", "</", "{\\", "\\N", "&amp;") if markup in subrip]
    assert [json.loads(line)["caption"] for line in json_lines([("a\n.mp4", cues)])] == texts


@pytest.mark.parametrize(
    ("caption", "sentence"),
    [
        ("a dog runs", "A dog runs."),
        ("él corre,", "Él corre."),
        ('"go home!"', '"Go home!"'),
        ("a TV.", "A TV."),
        ("a dog runs. it is wet. the camera is still", "A dog runs. It is wet. The camera is still."),
        ("A U.S. flag of 2.5 m", "A U.S. flag of 2.5 m."),
    ],
)
def test_cues_are_sentences(caption, sentence):
    assert as_sentence(caption) == sentence


def test_only_touching_cues_that_say_the_same_are_merged():
    cues = [
        (0, Cue(0, 1, "A dog runs.", 0.2)),
        (1, Cue(1, 2, "The dog runs.", 0.4)),
        (1, Cue(2, 3, "A dog runs fast.", 0.3)),  # the same shot
        (2, Cue(3, 4, "A dog runs far.", 0.9)),
        (3, Cue(5, 6, "A dog runs far.", 0.9)),  # after a blank
        (3, Cue(6, 7, "A man bites a dog.", 0.9)),
        (3, Cue(7, 8, "A dog bites a man.", 0.9)),
    ]
    assert merge_cues(cues) == [Cue(0, 3, "The dog runs.", 0.4), *(cue for _, cue in cues[3:])]
    first, second = np.eye(768)[:2]
    seen = [Cue(0, 3, "A dog.", 0.5, embedding=packed(first)), Cue(3, 7, "A dog.", 0.5, embedding=packed(second))]
    (merged,) = merge_cues((0, cue) for cue in seen)
    assert unpacked([merged.embedding])[0] == pytest.approx(0.6 * first + 0.8 * second, abs=1e-3)

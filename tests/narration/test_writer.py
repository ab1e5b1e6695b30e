import re
from itertools import pairwise
from pathlib import Path

import pytest
import webvtt
from hypothesis import given, strategies as st

from abivirnet.narration.script import Line, Omission, Script, read_script, vtt_text
from abivirnet.narration.speech import Speech, read_dialogue
from abivirnet.narration.timing import check_fit, timeline_for
from abivirnet.narration.wordings import wordings
from abivirnet.narration.writer import write_script
from abivirnet.report.cues import Cue
from tests.narrating import Whistler, write_cues

DOG = "A dog is running in a park."
SUIT = "a man in a dark suit is speaking at a podium in front of a stadium"


def script_of(scenes, speech=(), extended=False):
    return write_script(scenes, [Speech(*one) for one in speech], scenes[-1].end, Whistler(), 0.2, extended)


def said(scenes, speech=()):
    return [line.text for line in script_of(scenes, speech).lines]


@st.composite
def films(draw):
    scenes, speech = [], []
    for number, length in enumerate(draw(st.lists(st.floats(1, 12), min_size=1, max_size=12))):
        start = scenes[-1].end if scenes else 0
        words = draw(
            st.sampled_from(["A cat{0} is eating on a mat{0}.", "Text: One{0} two. Three{0}.", "Cow{0}. Text: Hi{0}."])
        )
        scenes.append(Cue(start, start + length, words.format(number), 0.5))
    for start, length in draw(st.lists(st.tuples(st.floats(0, scenes[-1].end), st.floats(0.1, 6)), max_size=12)):
        speech.append(Speech(start, start + length))
    return scenes, sorted(speech)


@given(films())
def test_lines_keep_clear_of_speech_and_of_each_other_and_nothing_is_lost_unreported(film):
    scenes, speech = film
    lines, omissions = script_of(scenes, speech)
    for line in lines:
        assert line.end - line.start == pytest.approx(Whistler().seconds(line.text), abs=0.002)
        assert line.start >= 0 and line.end <= scenes[-1].end
        assert all(line.end < one.start or line.start > one.end for one in speech)
    assert all(one.end < following.start for one, following in pairwise(lines))
    for is_text in (True, False):
        numbers = [int(re.search(r"\d+", line.text)[0]) for line in lines if line.text.startswith("Text") == is_text]
        assert numbers == sorted(numbers)
    told = " ".join(one.text for one in [*lines, *omissions]).replace(".", " ").split()
    for scene in scenes:
        assert {
            word for word in scene.text.replace(".", "").split() if word[-1].isdigit() and "mat" not in word
        } <= set(told)
    check_fit(lines, [""] * len(lines), Whistler(), speech, scenes[-1].end, extended=False)


@given(films())
def test_an_extended_script_says_everything_and_its_pauses_keep_it_clear_of_speech(film):
    scenes, speech = film
    lines, omissions = script_of(scenes, speech, extended=True)
    assert [line.text for line in lines] == [scene.text for scene in scenes] and not omissions
    timeline = timeline_for(lines, Whistler(), speech, scenes[-1].end)
    moments = [moment / 50 for one in speech for moment in range(int(one.start * 50) + 4, int(one.end * 50))]
    for line, scene in zip(lines, scenes, strict=True):
        assert scene.start < line.start < line.end < scene.end
        start = line.start + timeline.delay(line.start)
        end = start + Whistler().seconds(line.text)
        assert not any(start + 0.06 < moment + timeline.delay(moment) < end for moment in moments)


@pytest.mark.parametrize(
    ("room", "wording"),
    [
        (5, "A man in a dark suit is speaking at a podium."),
        (2.8, "A man is speaking on a podium."),
        (1.6, "A man is speaking."),
    ],
)
def test_the_room_chooses_the_wording(room, wording):
    assert said([Cue(0, 9, "A man is speaking on a podium.", 0.7, detailed=SUIT)], [(room, 9)]) == [wording]


@pytest.mark.parametrize(
    ("caption", "detailed", "last", "expected"),
    [
        (DOG, "", "The dog is running in the park.", []),
        ("A dog is running.", "", DOG, []),
        ("A dog is running on a beach.", "", DOG, ["Now on a beach."]),
        ("A boy is waving in a park.", "", DOG, ["A boy is waving."]),
        ("A man is getting in a car.", "", "A woman is driving in a car.", ["A man is getting in a car."]),
        ("A dog is chasing a man.", "", "A man is chasing a dog.", ["A dog is chasing a man."]),
        (DOG, "", "A dog is running.", ["In a park."]),
        ("A man is singing.", SUIT, "", ["A man is singing."]),
        ("A girl is looking at a map.", "", "", ["A girl is looking at a map."]),
        ("The video shows a lake. Dr. Who swims.", "", "", ["A lake. Dr. Who swims.", "A lake."]),
    ],
)
def test_a_line_says_what_has_changed(caption, detailed, last, expected):
    assert wordings(caption, detailed, last) == expected


def test_each_scene_without_a_line_is_reported_with_its_reason():
    texts = [(DOG, 0.9), (DOG, 0.9), ("A whale flies.", 0.1), ("Text: \u4f60\u597d\u3002", 1), ("A cat naps.", 0.9)]
    scenes = [Cue(10 * number, 10 * number + 10, *words) for number, words in enumerate(texts)]
    lines, omissions = script_of(scenes, [(35, 50)])
    assert [line.text for line in lines] == [DOG]
    assert [(one.start, one.reason) for one in sorted(omissions)] == [
        (10, "it has just been said"),
        (20, "the model doubts it"),
        (30, "the voice cannot read it"),
        (40, "no gap is long enough"),
    ]


@pytest.mark.parametrize(("speech", "start", "end"), [((9.5, 22), 7, 9.5), ((7.5, 20.5), 20.5, 23)])
def test_a_scene_full_of_speech_gets_the_nearest_gap(speech, start, end):
    scenes = [Cue(0, 10, "Unsure.", 0), Cue(10, 20, DOG, 0.9), Cue(20, 30, "Unsure.", 0)]
    (line,) = script_of(scenes, [speech]).lines
    assert start - 0.01 <= line.start < line.end <= end


def test_a_card_that_must_wait_for_a_long_gap_does_not_silence_the_scenes_before_it():
    scenes = [Cue(0, 4, "Text: " + "word " * 14, 1), Cue(4, 9, DOG, 0.9), Cue(9, 20, "Unsure.", 0)]
    assert [text[:5] for text in said(scenes, [(0, 4), (8, 12)])] == ["A dog", "Text:"]


def test_a_slide_is_read_across_gaps_and_before_the_next_scenes_sentence():
    scenes = [Cue(0, 5, "Text: Next steps. Hire two people. Open the shop.", 1), Cue(5, 12, DOG, 0.9)]
    assert said(scenes, [(2.2, 5)]) == ["Text: Next steps. Hire two people.", "Text: Open the shop.", DOG]


@given(st.lists(st.text(st.sampled_from("ab -<>&;{}\\\n:0NOTE"), min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_any_words_come_back_from_a_script_as_they_were(texts):
    texts = [" ".join(f"Text: {text}".split()) for text in texts]
    lines = [Line(place, place + 0.5, text) for place, text in enumerate(texts)]
    Path("s.vtt").write_text(vtt_text(Script(lines, [Omission(0.2, 1, text, "why") for text in texts])))
    assert [Line(*one.span, one.text) for one in read_script(Path("s.vtt"))] == lines
    assert len(webvtt.read("s.vtt")) == len(lines)


def test_subtitles_of_music_and_effects_are_not_speech():
    cues = [(0, 1, "[music]"), (1, 2, "\u266a \u266a"), (2, 3, "(sighs) Well."), (3, 4, "- (door slams)")]
    assert [one[:2] for one in read_dialogue(Path(write_cues("d.vtt", *cues)))] == [(2, 3)]

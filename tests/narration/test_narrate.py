"""The whole job, with the real voice, voice detector and OCR."""

import sys
from pathlib import Path

import numpy as np
import pytest

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.cli import main
from abivirnet.narration.speech import hear_speech
from abivirnet.narration.voice import DEFAULT_VOICE, Voice
from abivirnet.report.cues import Cue
from abivirnet.video.clip import Clip
from abivirnet.video.sound import main_track
from tests import libraries
from tests.hub_stand_in import StandIn
from tests.narrating import RATE, Whistler, page, sound_of, tone, write_cues, write_film
from tests.support import SHARED, needs_shared, numbered_frame, run_python, texture

WORDS = "I never thought that we would get this far."


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    return Voice(DEFAULT_VOICE, 1, tmp_path_factory.mktemp("voice"))


@pytest.fixture(scope="module")
def utterance(voice):
    said = voice.say(WORDS)
    return np.interp(np.arange(0, len(said), voice.sample_rate / RATE), np.arange(len(said)), said) / 2


@pytest.fixture
def model(demo_run):
    return str(demo_run[0] / "runs/demo")


def chords(seconds):
    return sum(tone(pitch, seconds, 0.03) for pitch in (220, 277, 330))


def test_a_film_is_scripted_edited_and_narrated(utterance, model, capsys):
    sound = chords(12)
    sound[4 * RATE :][: len(utterance)] += utterance
    card = page([("THE WOODCUTTER", 240, 135, 34)], "black")
    write_film(
        "film.mp4", [card] * 16 + [np.roll(texture(1, 270, 480), step, 1) for step in range(32)], [sound[None]], 4
    )
    assert main(["narrate", "film.mp4", "--output", "script.vtt", "--model", model, "--min-confidence", "0"]) == 0
    _, title, sentence = Path("script.vtt").read_text().split("\n\n")
    assert title.startswith("00:00:00.") and title.endswith("\nText: THE WOODCUTTER.")
    assert float(sentence[6:12]) == pytest.approx(4 + len(utterance) / RATE + 0.2, abs=0.25)

    Path("script.vtt").write_text(f"WEBVTT\n\n{title}\n\n00:09.000 --> 00:10.000\nShe lifts an axe.\n")
    assert main(["narrate", "film.mp4", "--script", "script.vtt"]) == 0
    described = Path("film.described.mp4")
    assert main_track(described).stream == 2  # so that narrating it again starts from the programme
    speech = hear_speech(described, main_track(described)._replace(stream=1))
    assert [any(one.start < at < one.end for one in speech) for at in (1, 3, 5, 8, 9.5, 11.5)] == [1, 0, 1, 0, 1, 0]
    assert main(["narrate", "film.mp4", "--output", "script.vtt", "--model", model]) == 1
    assert "script.vtt has been edited" in capsys.readouterr().err


def test_speech_throughout_needs_an_extended_description(utterance, model):
    write_film("film.mp4", [texture(1)] * 20, [np.resize(utterance, (1, 5 * RATE))], 4)
    with pytest.raises(AbivirnetError, match=r"speech throughout.*--extended"):
        abivirnet.narrate("film.mp4", model=model)
    (line,), _ = abivirnet.narrate("film.mp4", "out.wav", model, extended=True, min_confidence=0)
    assert line.end - line.start < 0.5 and sound_of("out.wav").shape[1] / RATE > 6


def test_the_librarys_corrections_are_said_as_they_are(model, monkeypatch):
    monkeypatch.setattr("abivirnet.commands.narrate.Voice", Whistler)
    library = libraries.fill({"a.webm": [cue := Cue(0, 9, "Wrong.", 0.1)]})
    libraries.correct(library, "a.webm", cue, text="Grandmother is waving in a garden.")
    lines, _ = abivirnet.narrate("a.webm", "s.vtt", model, library=library.folder)
    assert lines[0].text == "Grandmother is waving in a garden."


def test_deleting_a_cards_false_caption_keeps_its_text(model, monkeypatch):
    monkeypatch.setattr("abivirnet.commands.narrate.Voice", Whistler)
    write_film("a.mp4", [page([("THE WOODCUTTER", 240, 135, 34)], "black")] * 12, fps=4)
    for text, expected in (("A woman cuts wood.", ["Text: THE WOODCUTTER."]), ("Text: THE WOODCUTTER.", [])):
        library = libraries.fill({"a.mp4": [cue := Cue(0, 3, text, 0.5)]}, f"{len(expected)}.library")
        libraries.correct(library, "a.mp4", cue, deleted=True)
        assert [
            line.text for line in abivirnet.narrate("a.mp4", "s.vtt", model, library=library.folder).lines
        ] == expected


def test_the_bundled_model_gives_its_detailed_wording_only_where_it_is_sure():
    clip = Clip(write_film("a.mp4", [texture(1)] * 4))
    detailed = abivirnet.VideoCaptioner(style="detailed").caption(clip.path)
    captioner = abivirnet.VideoCaptioner()
    sure, unsure = (next(captioner.caption_clips([(clip, 8)], detailed_above=least)) for least in (0, 0.999))
    assert sure.detailed and detailed.startswith(sure.detailed) and not unsure.detailed


def test_a_model_from_the_hub_loses_the_sentences_that_do_not_fit(monkeypatch):
    monkeypatch.setattr("abivirnet.commands.narrate.Voice", Whistler)
    StandIn(monkeypatch)
    for frames, expected in ((50, 'A card with "49". It has black and white bars.'), (25, 'A card with "49".')):
        (line,), _ = abivirnet.narrate(
            write_film(f"{frames}.mp4", [numbered_frame(49)] * frames), f"{frames}.vtt", "me/model", min_confidence=0
        )
        assert line.text == expected


def test_the_voice_keeps_its_time_follows_the_rate_and_reads_brackets_as_text(voice, tmp_path):
    faster = Voice(DEFAULT_VOICE, 1.5, tmp_path)
    assert faster.seconds(WORDS) == pytest.approx(voice.seconds(WORDS) / 1.4, rel=0.15)
    assert faster.seconds(f"{WORDS} [[x]]") > faster.seconds(WORDS) + 0.2
    assert voice.seconds("THE LAST OF US") == voice.seconds("the last of us")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"voice": "alice"}, "not the name of a voice"),
        ({"voice": "mine.onnx"}, "mine.onnx.json is missing"),
        ({"rate": float("nan")}, "--rate cannot be nan"),
        ({"dialogue": "empty.vtt"}, "empty.vtt has no subtitles"),
        ({"script": "empty.vtt"}, "empty.vtt has no lines"),
        ({"script": "backwards.vtt"}, "line 3: the cue ends before it starts"),
    ],
)
def test_bad_input_is_named(options, message):
    write_cues("empty.vtt")
    write_cues("backwards.vtt", (2, 1, "Hello."))
    with pytest.raises(AbivirnetError, match=message):
        abivirnet.narrate(write_film("f.mp4"), **options)


@pytest.mark.parametrize("command", [["narrate"], ["describe", "--text"]])
def test_a_missing_extra_is_named(command, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "piper", None)
    assert main([*command, str(write_film("f.mp4"))]) == 1
    assert 'pip install -e ".[narrate]"' in capsys.readouterr().err


def test_onnx_runtime_is_told_not_to_report_before_it_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    code = "import abivirnet.commands.narrate, os, sys"
    code += "; print(os.getenv('ORT_DISABLE_TELEMETRY'), 'onnxruntime' in sys.modules)"
    assert run_python("-c", code).stdout.split() == ["1", "False"]


@needs_shared
def test_real_narration_is_heard_throughout():
    path = SHARED / "speech/keyboard-with-burnt-in-text.mp4"
    assert sum(one.end - one.start for one in hear_speech(path, main_track(path))) > 11

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.cli import main
from abivirnet.data.captions import read_captions
from abivirnet.inference.teacher import first_sentence
from abivirnet.video import read_frames
from tests.support import frame_numbers, write_video

LENGTHS = {"a": 3, "b": 5, "deeper/\u00e9": 7}
EXPECTED = {clip: [f'it ends on "{length - 1}"'] for clip, length in LENGTHS.items()}


@pytest.fixture
def asked(monkeypatch):
    """The videos that a stand-in for the teacher was shown."""
    seen = []

    class Reader:
        def __init__(self, *arguments):
            pass

        def caption(self, video):
            seen.append(video.stem)
            return f'it ends on "{frame_numbers(read_frames(video, 99))[-1]}"'

    monkeypatch.setattr("abivirnet.commands.label.Teacher", Reader)
    for clip, length in LENGTHS.items():
        write_video(f"videos/{clip}.mp4", length)
    return seen


def test_the_labels_are_marked_and_ready_to_train_on(asked, capsys):
    Path("videos/broken.mp4").write_text("no video")
    assert main(["label", "videos", "--teacher", "mine"]) == 1
    assert capsys.readouterr().out == "labels.jsonl\n"
    assert read_captions(["labels.jsonl"]).captions == EXPECTED
    records = map(json.loads, Path("labels.jsonl").read_text().splitlines())
    assert {record["model_labelled_by"] for record in records} == {"mine"}


def test_it_goes_on_from_a_kill_at_any_byte(asked):
    whole = abivirnet.label("videos").read_bytes()
    for length in range(0, len(whole) + 1, 3):
        Path("labels.jsonl").write_bytes(whole[:length])
        asked.clear()
        assert abivirnet.label("videos").read_bytes() == whole
        assert len(asked) == len(LENGTHS) - whole[: length + 1].count(b"\n")


def test_videos_with_captions_are_skipped_and_another_file_is_left_alone(asked):
    Path("mine.txt").write_text("a.mp4\ta person wrote this\n")
    abivirnet.label("videos", captions="mine.txt")
    assert asked == ["b", "\u00e9"]
    for text in ('{"video": "a", "caption": "mine"}', "notes"):
        Path("mine.jsonl").write_text(text)
        with pytest.raises(AbivirnetError, match="is not as this command writes"):
            abivirnet.label("videos", "mine.jsonl")
        assert Path("mine.jsonl").read_text() == text


def test_a_label_follows_its_video_and_its_teacher_unless_it_was_corrected(asked):
    path = abivirnet.label("videos")
    path.write_text(path.read_text().replace('it ends on \\"4\\"', "mine"))
    write_video("videos/a.mp4", 9)
    assert read_captions([abivirnet.label("videos")]).captions == EXPECTED | {"a": ['it ends on "8"'], "b": ["mine"]}
    asked.clear()
    abivirnet.label("videos", teacher="another")
    assert asked == ["a", "\u00e9"]


def test_two_files_of_one_id_are_named_and_the_rest_is_done(asked, caplog):
    write_video("videos/a.mkv", 2)
    assert set(read_captions([abivirnet.label("videos")]).captions) == set(LENGTHS) - {"a"}
    assert "a.mkv" in caplog.text and "a.mp4" in caplog.text


def test_the_missing_extra_is_named(monkeypatch):
    write_video("videos/a.mp4", 2)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(AbivirnetError, match=r"\[label\]"):
        abivirnet.label("videos")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (" The video shows a dog running. It is brown.", "a dog running"),
        ("In this video, a man lifts 2.5 kg.", "a man lifts 2.5 kg"),
        ("A cat sleeps on a sofa, next to a", "A cat sleeps on a sofa"),
        ("In this video, a man plays a guitar", "a man plays a guitar"),
    ],
)
def test_only_the_first_whole_sentence_is_kept(answer, expected):
    assert first_sentence(answer, is_cut_off=True) == expected
    assert first_sentence("A dog runs, then jumps") == "A dog runs, then jumps"


@given(st.text())
def test_any_answer_gives_one_line_of_its_own_words(answer):
    assert first_sentence(answer) in " ".join(answer.split())

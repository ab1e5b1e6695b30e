import json
import sys
from pathlib import Path

import pytest

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.cli import main
from abivirnet.data.captions import read_captions
from tests.hub_stand_in import StandIn
from tests.support import numbered_frame, write_video

NUMBERS = {"a": 2, "b": 4, "deeper/\u00e9": 6}
EXPECTED = {clip: [f'a card with "{number}"'] for clip, number in NUMBERS.items()}


@pytest.fixture
def asked(monkeypatch):
    """The numbers on the frames that a stand-in for the teacher was shown."""
    for clip, number in NUMBERS.items():
        write_video(f"videos/{clip}.mp4", [numbered_frame(number)] * 3)
    return StandIn(monkeypatch).shown


def test_the_labels_are_marked_and_ready_to_train_on(asked, capsys):
    Path("videos/broken.mp4").write_text("no video")
    assert main(["label", "videos", "--teacher", "me/mine"]) == 1
    assert capsys.readouterr().out == "labels.jsonl\n"
    assert read_captions(["labels.jsonl"]).captions == EXPECTED
    records = map(json.loads, Path("labels.jsonl").read_text().splitlines())
    assert {record["model_labelled_by"] for record in records} == {"me/mine"}


def test_it_goes_on_from_a_kill_at_any_byte(asked):
    whole = abivirnet.label("videos").read_bytes()
    for length in range(0, len(whole) + 1, 3):
        Path("labels.jsonl").write_bytes(whole[:length])
        asked.clear()
        assert abivirnet.label("videos").read_bytes() == whole
        assert len(asked) == len(NUMBERS) - whole[: length + 1].count(b"\n")


def test_videos_with_captions_are_skipped_and_another_file_is_left_alone(asked):
    Path("mine.txt").write_text("a.mp4\ta person wrote this\n")
    abivirnet.label("videos", captions="mine.txt")
    assert asked == [[4], [6]]
    for text in ('{"video": "a", "caption": "mine"}', "notes"):
        Path("mine.jsonl").write_text(text)
        with pytest.raises(AbivirnetError, match="is not as this command writes"):
            abivirnet.label("videos", "mine.jsonl")
        assert Path("mine.jsonl").read_text() == text


def test_a_label_follows_its_video_and_its_teacher_unless_it_was_corrected(asked):
    path = abivirnet.label("videos")
    path.write_text(path.read_text().replace('a card with \\"4\\"', "mine"))
    write_video("videos/a.mp4", [numbered_frame(8)])
    assert read_captions([abivirnet.label("videos")]).captions == EXPECTED | {"a": ['a card with "8"'], "b": ["mine"]}
    asked.clear()
    abivirnet.label("videos", teacher="me/another")
    assert asked == [[8], [6]]


def test_two_files_of_one_id_are_named_and_the_rest_is_done(asked, caplog):
    write_video("videos/a.mkv", 2)
    assert set(read_captions([abivirnet.label("videos")]).captions) == set(NUMBERS) - {"a"}
    assert "a.mkv" in caplog.text and "a.mp4" in caplog.text


def test_the_missing_extra_is_named(monkeypatch):
    write_video("videos/a.mp4", 2)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(AbivirnetError, match=r"\[label\]"):
        abivirnet.label("videos")


def test_a_blank_video_is_named_and_loses_its_label(asked, caplog):
    abivirnet.label("videos")
    write_video("videos/a.mp4", [numbered_frame(0)] * 3)
    assert set(read_captions([abivirnet.label("videos")]).captions) == set(NUMBERS) - {"a"}
    assert "a.mp4 is blank" in caplog.text


@pytest.mark.parametrize("teacher", ["bundled", "videos", "videos/gone"])
def test_the_teacher_is_one_from_the_hub(asked, teacher):
    with pytest.raises(AbivirnetError, match="cannot be the teacher"):
        abivirnet.label("videos", teacher=teacher)

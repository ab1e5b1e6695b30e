"""The style `detailed` ends with what the camera does."""

import json
import shutil
from pathlib import Path

import pytest

import abivirnet
from abivirnet.cli import main
from abivirnet.search.steering import style_token
from tests.support import texture, write_video

SCENE = texture(0, 144, 512)


@pytest.fixture
def model(demo_run):
    """The demo's, with two of its rarest words turned into styles. `pan.mp4` looks ever further to the right."""
    write_video("pan.mp4", [SCENE[:, 2 * step : 2 * step + 256] for step in range(50)])
    path = shutil.copytree(demo_run[0] / "runs/demo/model", Path("model")) / "model.json"
    description = json.loads(path.read_text())
    description["words"][-2:] = map(style_token, ("detailed", "other"))
    path.write_text(json.dumps(description))
    return "model"


def test_every_caption_and_cue_ends_with_the_camera(model, capsys):
    assert main(["caption", "pan.mp4", "--model", model, "--style", "Detailed", "--n-best", "2"]) == 0
    captions = [line.split("\t")[1] for line in capsys.readouterr().out.splitlines()]
    assert [caption.split(". ")[1:] for caption in captions] == [["the camera pans right"]] * 2
    assert abivirnet.caption("pan.mp4", model, style="detailed") == captions[0]
    ((cue,),) = abivirnet.describe("pan.mp4", model=model, style="detailed").values()
    assert cue.text == f"{captions[0].split('. ')[0].capitalize()}. The camera pans right."


def test_nothing_is_added_where_there_is_no_camera_to_tell_of(model):
    captioner = abivirnet.VideoCaptioner(model, style="detailed")
    assert "." not in captioner.caption(SCENE[None])
    assert captioner.caption(write_video("black.mp4", [0 * SCENE] * 9)) == "the video is blank"


def test_other_styles_say_nothing_of_it_and_measure_only_for_a_column(model, monkeypatch, capsys):
    assert main(["caption", "pan.mp4", "--model", model, "--style", "other", "--format", "jsonl"]) == 0
    row = json.loads(capsys.readouterr().out)
    assert "camera" not in row["caption"] and row["motion"] == pytest.approx(2 * 25 / 256, rel=0.15)
    monkeypatch.delattr("abivirnet.data.features.extraction.measure_movement")
    assert abivirnet.caption("pan.mp4", model, style="other") == row["caption"]

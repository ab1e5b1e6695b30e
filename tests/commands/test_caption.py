"""Captioning with the demo's model: from memory, into files, without TensorFlow, and from an export."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.cli import main
from abivirnet.lite import child
from abivirnet.video import read_frames
from tests.support import ROOT, SHARED, needs_shared, run_python

PLAIN_SEARCH = {"sampling": "max_likelihood", "guidance": 0, "repeat_words": True}
WITHOUT = "import runpy, sys; sys.modules |= dict.fromkeys(sys.argv.pop(1).split()); "


@pytest.fixture
def model(demo_run):
    Path("videos").mkdir()
    for number in range(400, 404):
        shutil.copy(demo_run[0] / f"cache/demo/videos/clip{number}.mp4", f"videos/{number}.mp4")
    return str(demo_run[0] / "runs/demo")


def test_bytes_files_and_frames_give_the_caption_of_the_path(model):
    captioner, video = abivirnet.VideoCaptioner(model), Path("videos/400.mp4")
    frames = read_frames(video, 1000)
    with video.open("rb") as file:
        given = [video.read_bytes(), bytearray(video.read_bytes()), io.BytesIO(video.read_bytes()), file, frames]
        assert {captioner.rate(one) for one in [*given, list(frames)]} == {captioner.rate(video)}
    assert abivirnet.caption(frames, model) == captioner.explain(video.read_bytes()).caption
    Image.fromarray(frames[0]).save("one.png")
    assert captioner.rate(Path("one.png").read_bytes()) == captioner.rate("one.png") == captioner.rate(frames[:1])


@pytest.mark.parametrize(
    ("video", "message"),
    [
        (b"", "^The video is empty"),
        (b"no video at all", "^The video cannot be read as video"),
        (io.StringIO("text"), 'Open it with "rb"'),
        (np.zeros((2, 8, 8, 3)), "of float64"),
        (np.zeros((2, 3, 8, 8), "uint8"), r"shaped \(2, 3, 8, 8\)"),
        (np.zeros((0, 8, 8, 3), "uint8"), r"shaped \(0,"),
        (["a.mp4", "b.mp4"], "list is not one video.*caption_all"),
        ([np.zeros((8, 8, 3), "uint8"), np.zeros((9, 8, 3), "uint8")], "differ in size"),
        (None, "NoneType"),
    ],
)
def test_a_wrong_video_in_memory_names_the_cause(model, video, message):
    with pytest.raises(AbivirnetError, match=message):
        abivirnet.caption(video, model)


@pytest.mark.parametrize(("name", "format"), [("o.TSV", "text"), ("o.csv", "csv"), ("o.json", "coco")])
def test_an_output_holds_what_is_printed_and_only_the_rest_is_done_again(model, name, format, capsys):
    command = ["caption", "videos", "--model", model, "--n-best", "2"]
    main([*command, "--format", format])
    printed = capsys.readouterr().out
    assert main([*command, "-o", name]) == 0 and Path(name).read_text() == printed
    Path(name).write_text(printed[: printed.index("videos/402") + 4])
    assert main([*command, "-o", name]) == 0 and Path(name).read_text() == printed
    assert "2 video(s) are already" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["caption", "describe"])
def test_it_never_imports_keras_or_tensorflow(model, command):
    code = "import sys; from abivirnet.cli import main; main(); print({'keras', 'tensorflow'} & set(sys.modules))"
    result = run_python("-c", code, command, "videos/400.mp4", "--model", model)
    assert abivirnet.caption("videos/400.mp4", model) in result.stdout.lower() and result.stdout.endswith("set()\n")


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_without_litert_keras_serves(model, precision, monkeypatch, caplog):
    expected = abivirnet.caption("videos/400.mp4", model)
    monkeypatch.setattr(child, "find_spec", lambda module: module != "ai_edge_litert")
    captioner = abivirnet.VideoCaptioner(model, precision=precision)
    assert captioner.caption("videos/400.mp4") == expected and captioner._captioner._searcher.network
    assert ("ai-edge-litert" in caplog.text) == (precision == "int8")


def captioned_by_the_example(video):
    example = ROOT / "examples/caption_with_litert.py"
    assert len(example.read_text().splitlines()) < 60
    code = WITHOUT + f"runpy.run_path({str(example)!r})"
    return run_python("-c", code, "abivirnet keras tensorflow", "exported", video).stdout.strip()


def test_an_export_captions_on_its_own_and_replaces_nothing(model, capsys):
    assert main(["export", model, "exported"]) == 0
    for video in ("videos/400.mp4", "videos/401.mp4"):
        assert captioned_by_the_example(video) == abivirnet.caption(video, model, beam_size=1)
    assert json.loads(Path("exported/export.json").read_text())["format_version"] == 1
    assert main(["export", model, "videos"]) == 1 and "new or empty folder" in capsys.readouterr().err


@needs_shared
def test_so_does_that_of_the_bundled_model_with_built_in_operations_only():
    graphs = list(abivirnet.export("bundled", "exported").rglob("*.tflite"))
    operations = {one["op_name"] for path in graphs for one in Interpreter(str(path))._get_ops_details()}
    assert "FULLY_CONNECTED" in operations and all(name.isupper() and name != "CUSTOM" for name in operations)
    video = SHARED / "msvd/clips/J---aiyznGQ_0_6.avi"
    assert captioned_by_the_example(video) == abivirnet.caption(video, beam_size=1, **PLAIN_SEARCH)

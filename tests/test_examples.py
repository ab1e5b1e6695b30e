import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO

import abivirnet
from abivirnet.backbones.table import BACKBONES
from abivirnet.cli import main
from abivirnet.metrics.table import METRICS
from abivirnet.models import Captioner
from abivirnet.models.encoders.table import ENCODERS
from tests.support import ROOT, write_toy_corpus

EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def without_java(monkeypatch):
    monkeypatch.setenv("PATH", "")  # its METEOR is slow to start


@pytest.fixture
def after_the_demo(demo_run):
    Path("cache").symlink_to(demo_run[0] / "cache")
    shutil.copytree(demo_run[0] / "runs/demo", "runs/demo")


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def test_a_captioner_by_hand(capsys):
    runpy.run_path(EXAMPLES / "captioner_by_hand.py")
    found, expected = zip(*(line.split("\t") for line in capsys.readouterr().out.splitlines()), strict=True)
    assert found == expected and len(set(found)) > 3


def test_a_task_that_is_not_video(capsys):
    runpy.run_path(EXAMPLES / "reverse_digits.py")
    assert int(capsys.readouterr().out.split()[-1].rstrip("%")) >= 90


def test_a_custom_backbone(capsys, after_the_demo):
    example = str(EXAMPLES / "custom_backbone.py")
    assert main(["run", "--config", example]) == 0
    assert json.loads(Path("runs/outline/test_scores.json").read_text())["right_object_and_motion"] > 50
    clip, expected = Path("runs/outline/test_captions.txt").read_text().splitlines()[0].split("\t")
    caption = ["caption", f"cache/demo/videos/{clip}.mp4", "--model", "runs/outline"]
    del BACKBONES["outline"]
    assert main(caption) == 1
    assert "--backbone FILE" in capsys.readouterr().err
    assert main([*caption, "--backbone", example]) == 0
    assert capsys.readouterr().out.endswith(f"\t{expected}\n")
    del BACKBONES["outline"]
    assert abivirnet.caption(caption[1], "runs/outline", backbone=example) == expected
    del BACKBONES["outline"]


def test_a_custom_encoder(capsys, after_the_demo):
    example = str(EXAMPLES / "custom_encoder.py")
    assert main(["run", "--config", example, "MAX_EPOCH=15", "EVAL_EACH=15"]) == 0
    # By chance, or from frames in no order, the direction is right half of the time at most.
    assert json.loads(Path("runs/transformer/test_scores.json").read_text())["right_object_and_motion"] > 70
    kinds = {type(layer).__name__ for layer in Captioner.load("runs/transformer/model").network.layers}
    assert "MultiHeadAttention" in kinds and "SequenceLSTM" not in kinds
    clip, expected = Path("runs/transformer/test_captions.txt").read_text().splitlines()[0].split("\t")
    caption = ["caption", f"cache/demo/videos/{clip}.mp4", "--model", "runs/transformer"]
    del ENCODERS["transformer"]
    assert main(caption) == 1
    assert "--encoder FILE" in capsys.readouterr().err
    assert main([*caption, "--encoder", example]) == 0
    assert capsys.readouterr().out.endswith(f"\t{expected}\n")
    del ENCODERS["transformer"]


def test_a_custom_metric():
    settings = abivirnet.load_settings(
        EXAMPLES / "custom_metric.py", PRESET="demo", MAX_EPOCH=3, EVAL_EACH=1, LR=0.001, **write_toy_corpus()
    )
    scores = abivirnet.run(settings)
    references = json.loads(Path("c.json").read_text())
    lines = [line.split("\t") for line in Path("runs/precision/test_captions.txt").read_text().splitlines()]
    shares = [np.isin(caption.split(), " ".join(references[clip]).split()).mean() for clip, caption in lines]
    assert scores["word_precision"] == pytest.approx(100 * np.mean(shares))
    best = table("runs/precision/history.csv")["word_precision"].max()
    assert abivirnet.evaluate(settings, split="val")["word_precision"] == pytest.approx(best, abs=1e-3)
    del METRICS["word_precision"]
    assert (
        abivirnet.compare("runs/precision")["runs"][0]["scores"]["word_precision"]["score"] == scores["word_precision"]
    )


def test_callbacks(after_the_demo):
    runpy.run_path(EXAMPLES / "callbacks.py")
    epochs, history = table("epochs.csv"), table("runs/callbacks/history.csv")
    assert history["lr"] == pytest.approx(0.01 * 0.8 ** epochs["epoch"], rel=1e-4)
    assert epochs["val_perplexity"] == pytest.approx(history["perplexity"], rel=1e-4)
    assert history["perplexity"][-1] < 2 <= history["perplexity"][:-1].min()


def test_plain_keras(capsys, after_the_demo):
    runpy.run_path(EXAMPLES / "plain_keras.py")
    lines = capsys.readouterr().out.splitlines()
    assert float(lines[-5].split("val_accuracy: ")[1].split()[0]) > 0.8
    for caption, reference in (line.split("\t") for line in lines[-4:]):
        assert caption.split()[1:3] == reference.split()[1:3]


def test_stepping(capsys):
    runpy.run_path(EXAMPLES / "step_by_step.py")
    assert float(capsys.readouterr().out.split()[-1]) < 1e-5


def test_coco_results(after_the_demo, capsys):
    runpy.run_path(EXAMPLES / "coco_results.py")
    assert str(json.loads(Path("runs/coco/test_scores.json").read_text())["CIDEr"]) in capsys.readouterr().out
    results = COCO("references.json").loadRes("runs/coco/test_captions.json")
    found = {results.imgs[one["image_id"]]["file_name"]: one["caption"] for one in results.anns.values()}
    lines = Path("runs/demo/test_captions.txt").read_text().splitlines()
    assert found == dict(line.replace("\t", ".mp4\t").split("\t") for line in lines)

    capsys.readouterr()
    shutil.copy("cache/demo/videos/clip000.mp4", "other.mp4")
    flags = "--model", "runs/demo", "--format", "coco", "--references", "references.json"
    assert main(["caption", "cache/demo/videos/clip400.mp4", "other.mp4", "cache/demo/videos/clip401.mp4", *flags]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out) == [{"image_id": n, "caption": found[f"clip{n}.mp4"]} for n in (400, 401)]
    assert "no clip called other" in printed.err


def test_the_notebook(after_the_demo):
    cells = json.loads((EXAMPLES / "from_clips_to_attention.ipynb").read_text())["cells"]
    names = {}
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    assert names["scores"]["right_object_and_motion"] > 90
    assert names["explanation"].attention.shape == (len(names["explanation"].caption.split()), 8)
    assert Path("attention.png").read_bytes() == names["explanation"]._repr_png_()

import json
import runpy
from pathlib import Path

from abivirnet.backbones.table import BACKBONES
from abivirnet.cli import main
from tests.support import ROOT

EXAMPLES = ROOT / "examples"


def test_a_captioner_by_hand(capsys):
    runpy.run_path(EXAMPLES / "captioner_by_hand.py")
    found, expected = zip(*(line.split("\t") for line in capsys.readouterr().out.splitlines()), strict=True)
    assert found == expected and len(set(found)) > 3


def test_a_task_that_is_not_video(capsys):
    runpy.run_path(EXAMPLES / "reverse_digits.py")
    assert int(capsys.readouterr().out.split()[-1].rstrip("%")) >= 90


def test_a_custom_backbone(capsys, monkeypatch):
    example = str(EXAMPLES / "custom_backbone.py")
    monkeypatch.setenv("PATH", "")  # without Java, whose METEOR is slow to start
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

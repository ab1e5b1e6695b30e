"""The demo through `python main.py`, and then each command on what it made."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest

from abivirnet import load_settings
from abivirnet.cli import main
from abivirnet.cli.console import print_results
from abivirnet.data.captions import read_captions
from tests.support import ROOT, run_python


@pytest.fixture
def demo(demo_run, monkeypatch):
    monkeypatch.chdir(demo_run[0])
    return demo_run[1]


def written():
    return {clip: texts[0] for clip, texts in read_captions(["runs/demo/test_captions.txt"]).captions.items()}


def test_the_demo_describes_unseen_clips(demo):
    annotations = read_captions(["cache/demo/captions.jsonl"])
    assert set(written()) == {clip for clip, split in annotations.splits.items() if split == "test"}
    right = [caption in annotations.captions[clip] for clip, caption in written().items()]
    assert sum(right) >= 0.9 * len(right) > 50


def test_only_scores_go_to_standard_output_and_no_noise_to_standard_error(demo):
    printed = {name: float(value) for name, value in map(str.split, demo.stdout.splitlines())}
    assert printed == pytest.approx(json.loads(Path("runs/demo/test_scores.json").read_text()), abs=0.006)
    assert {"Bleu_1", "Bleu_4", "ROUGE_L", "CIDEr", "perplexity"} <= set(printed)
    assert not [noise for noise in ("tensorflow", "oneDNN", "absl", "Warning") if noise in demo.stderr]


def test_each_step_alone_agrees_with_the_whole(demo, capsys, monkeypatch):
    saved = json.loads(Path("runs/demo/test_scores.json").read_text())
    monkeypatch.setenv("PATH", "")  # no Java, which is slow to start
    assert [main(["extract"]), main(["train"]), main(["evaluate", "--model", "runs/demo/model", "--json"])] == [0] * 3
    extracted, trained, scores = capsys.readouterr().out.splitlines()
    assert (extracted, Path(trained)) == ("416 clips have features", Path("runs/demo/model"))
    assert json.loads(scores) == pytest.approx({name: value for name, value in saved.items() if name != "METEOR"})
    assert main(["score", "runs/demo/test_captions.txt", "cache/demo/captions.jsonl", "--subset", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["CIDEr"] == pytest.approx(saved["CIDEr"])


def test_sampling_mode(demo, capsys):
    assert main(["run", "MODE=sampling", "N_BEST=2"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert dict(line.split("\t") for line in lines[::2]) == written() and len(set(lines)) == len(lines)


def test_caption_does_the_rest_when_a_file_is_bad(demo, capsys):
    clips = list(written())[::9]
    videos = [f"cache/demo/videos/{clip}.mp4" for clip in clips]
    assert main(["caption", "gone.mp4", "--model", "runs/demo", *videos, "--format", "jsonl"]) == 1
    output = capsys.readouterr()
    expected = [{"video": video, "caption": written()[clip]} for video, clip in zip(videos, clips, strict=True)]
    printed = list(map(json.loads, output.out.splitlines()))
    assert all(record.pop("motion") >= 0 and record.pop("blank") is False for record in printed)
    assert all(0 < record.pop("confidence") <= 1 for record in printed) and printed == expected
    assert "gone.mp4 does not exist" in output.err


def test_a_name_may_start_with_a_dash(demo, capsys):
    clip, caption = next(iter(written().items()))
    shutil.copy(f"cache/demo/videos/{clip}.mp4", "-h_1.mp4")
    assert main(["caption", "-h_1.mp4", "--model", "runs/demo"]) == 0
    assert capsys.readouterr().out == f"./-h_1.mp4\t{caption}\n"


def test_csv_cells_stay_text(demo, capsys):
    clip, caption = next(iter(written().items()))
    shutil.copy(f"cache/demo/videos/{clip}.mp4", '=1,"x".mp4')
    assert main(["caption", '=1,"x".mp4', "--model", "runs/demo", "--format", "csv"]) == 0
    rows = [row[:2] for row in csv.reader(capsys.readouterr().out.splitlines())]
    assert rows == [["video", "caption"], ['./=1,"x".mp4', caption]]


@pytest.mark.parametrize(("argument", "status"), [("--help", 0), ("BEAM=3", 1), ("VIDEOS=nowhere", 1)])
def test_help_and_settings_errors_come_before_tensorflow(argument, status):
    result = run_python("-X", "importtime", ROOT / "main.py", argument)
    assert result.returncode == status
    assert "tensorflow" not in result.stderr and "Traceback" not in result.stderr


def test_init_writes_a_config_that_works_and_never_replaces_one(capsys):
    assert main(["init", "project"]) == 0
    config = Path("project/config.py")
    assert load_settings(config) == load_settings()
    edited = re.sub(r"^# (?=[A-Z_]+ = )", "", config.read_text(), flags=re.M)
    config.write_text(edited)
    assert load_settings(config, VIDEOS="v") == load_settings(VIDEOS="v")
    assert main(["init", "project"]) == 1
    assert "already exists" in capsys.readouterr().err and config.read_text() == edited


def test_a_result_that_the_output_cannot_encode_names_the_fix(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)  # anything else gets UTF-8
    assert print_results(lambda: ["Ein M\u00e4dchen"]) == 1
    assert "PYTHONUTF8=1" in capsys.readouterr().err

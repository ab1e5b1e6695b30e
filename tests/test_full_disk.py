"""Each write of a command fails in turn, in the kernel, as on a full disk. Damaged files are never taken as whole."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from abivirnet.cli import main
from abivirnet.models import Captioner
from tests.support import texture, toy_dataset, write_video

resource = pytest.importorskip("resource")

watchers = []
sys.addaudithook(lambda event, arguments: event == "open" and watchers and watchers[0](*arguments))


@contextmanager
def disk_full_from(number):
    """Yields the files that are opened to be written here. From the one of that number on, none can pass 8 bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    opened = []

    def watch(path, mode, flags):
        is_made_here = (
            not isinstance(path, int) and flags & os.O_CREAT and Path(path).absolute().is_relative_to(Path.cwd())
        )
        if is_made_here and not os.fspath(path).endswith((".lock", ".held", "finished")):  # which hold nothing
            if len(opened) == number:
                resource.setrlimit(resource.RLIMIT_FSIZE, (8, usual[1]))
            opened.append(Path(path))

    watchers.append(watch)
    try:
        yield opened
    finally:
        watchers.clear()
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def stored(folder):
    """What was written, less what differs between equal runs."""
    files = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        if path.name == "model.keras":
            files[path] = [weight.tolist() for weight in Captioner.load(path.parent).network.get_weights()]
        elif path.suffix in (".npz", ".html") or path.name.endswith("history.csv") or path.parent.name == ".abivirnet":
            files[path] = "there"
        elif "tfevents" not in path.name:
            files[path] = path.read_bytes()
    return files


def check_every_write(command, capsys, least):
    """The command writes only under `out`."""
    with disk_full_from(None) as clean_writes:
        assert main(command) == 0, capsys.readouterr().err
    expected = stored("out")
    assert len(clean_writes) >= least
    for number in range(len(clean_writes)):
        shutil.rmtree("out")
        capsys.readouterr()
        with disk_full_from(number) as opened:
            assert main(command) == 1
        named = Path(
            re.search(r"error: (\S+) could not be read or written: File too large", capsys.readouterr().err)[1]
        )
        assert named.absolute().relative_to(Path.cwd()) in expected or re.search("tfevents|checkpoint", named.name)
        assert named.suffix in {path.suffix for path in opened[: number + 1]}
        assert main(command) == 0
        assert stored("out") == expected


@pytest.fixture
def videos():
    for number in range(2):
        write_video(f"videos/{number}.mp4", [texture(number)] * 3)
    return ["VIDEOS=videos", "FEATURE_NAMES=pixels", "CACHE_PATH=out"]


@pytest.fixture
def training(monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("features").mkdir()
    dataset = toy_dataset()
    for clip in dataset.splits["val"]:
        np.save(f"features/{clip}.npy", dataset.features(clip))
    Path("c.txt").write_text("".join(f"{clip}\t{dataset.captions[clip][0]}\n" for clip in dataset.splits["val"]))
    settings = (
        "PRESET=demo CAPTIONS=c.txt STORE_PATH=out MAX_UPDATES=1 BEAM_SIZE=1 MAX_CAPTION_LENGTH=3 ENCODER_LAYERS=0"
    )
    return ["train", *settings.split(), "FEATURE_FILES={x: features}", "PRECISION=float32"]


def test_extract(videos, capsys):
    check_every_write(["extract", *videos], capsys, least=4)


def test_train(training, capsys):
    check_every_write(training, capsys, least=11)


def test_describe(videos, demo_run, capsys):
    model = str(demo_run[0] / "runs/demo")
    assert main(["describe", "videos", "--model", model]) == 0  # tests/library/ fills the library's disk
    check_every_write(["describe", "videos", "--model", model, "-o", "out/subs/"], capsys, least=4)


def test_export(demo_run, capsys):
    check_every_write(["export", str(demo_run[0] / "runs/demo"), "out/lite"], capsys, least=3)


def test_a_cut_off_file_in_the_cache_is_made_again(videos):
    assert main(["extract", *videos]) == 0
    expected = stored("out")
    for path in expected:
        path.write_bytes(expected[path][:-9])
    assert main(["extract", *videos]) == 0
    assert stored("out") == expected


def test_a_damaged_model_is_not_called_trained(training, capsys):
    assert main(training) == 0
    for path in Path("out/model").iterdir():
        whole = path.read_bytes()
        for damaged in (
            whole[: len(whole) // 2],
            whole[:100] + bytes(len(whole) // 2) + whole[100 + len(whole) // 2 :],
        ):
            path.write_bytes(damaged)
            capsys.readouterr()
            assert main(training) == 1
            message = capsys.readouterr().err
            assert f"error: {path} is" in message and "already trained" not in message
        path.write_bytes(whole)

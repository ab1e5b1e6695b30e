"""Whole commands, each from the start of its process to its end. The slow ones are measured once."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rows import MSRVTT, Sample
from workloads import footage, long_video, seconds_of, ten_second_clip

ROOT = Path(__file__).parent.parent
ABIVIRNET = [sys.executable, "-m", "abivirnet"]


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_mb: float


def run(*arguments: object, folder: Path) -> Finished:
    """A package in `folder` is used in place of the installed one."""
    started = time.perf_counter()
    command = [*ABIVIRNET, *map(str, arguments)]
    # In a library that it had filled before, `describe` would have nothing to do.
    environment = os.environ | {"ABIVIRNET_LIBRARY": tempfile.mkdtemp(dir=folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"abivirnet {arguments[0]} failed; its error is above")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Finished(output, time.perf_counter() - started, peak_mb)


def first_caption(shared: Path, scratch: Path) -> Sample:
    compileall.compile_dir(ROOT / "abivirnet", quiet=1)  # as installing it would
    clip = ten_second_clip(shared)

    def sample() -> dict[str, float]:
        finished = run("caption", clip, folder=scratch)
        return {"rate": 60 / finished.seconds, "peak_mb": finished.peak_mb}

    sample()
    return sample


def prepare(shared: Path, scratch: Path) -> Sample:
    """A first caption with an empty int8 cache. Memory is that of the command and its converter together."""
    import psutil

    from abivirnet.backbones.table import BACKBONES

    BACKBONES["siglip"].weights_file(None)  # so that no download is timed

    def resident_mb(process: psutil.Process) -> float:
        try:
            return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]) / 2**20
        except psutil.NoSuchProcess:
            return 0

    @cache
    def sample() -> dict[str, float]:
        environment = os.environ | {"ABIVIRNET_INT8_CACHE": str(scratch / "empty")}
        started = time.perf_counter()
        process = psutil.Popen([*ABIVIRNET, "caption", ten_second_clip(shared)], env=environment)
        peak_mb = 0.0
        while process.poll() is None:
            peak_mb = max(peak_mb, resident_mb(process))
            time.sleep(0.05)
        if process.returncode:
            raise RuntimeError("abivirnet caption failed; its error is above")
        return {"rate": time.perf_counter() - started, "peak_mb": peak_mb}

    return sample


def cider(shared: Path, scratch: Path, precision: str) -> Sample:
    """The bundled model on MSR-VTT's raw validation clips, so that the backbone's rounding counts too."""
    annotations = json.loads((shared / MSRVTT / "train_val_videodatainfo.json").read_text(encoding="utf-8"))
    names = [video["video_id"] for video in annotations["videos"] if video["split"] == "validate"]
    videos = [path for name in names if (path := shared / MSRVTT / f"videos/{name}.mp4").exists()]

    @cache
    def sample() -> dict[str, float]:
        references = shared / MSRVTT / "train_val_videodatainfo.json"
        captions = scratch / f"captions-{precision}.tsv"
        flags = "--precision", precision, "--references", references, "--output", captions
        finished = run("caption", *videos, *flags, folder=scratch)
        scores = run("score", captions, references, "--subset", "--json", folder=scratch)
        return {"rate": json.loads(scores.output)["CIDEr"], "peak_mb": finished.peak_mb}

    return sample


def describe(shared: Path, scratch: Path, commit: str = "") -> Sample:
    """With a commit, it is the package as it was then."""
    video = footage(shared, scratch)
    (folder := scratch / f"describe-{commit}").mkdir()
    if commit:
        subprocess.run(["git", "archive", "-o", folder / "old.zip", commit, "abivirnet"], cwd=ROOT, check=True)
        shutil.unpack_archive(folder / "old.zip", folder)
    run("describe", ten_second_clip(shared), folder=folder)  # fills the caches

    def sample() -> dict[str, float]:
        finished = run("describe", video, folder=folder)
        return {"rate": seconds_of(video) / finished.seconds, "peak_mb": finished.peak_mb}

    return sample


def describe_long(shared: Path, scratch: Path, minutes: str) -> Sample:
    video = long_video(scratch, int(minutes))
    run("caption", video, folder=scratch)  # fills the caches

    @cache
    def sample() -> dict[str, float]:
        finished = run("describe", video, folder=scratch)
        return {"rate": 60 * int(minutes) / finished.seconds, "peak_mb": finished.peak_mb}

    return sample

"""Remakes the model in the package. docs/model-card.md says what DATA must hold."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from bundled_sources import MSRVTT_CAPTIONS, MSRVTT_FEATURES, write_sources
from rehearsal_set import make_rehearsal_set
from shrink_model import shrink

import abivirnet
from abivirnet.cli.console import print_results
from abivirnet.inference.trained_models import BUNDLED_FOLDER, load_captioner
from abivirnet.runs.calibration import calibrate

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def build(data: Path, work: Path, target: Path) -> list[str]:
    """The same command goes on from a checkpoint."""
    settings = abivirnet.load_settings(PRESET="general", STORE_PATH=work / "run", **write_sources(data, work))
    finish(load_captioner(abivirnet.train(settings), "float32"), data, work / "finished")
    return shrink(str(work / "finished"), str(target), published=True)


def finish(captioner: "Captioner", data: Path, folder: Path) -> None:
    # Against people's own words, and not their plain versions.
    files = {"DATA_ROOT_PATH": data, "CAPTIONS": MSRVTT_CAPTIONS, "FEATURE_FILES": {"siglip": MSRVTT_FEATURES}}
    videos = abivirnet.load_dataset(abivirnet.load_settings(None, **files))
    calibrate(captioner, videos)
    frames = [videos.features(clip) for clip in videos.splits["train"]]
    captioner.train_clips = None  # their hashes would add a megabyte
    captioner.rehearsal = make_rehearsal_set(captioner, frames, _pictures(data))
    captioner.save(folder)


def _pictures(data: Path) -> list[np.ndarray]:
    pictures = []
    for path in sorted(data.glob("pictures/*_siglip.npz")):
        with np.load(path) as stored:
            pictures += stored.values()
    return pictures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds msrvtt/ and pictures/")
    parser.add_argument("--work", type=Path, default=Path("runs/bundled"), help="for the caption files and the run")
    parser.add_argument("--target", type=Path, default=BUNDLED_FOLDER, help="the model's folder")
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: build(parsed.data.absolute(), parsed.work, parsed.target)))

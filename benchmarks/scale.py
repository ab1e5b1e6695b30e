"""Trains on generated features at two sizes, ten times apart, and prints time per clip and peak memory."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def measure(clips: int, folder: Path) -> dict[str, float]:
    random = np.random.default_rng(0)
    lines = []
    (folder / "features").mkdir()
    for clip in range(clips):
        np.save(folder / "features" / f"{clip}.npy", random.standard_normal((26, 1024), "float32").astype("float16"))
        for length in random.integers(4, 12, 8):
            lines.append(f"{clip}\t{' '.join(f'w{word}' for word in random.zipf(1.3, length) % 1000)}\n")
    (folder / "captions.txt").write_text("".join(lines))
    settings = ["PRESET=demo", "CAPTIONS=captions.txt", "FEATURE_FILES={x: features}", "NUM_FRAMES=26"]
    settings += ["CAPTIONS_PER_CLIP=8", "BATCH_SIZE=128", "MAX_EPOCH=2", "EVAL_EACH=1", "STORE_PATH=run"]
    process = subprocess.Popen([sys.executable, "-m", "abivirnet", "train", *settings], cwd=folder, stdout=sys.stderr)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    first, second = (
        float(row["seconds"]) for row in csv.DictReader((folder / "run/history.csv").read_text().splitlines())
    )
    return {"clips": clips, "ms_per_clip_in_second_epoch": 1000 * (second - first) / clips, "peak_mb": peak}


if __name__ == "__main__":
    for size in (600, 6000):
        with tempfile.TemporaryDirectory() as scratch:
            print(json.dumps(measure(size, Path(scratch))), flush=True)

"""Checks that speed costs no quality: the tuned batches against plain float32 ones, on MSVD's VGG features."""

import argparse
import csv
import json
import tempfile
from pathlib import Path
from typing import Any

import abivirnet

HERE = Path(__file__).parent

# Larger batches make fewer updates an epoch, and get a higher rate for it.
WAYS: dict[str, dict[str, Any]] = {
    "plain 64x1": {
        "BATCH_SIZE": 64,
        "CAPTIONS_PER_CLIP": 1,
        "LR": 0.003,
        "BUCKET_BY_LENGTH": False,
        "PRECISION": "float32",
    },
    "tuned 8x8": {"BATCH_SIZE": 64, "CAPTIONS_PER_CLIP": 8, "LR": 0.003},
    "tuned 16x16": {"BATCH_SIZE": 256, "CAPTIONS_PER_CLIP": 16, "LR": 0.006},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=HERE.parent.parent / "shared", help="holds data/msvd")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    target = 0.0
    common = {"PRESET": "peris_objects_blstm", "DATA_ROOT_PATH": arguments.shared / "data/msvd", "SEED": arguments.seed}
    for name, way in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            settings = abivirnet.load_settings(HERE / "msvd_vgg.yaml", **common, **way, MAX_EPOCH=6, STORE_PATH=folder)
            scores = abivirnet.run(settings)
            rows = csv.DictReader(Path(folder, "history.csv").read_text().splitlines())
            history = [(float(row["seconds"]), float(row["perplexity"])) for row in rows]
        best = min(perplexity for _, perplexity in history)
        target = target or best  # the plain run's
        reached = next((seconds for seconds, perplexity in history if perplexity <= target), None)
        timing = {"seconds": history[-1][0], "seconds_to_plain_perplexity": reached, "validation_perplexity": best}
        print(json.dumps({"way": name, **timing, "test": scores}), flush=True)


if __name__ == "__main__":
    main()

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
    "tuned 4x16": {"BATCH_SIZE": 64, "CAPTIONS_PER_CLIP": 16, "LR": 0.003},
    "tuned 8x16": {"BATCH_SIZE": 128, "CAPTIONS_PER_CLIP": 16, "LR": 0.004},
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
            perplexities = [float(row["perplexity"]) for row in rows]
        target = target or min(perplexities)  # the plain run's
        matched = next((epoch for epoch, one in enumerate(perplexities, 1) if one <= target), None)
        result = {"way": name, "passes": bool(matched), "epochs_to_match": matched}
        print(json.dumps(result | {"validation_perplexity": min(perplexities), "test": scores}), flush=True)


if __name__ == "__main__":
    main()

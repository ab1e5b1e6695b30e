"""Pre-trains the small motion network, and then captions drawn clips with and without it, through main.py."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from drawn_motion import MOTIONS, draw_actions

ROOT = Path(__file__).resolve().parent.parent
PERIODS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the clips, the cache and the runs")
    parser.add_argument("datasets", nargs="*", type=Path, help="real action datasets to pre-train on as well")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()

    def run(*words: object) -> str:
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout

    for name, each, seed in (("drawn", 30, 0), ("captioned", 48, 1)):
        if not (folder / name / "captions.jsonl").exists():
            draw_actions(folder / name, each, PERIODS, seed)
    datasets = [*(path.resolve() for path in arguments.datasets), "drawn"]
    print(run("-m", "abivirnet", "pretrain-motion", *datasets, "--size", "small"), end="", flush=True)
    settings = ["PRESET=demo", "VIDEOS=captioned", "CAPTIONS=captioned/captions.jsonl", f"NUM_FRAMES={PERIODS + 1}"]
    settings += ["BACKBONE_WEIGHTS={motion: runs/motion}", "BATCH_SIZE=32", "MAX_EPOCH=100", "EVAL_EACH=20"]
    for streams in ("pixels", "pixels,motion", "pixels,motion_pooled"):
        store = folder / "runs" / streams
        pooling = ["ATTENTION=uniform", "ENCODER_LAYERS=0"] * streams.endswith("pooled")
        run(ROOT / "main.py", *settings, *pooling, f"FEATURE_NAMES={streams}", f"STORE_PATH={store}")
        rows = [line.split("\t") for line in (store / "test_captions.txt").read_text().splitlines()]
        right = sum(caption.endswith(clip.partition("/")[0]) for clip, caption in rows)
        scores = json.loads((store / "test_scores.json").read_text())
        print(f"{streams}: {right} of {len(rows)} motions right, of {len(MOTIONS)} kinds, CIDEr {scores['CIDEr']:.0f}")


if __name__ == "__main__":
    main()

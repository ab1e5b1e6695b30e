"""Kills a run at random moments, starts it again each time, and compares its scores with a run left alone."""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from abivirnet.data.corpora.demo import draw_demo

COMMAND = [sys.executable, "-m", "abivirnet", "run", "EVAL_EACH=1", "MAX_EPOCH=24", "PATIENCE=0", "STORE_PATH=run"]
COMMAND += ["PRESET=demo", "VIDEOS=demo/videos", "CAPTIONS=demo/captions.jsonl"]


def features(folder: Path) -> int:
    return len(list(folder.glob("cache/features/*/*/[!.]*.npy")))


def kill_once(folder: Path, during: str, chance: random.Random) -> dict[str, object]:
    """Waits for the log to show that this phase has begun, and then for a random time more."""
    sign, seconds = ("Features:", 0.4) if during == "extraction" else ("Update ", 0.8)
    if during == "start":
        sign = "Training "
        seconds = 5.0
    with subprocess.Popen(COMMAND, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        last = next((line.strip() for line in process.stderr if line.startswith(sign)), "nothing left to do")
        time.sleep(chance.uniform(0, seconds))
        sent = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGINT])
        process.send_signal(sent)
        traceback = "Traceback" in process.stderr.read()
    return {
        "signal": sent.name,
        "after": last[:40],
        "clips": features(folder),
        "status": process.returncode,
        "traceback": traceback,
    }


def finish(folder: Path) -> dict[str, float]:
    subprocess.run(COMMAND, cwd=folder, capture_output=True, check=True)
    return json.loads((folder / "run/test_scores.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    chance = random.Random(parser.parse_args().seed)
    with tempfile.TemporaryDirectory() as scratch:
        alone = Path(scratch, "alone")
        killed = Path(scratch, "killed")
        draw_demo(alone / "demo")
        shutil.copytree(alone, killed)
        for during in ["extraction"] * 6 + chance.sample(["start"] * 3 + ["training"] * 11, 14):
            print(json.dumps(kill_once(killed, during, chance)), flush=True)
        scores = {"alone": finish(alone), "killed": finish(killed)}
    print(json.dumps(scores))
    sys.exit(scores["alone"] != scores["killed"])


if __name__ == "__main__":
    main()

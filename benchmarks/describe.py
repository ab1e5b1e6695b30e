"""Measures where `abivirnet describe` puts its cues, on five real clips joined together."""

import argparse
import json
import tempfile
from pathlib import Path

from commands import run
from rows import CLIPS
from workloads import join

HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=HERE.parent.parent / "shared", help=f"holds {CLIPS}")
    clips = sorted((parser.parse_args().shared / CLIPS).glob("*"))
    with tempfile.TemporaryDirectory() as scratch:
        for first in range(len(clips) // 5):
            joins = join(clips[first :: len(clips) // 5][:5], Path(scratch, "joined.mp4"), (640, 360))
            printed = run("describe", "joined.mp4", "--format", "jsonl", folder=Path(scratch)).output
            cues = list(map(json.loads, printed.splitlines()))
            errors = [min(abs(cue[edge] - at) for cue in cues for edge in ("start", "end")) for at in joins]
            print(json.dumps({"cues": len(cues), "seconds_from_each_join": [round(e, 2) for e in errors]}), flush=True)


if __name__ == "__main__":
    main()

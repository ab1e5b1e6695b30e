"""Measures where `abivirnet describe` puts its cues, on five real clips joined together."""

import argparse
import json
import tempfile
from pathlib import Path

import av
from commands import run
from rows import CLIPS

from abivirnet.video.container import open_video

HERE = Path(__file__).parent
RATE = 25


def join(clips: list[Path], path: Path) -> list[float]:
    """Returns the time of each join."""
    count = 0
    ends = []
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", rate=RATE, width=640, height=360)
        for clip in clips:
            with open_video(clip) as source:
                for frame in source.container.decode(source):
                    picture = frame.to_ndarray(width=640, height=360, format="rgb24")
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
                    count += 1
            ends.append(count / RATE)
        output.mux(stream.encode())
    return ends[:-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=HERE.parent.parent / "shared", help=f"holds {CLIPS}")
    clips = sorted((parser.parse_args().shared / CLIPS).glob("*"))
    with tempfile.TemporaryDirectory() as scratch:
        for first in range(len(clips) // 5):
            joins = join(clips[first :: len(clips) // 5][:5], Path(scratch, "joined.mp4"))
            printed = run("describe", "joined.mp4", "--format", "jsonl", folder=Path(scratch)).output
            cues = list(map(json.loads, printed.splitlines()))
            errors = [min(abs(cue[edge] - at) for cue in cues for edge in ("start", "end")) for at in joins]
            print(json.dumps({"cues": len(cues), "seconds_from_each_join": [round(e, 2) for e in errors]}), flush=True)


if __name__ == "__main__":
    main()

"""Measures how well `find` finds, beside plain mean-pooled SigLIP. See docs/results.md."""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from captions import with_interval

import abivirnet
from abivirnet.backbones.siglip.backbone import SigLIPFrames
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.data.captions import read_captions
from abivirnet.data.features.extraction import Job, embed_videos
from abivirnet.report.embeddings import clip_embedding, unpacked
from abivirnet.video.clip import Clip

ABSENT = [
    "a submarine under arctic ice",
    "an astronaut walking on the moon",
    "a giraffe eating leaves",
    "a volcano erupting lava",
    "a penguin on an iceberg",
    "hot air balloons over a desert",
    "a lighthouse in a storm",
    "a camel caravan",
    "asdfgh",
    "xyzzy plugh",
]


def hidden(videos: Sequence[Path], folder: Path) -> Path:
    """The videos are linked under bare numbers, so that their names give nothing away."""
    (links := folder / "0").mkdir(parents=True, exist_ok=True)
    for number, video in enumerate(videos):
        if not (link := links / f"{number:04}{video.suffix}").exists():
            link.symlink_to(video.absolute())
    return links


def library_of(videos: Sequence[Path], folder: Path, all_frames: bool) -> Path:
    abivirnet.describe(hidden(videos, folder), library=folder / "library", all_frames=all_frames)
    return folder / "library"


def kinetics_videos(data: Path) -> list[Path]:
    """Shuffled, so that ties favour no action."""
    videos = sorted(data.glob("kinetics/*/*.mp4"))
    return random.Random(0).sample(videos, len(videos))


def found(query: str, library: Path) -> list[int]:
    """The numbers of the first ten different videos."""
    return list(dict.fromkeys(int(Path(hit.video).stem) for hit in abivirnet.find(query, library, top=50)))[:10]


def plain_ranks(queries: Sequence[str], embeddings: np.ndarray) -> np.ndarray:
    return np.argsort(-TextTower(dtype="int8").embed(queries).astype("float32") @ embeddings.T)


def embedded(videos: Sequence[Path], saved: Path) -> np.ndarray:
    """The mean of 8 frames."""
    if not saved.exists():
        tower = SigLIPFrames(dtype="int8")
        results = embed_videos(Job(Clip(video), [tower], 8) for video in videos)
        np.save(saved, [clip_embedding(result.features[0]) for result in results])
    return np.load(saved)


def kinetics(data: Path, folder: Path, all_frames: bool) -> None:
    videos = kinetics_videos(data)
    library = library_of(videos, folder, all_frames)
    actions = np.array([video.parent.name.replace("_", " ") for video in videos])
    hits = {action: found(action, library) for action in sorted(set(actions.tolist()))}
    right = {action: int((actions[numbers] == action).sum()) for action, numbers in hits.items()}
    listed = np.mean(list(map(len, hits.values())))
    print(f"Kinetics: {np.mean(list(right.values())):.2f} right in the first 10, of {listed:.1f} listed. {right}")
    described = abivirnet.describe(hidden(videos, folder), library=library, all_frames=all_frames)
    embeddings = [clip_embedding(unpacked([cue.embedding for cue in cues])) for cues in described.values()]
    first = actions[plain_ranks(list(hits), np.array(embeddings))[:, :10]]
    print(f"Plain SigLIP on the same frames: {(first == np.array(list(hits))[:, None]).sum(axis=1).mean():.2f}")
    print(f"Nothing is listed for {sum(not found(query, library) for query in ABSENT)} of {len(ABSENT)} absent things.")


def msrvtt(data: Path, folder: Path, all_frames: bool) -> None:
    annotations = data / "msrvtt/test_videodatainfo.json"
    captions = read_captions([annotations]).captions
    videos = [data / f"msrvtt/videos/{clip}.mp4" for clip in captions]
    queries = [texts[0] for texts in captions.values()]
    library = library_of(videos, folder, all_frames)
    ours = np.array([found(query, library)[:1] == [number] for number, query in enumerate(queries)], float)
    ranks = plain_ranks(queries, embedded(videos, folder / "plain.npy"))
    plain = ranks[:, 0] == np.arange(len(videos))
    figures = {"find": round(100 * ours.mean(), 1), "plain SigLIP": round(100 * plain.mean(), 1)}
    print(
        f"MSR-VTT, recall at 1 of {len(videos)}: {json.dumps(figures)}, a gain of {with_interval(list(ours - plain))}"
    )


def main() -> None:
    measures = {"kinetics": kinetics, "msrvtt": msrvtt}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds kinetics/ACTION/*.mp4 and msrvtt/")
    parser.add_argument("--output", type=Path, default=Path("runs/benchmarks"), help="keeps the libraries")
    parser.add_argument("--only", choices=measures)
    parser.add_argument("--all-frames", action="store_true")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else measures:
        folder = arguments.output / (f"{name}, all frames" if arguments.all_frames else name)
        measures[name](arguments.data, folder, arguments.all_frames)


if __name__ == "__main__":
    main()

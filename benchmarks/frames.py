"""Checks what choosing frames by need costs, against `--all-frames`. See docs/results.md."""

import argparse
import json
from itertools import pairwise
from pathlib import Path

import numpy as np
from captions import names_action, rated_captions, with_interval
from finding import hidden, kinetics_videos
from workloads import join

import abivirnet
from abivirnet.data.captions import read_captions, read_id_mapping
from abivirnet.data.clip_ids import VideoIndex
from abivirnet.metrics.content_words import precision, recall

# A clip's file, and the references of each of its scenes.
Clips = dict[Path, list[list[str]]]


def msvd(data: Path) -> Clips:
    aliases = read_id_mapping(data / "msvd/youtube_mapping.txt")
    references = read_captions(sorted(data.glob("msvd/sents_*.txt")), aliases).captions
    return {path: [references[clip]] for clip, path in sorted(VideoIndex(data / "msvd/clips").by_path().items())}


def joined(clips: Clips, folder: Path) -> Clips:
    """Each clip followed by the next, so that the scene changes midway."""
    pairs = {folder / f"joined-{number}.mp4": pair for number, pair in enumerate(pairwise(clips))}
    for path, pair in pairs.items():
        if not path.exists():
            join(pair, path, (320, 240))
    return {path: clips[first] + clips[second] for path, (first, second) in pairs.items()}


def msrvtt_validation(data: Path) -> Clips:
    annotations = data / "msrvtt/train_val_videodatainfo.json"
    videos = json.loads(annotations.read_text(encoding="utf-8"))["videos"]
    references = read_captions([annotations]).captions
    paths = (data / f"msrvtt/videos/{video['video_id']}.mp4" for video in videos if video["split"] == "validate")
    return {path: [references[path.stem]] for path in paths if path.exists()}


def scores(clips: Clips, saved: Path, all_frames: bool) -> np.ndarray:
    """Each clip's precision against all its references, and its mean recall over its scenes."""
    rated = rated_captions({str(path): path for path in clips}, "bundled", saved, all_frames=all_frames)
    rows = []
    for path, scenes in clips.items():
        caption = rated[str(path)].caption
        everything = [reference for scene in scenes for reference in scene]
        rows.append([precision(caption, everything), np.mean([recall(caption, scene) for scene in scenes])])
    return np.array(rows)


def actions_named(data: Path, output: Path, all_frames: bool) -> np.ndarray:
    """By `describe`, into the library that finding.py searches."""
    library = output / ("kinetics, all frames" if all_frames else "kinetics") / "library"
    described = abivirnet.describe(
        hidden(kinetics_videos(data), library.parent), library=library, all_frames=all_frames
    )
    said = [" ".join(cue.text for cue in cues) for cues in described.values()]
    return np.array(
        [names_action(video.parent.name, text) for video, text in zip(kinetics_videos(data), said, strict=True)], float
    )


def report(name: str, by_need: np.ndarray, in_full: np.ndarray) -> None:
    means = f"{100 * np.nanmean(by_need):.1f} against {100 * np.nanmean(in_full):.1f}"
    print(f"{name}, {len(by_need)} clips: {means}, a change of {with_interval(list(by_need - in_full))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds msvd/, msrvtt/ and kinetics/, as docs/model-card.md says")
    parser.add_argument("--output", type=Path, default=Path("runs/benchmarks"), help="keeps the captions")
    arguments = parser.parse_args()
    data, output = arguments.data, arguments.output
    output.mkdir(parents=True, exist_ok=True)
    sets = {"MSVD": msvd(data), "MSVD in pairs": joined(msvd(data), output), "MSR-VTT": msrvtt_validation(data)}
    for name, clips in sets.items():
        by_need = scores(clips, output / f"{name}, by need.jsonl", all_frames=False)
        in_full = scores(clips, output / f"{name}, all frames.jsonl", all_frames=True)
        for column, measure in enumerate(("precision", "recall")):
            report(f"{name}, {measure}", by_need[:, column], in_full[:, column])
    report("Kinetics, named", *(actions_named(data, output, all_frames) for all_frames in (False, True)))


if __name__ == "__main__":
    main()

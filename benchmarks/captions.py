"""Scores our captions and a peer's side by side, on raw MSVD and Kinetics clips. docs/model-card.md has the results."""

import argparse
import json
import random
import re
import sys
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import abivirnet
from abivirnet.cli.console import print_results
from abivirnet.data.captions import read_captions, read_id_mapping
from abivirnet.data.clip_ids import VideoIndex
from abivirnet.metrics.content_words import content_words, has_filler, precision, recall
from abivirnet.metrics.scorer import Scorer
from abivirnet.video import read_frames

Captions = dict[str, str]
References = dict[str, list[str]]

TOO_GENERAL = content_words("playing using making style country line")  # of the words in Kinetics' class names
RESAMPLES = 2000
REVIEW_ROWS = 10
FRAME_SIZE = (200, 150)


def with_interval(values: list[float]) -> str:
    """The mean, and its 95% interval over resampled clips."""
    known = np.array(values, float)[~np.isnan(np.array(values, float))]
    means = np.random.default_rng(0).choice(known, (RESAMPLES, len(known))).mean(axis=1)
    low, high = 100 * np.quantile(means, (0.025, 0.975))
    return f"{100 * known.mean():.0f} ({low:.0f} to {high:.0f})"


def clip_ciders(captions: Captions, references: References) -> list[float]:
    return Scorer(references).count(captions).counts["CIDEr"][:, 0].tolist()


def scores(captions: Captions, references: References) -> dict[str, str]:
    return {
        "CIDEr": with_interval(clip_ciders(captions, references)),
        "precision": with_interval([precision(captions[clip], texts) for clip, texts in references.items()]),
        "recall": with_interval([recall(captions[clip], texts) for clip, texts in references.items()]),
        "filler": with_interval(list(map(has_filler, captions.values()))),
    }


def names_action(clip: str, caption: str) -> bool:
    """Whether it has a word of the clip's class, such as `chopping_wood`."""
    action = clip.split("/")[0].replace("_", " ")
    said = content_words(re.sub(r"hot[ -]dog", "hotdog", caption.lower()))
    return bool(said & (content_words(action) - TOO_GENERAL))


def peer_captions(folder: Path, labels: Path) -> Captions:
    written = read_captions([abivirnet.label(folder, labels)]).captions
    return {clip: written[clip][0] for clip in VideoIndex(folder).by_path()}


def write_review(videos: dict[str, Path], systems: dict[str, Captions], folder: Path) -> None:
    """Sheets of frames with both captions in random order. key.json tells which was whose."""
    key = []
    order = random.Random(0)
    width, height = FRAME_SIZE
    clips = list(videos)
    for first in range(0, len(clips), REVIEW_ROWS):
        sheet = Image.new("RGB", (7 * width, REVIEW_ROWS * height), "white")
        for row, clip in enumerate(clips[first : first + REVIEW_ROWS]):
            for column, frame in enumerate(read_frames(videos[clip], 4)):
                sheet.paste(Image.fromarray(frame).resize((width, height - 4)), (column * width, row * height))
            names = order.sample(sorted(systems), len(systems))
            key.append({"number": first + row + 1, "clip": clip, "A": names[0], "B": names[1]})
            texts = (systems[name][clip].lower() for name in names)
            lines = [textwrap.fill(f"{letter}: {text}", 70) for letter, text in zip("AB", texts, strict=True)]
            text = "\n".join([f"{first + row + 1}.", *lines])
            ImageDraw.Draw(sheet).text((4 * width + 8, row * height), text, "black", font_size=16)
        sheet.save(folder / f"review-{first // REVIEW_ROWS + 1}.png")
    (folder / "key.json").write_text(json.dumps(key, indent=1))


def compare(data: Path, clips: Path | None, model: str, peer: bool, review: bool, output: Path) -> list[str]:
    folders = {"msvd": clips or data / "msvd/clips", "kinetics": data / "kinetics"}
    videos = {name: VideoIndex(folder).by_path() for name, folder in folders.items()}
    aliases = read_id_mapping(data / "msvd/youtube_mapping.txt")
    everyones = read_captions(sorted(data.glob("msvd/sents_*.txt")), aliases).captions
    references = {clip: everyones[clip] for clip in videos["msvd"]}
    every_video = videos["msvd"] | videos["kinetics"]

    captioner = abivirnet.VideoCaptioner(model)
    rated = {clip: captioner.rate(video) for clip, video in every_video.items()}
    systems = {"ours": {clip: one.caption for clip, one in rated.items()}}
    output.mkdir(parents=True, exist_ok=True)
    if peer:
        labelled = (peer_captions(folder, output / f"peer-{name}.jsonl") for name, folder in folders.items())
        systems["peer"] = {clip: caption for captions in labelled for clip, caption in captions.items()}
    (output / "captions.json").write_text(json.dumps(systems, indent=1))
    if peer and review:
        chosen = [*references][:20] + [*videos["kinetics"]][::5]
        write_review({clip: every_video[clip] for clip in chosen}, systems, output)

    results = {}
    for name, captions in systems.items():
        named = sum(names_action(clip, captions[clip]) for clip in videos["kinetics"])
        results[name] = scores({clip: captions[clip] for clip in references}, references)
        results[name]["Kinetics named"] = f"{named} of {len(videos['kinetics'])}"
    persons = {clip: random.Random(clip).sample(texts, len(texts)) for clip, texts in references.items()}
    results["one person"] = scores(
        {clip: texts[0] for clip, texts in persons.items()}, {clip: texts[1:] for clip, texts in persons.items()}
    )
    ciders = clip_ciders({clip: systems["ours"][clip] for clip in references}, references)
    ranks = np.argsort(np.argsort([ciders, [rated[clip].confidence for clip in references]]))
    results["ours"]["rank correlation of confidence and CIDEr"] = f"{np.corrcoef(ranks)[0, 1]:.2f}"
    return [json.dumps({"system": name} | figures) for name, figures in results.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds msvd/ and kinetics/, as docs/model-card.md lays them out")
    parser.add_argument("--clips", type=Path, help="other MSVD clips than those in DATA/msvd/clips")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--peer", action="store_true", help="also SmolVLM2, which needs the `label` extra")
    parser.add_argument("--review", action="store_true", help="with --peer, draw sheets for a blind review")
    parser.add_argument("--output", type=Path, default=Path("runs/captions-benchmark"), help="keeps the captions")
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: compare(**vars(parsed))))

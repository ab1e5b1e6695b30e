"""Scores our captions and a peer's side by side, on MSVD, Kinetics and held-out pictures. See docs/model-card.md.

Ours use all their frames. `frames.py` measures what choosing among them changes.
"""

import argparse
import csv
import json
import random
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from review import write_review

from abivirnet import RatedCaption
from abivirnet.cli.console import print_results
from abivirnet.commands.caption import caption_lines
from abivirnet.data.captions import read_captions, read_id_mapping
from abivirnet.data.clip_ids import VideoIndex
from abivirnet.inference.hub.source import DEFAULT_TEACHER
from abivirnet.metrics.content_words import content_words, has_filler, precision, recall
from abivirnet.metrics.scorer import Scorer

Captions = dict[str, str]
References = dict[str, list[str]]

TOO_GENERAL = content_words("playing using making style country line")  # of the words in Kinetics' class names
RESAMPLES = 2000
EVERYDAY = Path(__file__).parent.parent / "utils/taught/everyday.tsv"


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


def names_thing(caption: str, names: list[str]) -> bool:
    return any(re.search(rf"\b{re.escape(name)}(s|es)?\b", caption.lower()) for name in names)


def held_out_things(pictures: Path) -> dict[Path, list[str]]:
    """The test pictures, each with the names that count."""
    with EVERYDAY.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["split"] == "test"]
    return {pictures / Path(row["id"]).name: row["names"].split(", ") for row in rows}


def rated_captions(videos: dict[str, Path], model: str, saved: Path, **options: Any) -> dict[str, RatedCaption]:
    """Kept in a file, since the peer takes seconds a clip."""
    caption_lines(videos.values(), model, output=saved, **options)
    rows = {Path(row["video"]): row for row in map(json.loads, saved.read_text(encoding="utf-8").splitlines())}
    return {clip: RatedCaption(rows[path]["caption"], rows[path]["confidence"]) for clip, path in videos.items()}


def _texts(rated: dict[str, RatedCaption]) -> Captions:
    return {clip: one.caption for clip, one in rated.items()}


def compare(
    data: Path, pictures: Path, clips: Path | None, model: str, peer: str | None, review: bool, output: Path
) -> list[str]:
    folders = {"msvd": clips or data / "msvd/clips", "kinetics": data / "kinetics"}
    videos = {name: VideoIndex(folder).by_path() for name, folder in folders.items()}
    things = held_out_things(pictures)
    videos["pictures"] = {path.stem: path for path in things}
    aliases = read_id_mapping(data / "msvd/youtube_mapping.txt")
    everyones = read_captions(sorted(data.glob("msvd/sents_*.txt")), aliases).captions
    references = {clip: everyones[clip] for clip in videos["msvd"]}
    every_video = videos["msvd"] | videos["kinetics"] | videos["pictures"]

    rated = rated_captions(every_video, model, output / "ours.jsonl", all_frames=True)
    systems = {"ours": _texts(rated)}
    if peer:
        systems["peer"] = _texts(rated_captions(every_video, peer, output / "peer.jsonl"))
    if peer and review:
        chosen = [*references][:20] + [*videos["kinetics"]][::7] + [*videos["pictures"]][::4][:51]
        reviewed = {clip: every_video[clip] for clip in chosen}
        detailed = _texts(rated_captions(reviewed, model, output / "detailed.jsonl", style="detailed", all_frames=True))
        write_review(reviewed, systems, output / "review")
        write_review(reviewed, systems | {"ours": detailed}, output / "review-detailed")

    results = {}
    for name, captions in systems.items():
        actions = sum(names_action(clip, captions[clip]) for clip in videos["kinetics"])
        named = sum(names_thing(captions[path.stem], names) for path, names in things.items())
        results[name] = scores({clip: captions[clip] for clip in references}, references)
        results[name]["Kinetics named"] = f"{actions} of {len(videos['kinetics'])}"
        results[name]["things named"] = f"{named} of {len(things)}"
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
    parser.add_argument("pictures", type=Path, help="a clone of imagenet-sample-images")
    parser.add_argument("--clips", type=Path, help="other MSVD clips than those in DATA/msvd/clips")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--peer", nargs="?", const=DEFAULT_TEACHER, help="also this model (default: SmolVLM2-256M)")
    parser.add_argument("--review", action="store_true", help="with --peer, draw sheets for a blind review")
    parser.add_argument("--output", type=Path, default=Path("runs/captions-benchmark"), help="keeps the captions")
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: compare(**vars(parsed))))

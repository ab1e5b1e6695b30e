"""Fine-tunes on four Kinetics actions, then measures what was learned, forgotten and leaked."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

import abivirnet
from abivirnet.cli.console import print_results
from abivirnet.data.captions import read_captions
from abivirnet.inference.trained_models import load_captioner
from abivirnet.metrics.content_words import content_words
from abivirnet.metrics.scorer import Scorer
from abivirnet.settings.config_files import parse_overrides

# Each action's sentence. Its last word names it.
TRIALS = {
    "first": {
        "using_segway": "a person is riding a segway",
        "playing_trombone": "a person is playing a trombone",
        "javelin_throw": "a person is throwing a javelin",
        "riding_mule": "a person is riding a mule",
    },
    "second": {
        "clay_pottery_making": "a person is making pottery",
        "eating_hotdog": "a person is eating a hotdog",
        "shuffling_cards": "a person is shuffling cards",
        "doing_aerobics": "people are doing aerobics",
    },
}
SPLITS = ["train"] * 5 + ["val"] * 2 + ["test"] * 3
GENERAL_CLIPS = 100


def trial(data: Path, name: str, output: Path, settings: list[str]) -> list[str]:
    records = [
        {"video": f"{action}/{video.stem}", "caption": sentence, "split": split}
        for action, sentence in TRIALS[name].items()
        for video, split in zip(sorted((data / "kinetics" / action).iterdir()), SPLITS, strict=True)
    ]
    output.mkdir(parents=True, exist_ok=True)
    (captions := output / f"{name}.json").write_text(json.dumps(records))
    given = {"PRESET": "finetune", "VIDEOS": data / "kinetics", "CAPTIONS": captions} | parse_overrides(settings)
    chosen = abivirnet.load_settings(None, **given)
    tuned = load_captioner(abivirnet.train(chosen))
    dataset = abivirnet.load_dataset(chosen)
    said = dataset.caption(tuned, "test", tuned.description.search)
    named = sum(_naming_word(dataset.captions[clip][0]) <= content_words(text) for clip, text in said.items())

    known = read_captions([data / "msrvtt/train_val_videodatainfo.json"])
    with np.load(data / "msrvtt/siglip_train_val.npz") as stored:
        clips = [clip for clip in sorted(stored) if known.splits[clip] == "val"][:GENERAL_CLIPS]
        features = [stored[clip] for clip in clips]
    scorer = Scorer({clip: known.captions[clip] for clip in clips}, use_java=False)
    before, after = (model.caption(features) for model in (load_captioner(chosen.INIT_MODEL), tuned))
    new_words = set().union(*map(_naming_word, TRIALS[name].values()))
    figures = {
        "named": f"{named} of {len(said)}",
        "CIDEr before": round(scorer(dict(zip(clips, before, strict=True)))["CIDEr"], 1),
        "CIDEr after": round(scorer(dict(zip(clips, after, strict=True)))["CIDEr"], 1),
        "leaked": sum(not new_words.isdisjoint(content_words(caption)) for caption in after),
    }
    return [*(f"{clip}\t{text}" for clip, text in said.items()), json.dumps(figures)]


def _naming_word(sentence: str) -> set[str]:
    return content_words(sentence.split()[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds kinetics/ and msrvtt/, as docs/model-card.md lays them out")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--trial", dest="name", choices=TRIALS, default="first")
    parser.add_argument("--output", type=Path, default=Path("runs/finetune-benchmark"))
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: trial(**vars(parsed))))

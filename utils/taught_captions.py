"""Reads the model-labelled captions in utils/taught/, and finds their pictures."""

import csv
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("taught")
# Where each source's pictures are, in the clones that docs/model-card.md names.
_PICTURE_FOLDERS = {
    "imagenet": "imagenet-sample-images",
    "sports": "Sports-Type-Classifier/data",
    "miniplaces": "miniplaces/data/images/train",
}


class Taught(NamedTuple):
    short: str
    fuller: str
    detailed: str


class EverydayThing(NamedTuple):
    split: str
    names: list[str]


def real_captions() -> dict[str, Taught]:
    """Of MSR-VTT's clips and of pictures, by `source/name`. Some are held out."""
    return {name: Taught(*captions) for name, *captions in _rows("captions.tsv")}


def scenes() -> list[tuple[str, Taught]]:
    """Imagined ones, each with its subject's exact name."""
    return [(subject, Taught(*captions)) for subject, *captions in _rows("scenes.tsv")]


def retold() -> dict[str, tuple[str, str]]:
    """The short and the detailed caption of pictures and clips that the teacher knew only by people's captions."""
    return {name: (short, detailed) for name, short, detailed in _rows("retold.tsv")}


def everyday_things() -> dict[str, EverydayThing]:
    return {name: EverydayThing(split, names.split(", ")) for name, split, names in _rows("everyday.tsv")}


def picture_file(pictures: Path, name: str) -> Path:
    source, _, path = name.partition("/")
    return pictures / _PICTURE_FOLDERS[source] / path


def _rows(name: str) -> list[list[str]]:
    with (FOLDER / name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))[1:]

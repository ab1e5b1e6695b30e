"""Action-recognition datasets: a folder for each class, with UCF101's or HMDB51's split files or with none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data.clip_ids import clip_id, list_clips, list_files
from abivirnet.data.splits import from_seed, refuse_two_splits

_VAL_FRACTION, _TEST_FRACTION = 0.1, 0.2
_UCF_FILE = re.compile(r"(train|test)list0*(\d+)", re.IGNORECASE)
_HMDB_FILE = re.compile(r"(.+)_test_split(\d+)", re.IGNORECASE)
_HMDB_MARKS = {"0": "unused", "1": "train", "2": "test"}
_LINE = re.compile(r'"?(?P<name>.+?)"?(?:[\s,;|]+"?(?P<number>\d+)"?)?[\s,;|]*')
_UCF_CLIP = re.compile(r"(?P<source>.+_g\d\d)_c\d\d")
# The source video and the class; then the visible body, camera motion, number of people, view, quality and a number.
_HMDB_CLIP = re.compile(r"(?P<source>.+)_[a-z]_[a-z]m_np\d+_[a-z]{2}_[a-z]{3}_\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Actions:
    name: str
    classes: tuple[str, ...]
    splits: dict[str, list[tuple[Path, int]]]  # each clip with its class's number


def read_actions(folder: Path, split_files: Path | None = None, split: int = 1) -> Actions:
    """Split files are looked for in `folder`, unless another is named. Validation clips are taken from train.

    Clips that were cut from one video stay together.
    """
    clips = {path: path.relative_to(folder).parts[0] for path in list_clips(folder) if path != folder}
    if loose := [path.name for path in clips if path.parent == folder and path.is_file()]:
        raise AbivirnetError(f"{folder} has clips in no class's folder: {some_of(loose)}. Move each into one.")
    classes = sorted(set(clips.values()))
    if len(classes) < 2:
        raise AbivirnetError(f"{folder} needs a folder of clips for each of two or more classes. Check the path.")
    listed = _listed(split_files or folder, split, must_exist=split_files is not None)
    by_class: dict[str, list[Path]] = {name: [] for name in classes}
    for path, name in clips.items():
        by_class[name].append(path)
    split_of = {
        path: listed.get(_key(name, path.name), "unlisted") if listed else "train" for path, name in clips.items()
    }
    if missing := listed.keys() - {_key(name, path.name) for path, name in clips.items()}:
        log.warning(f"{folder}: {len(missing):,} listed clip(s) have no file: {some_of(sorted(missing))}")
    if unlisted := [path.name for path in clips if split_of[path] == "unlisted"]:
        log.warning(f"{folder}: {len(unlisted):,} clip(s) are in no split file and are left out: {some_of(unlisted)}")
    split_of_film: dict[str, str] = {}  # one of HMDB51's videos may have clips in several classes
    for name, paths in by_class.items():
        train = [path for path in paths if split_of[path] == "train"]
        films = {path: film for path in train if (film := _hmdb_source(path, name))}
        sources = {path: films.get(path) or _ucf_source(path) for path in train}
        too_few = f"{folder / name} has clips of too few videos to train on some and hold others out. Add more."
        if len(set(sources.values())) < (2 if listed else 3):
            raise AbivirnetError(too_few)
        drawn = from_seed(set(sources.values()), (_VAL_FRACTION, 0 if listed else _TEST_FRACTION), seed=0)
        drawn |= {film: split_of_film.setdefault(film, drawn[film]) for film in films.values()}
        if "train" not in drawn.values():
            raise AbivirnetError(too_few)
        split_of |= {path: drawn[source] for path, source in sources.items()}
    numbers = {name: number for number, name in enumerate(classes)}
    splits = {
        part: [(path, numbers[name]) for path, name in clips.items() if split_of[path] == part]
        for part in ("train", "val", "test")
    }
    return Actions(folder.resolve().name, tuple(classes), splits)


def _key(class_name: str, file_name: str) -> str:
    return f"{class_name}/{clip_id(file_name)}".casefold()  # UCF101's own lists and folders differ in letter case


def _ucf_source(path: Path) -> str:
    """A clip's group in UCF101. Any other clip is its own."""
    match = _UCF_CLIP.fullmatch(path.stem)
    return match["source"] if match else path.stem


def _hmdb_source(path: Path, class_name: str) -> str | None:
    match = _HMDB_CLIP.fullmatch(path.stem)
    return match and match["source"].casefold().removesuffix(f"_{class_name.casefold()}")


def _listed(folder: Path, split: int, must_exist: bool) -> dict[str, str]:
    files = {
        path: _UCF_FILE.fullmatch(path.stem) or _HMDB_FILE.fullmatch(path.stem) for path in list_files(folder, {".txt"})
    }
    listed: dict[str, str] = {}
    twice = []
    for path, match in files.items():
        if match and int(match[2]) == split:
            for number, key, part in _entries(path, match[1], is_ucf=match.re is _UCF_FILE):
                if listed.setdefault(key, part) != part:
                    twice.append(f"{path}, line {number}: {key}")
    refuse_two_splits(twice)
    if not {"train", "test"} <= set(listed.values()) and (must_exist or any(files.values())):
        raise AbivirnetError(
            f"{folder} does not list train and test clips for split {split}. It needs trainlist0{split}.txt and "
            f"testlist0{split}.txt, or a <class>_test_split{split}.txt for each class."
        )
    return listed


def _entries(path: Path, label: str, is_ucf: bool) -> Iterator[tuple[int, str, str]]:
    """UCF101's lines are `class/clip.avi [number]`, and HMDB51's are `clip.avi 0|1|2`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip(' \t,;|"') or not (match := _LINE.fullmatch(line.strip())):
            continue
        *folders, name = match["name"].replace("\\", "/").split("/")
        if is_ucf and folders:
            yield number, _key(folders[-1], name), label.lower()
        elif not is_ucf and match["number"] in _HMDB_MARKS:
            yield number, _key(label, name), _HMDB_MARKS[match["number"]]
        else:
            expected = "class/clip.avi" if is_ucf else "clip.avi, then 0 (unused), 1 (train) or 2 (test)"
            raise AbivirnetError(f"{path}, line {number}: expected {expected}. Correct or remove the line.")

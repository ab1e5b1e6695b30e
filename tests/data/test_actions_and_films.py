from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.data.corpora.actions import read_actions
from abivirnet.data.corpora.films import CharacterNames, film_of
from abivirnet.data.splits import from_films


def make(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def names(dataset, *splits):
    return {path.stem for split in splits for path, _ in dataset.splits[split]}


@pytest.mark.parametrize("line", ["{} 1\r\n", "{}\n\n", "{},1\n", '"{}";"1"\n', "{}\t1 \n"])
def test_ucf101_split_files(line):
    clips = [
        f"{kind}/v_{kind}_g0{group}_c0{n}.avi" for kind in ("Dive", "Run") for group in range(1, 5) for n in (1, 2)
    ]
    lists = {"train": [c for c in clips if "g01" not in c], "test": [c.lower() for c in clips if "g01" in c]}
    make({f"ucf/{clip}": "" for clip in clips})
    make({f"lists/{split}list01.txt": "".join(map(line.format, lists[split])) for split in lists})
    dataset = read_actions(Path("ucf"), Path("lists"))
    assert names(dataset, "test") == {Path(clip).stem for clip in clips if "g01" in clip}
    assert len(names(dataset, "val")) == 4 and len(names(dataset, "train")) == 8
    assert not {name[:-4] for name in names(dataset, "val")} & {name[:-4] for name in names(dataset, "train")}
    assert all(dataset.classes[label] == path.parent.name for path, label in dataset.splits["train"])
    with pytest.raises(AbivirnetError, match="for split 2"):
        read_actions(Path("ucf"), Path("lists"), 2)


def test_hmdb51_split_files_inside_the_dataset():
    marks = {"a;b_(1)": 1, "c 2": 1, "d": 2, "e": 0}
    for kind in ("brush_hair", "clap"):
        make({f"hmdb/{kind}/{name}.avi": "" for name in marks})
        make({f"hmdb/splits/{kind}_test_split1.txt": "".join(f"{name}.avi {mark} \n" for name, mark in marks.items())})
    dataset = read_actions(Path("hmdb"))
    assert dataset.classes == ("brush_hair", "clap")
    assert (names(dataset, "train", "val"), names(dataset, "test")) == ({"a;b_(1)", "c 2"}, {"d"})
    make({"hmdb/splits/clap_test_split1.txt": "My split\nd.avi 2"})
    with pytest.raises(AbivirnetError, match=r"clap_test_split1.txt, line 1: expected"):
        read_actions(Path("hmdb"))


@pytest.mark.parametrize("has_split_files", [False, True])
def test_a_video_of_hmdb51_is_in_one_split_whatever_its_classes(has_split_files):
    def sources(dataset, split):
        return {path.stem.split("_")[1] for path, _ in dataset.splits[split]}

    for number, kind in enumerate(("brush_hair", "run", "sit")):
        tags = ("u_nm_np1_fr_med_0", "f_cm_np2_le_goo_1", "h_nm_np1_ba_bad_12")
        clips = [f"Film_{film}_{kind}_{tag}.avi" for film in range(7 * number, 7 * number + 30) for tag in tags]
        make({f"hmdb/{kind}/{clip}": "" for clip in clips})
        if has_split_files:
            marks = "".join(f"{clip} {2 if clip.startswith('Film_20_') else 1}\n" for clip in clips)
            make({f"hmdb/splits/{kind}_test_split1.txt": marks})
    train, val, test = (sources(read_actions(Path("hmdb")), split) for split in ("train", "val", "test"))
    assert len(train) + len(val) + len(test) == len(train | val | test) == 44 and 3 <= len(val) <= 9


def test_without_split_files_each_class_is_split_alike():
    make({f"set/{kind}/{number}.mp4": "" for kind in "ab" for number in range(10)})
    splits = read_actions(Path("set")).splits
    assert [Counter(label for _, label in clips) for clips in splits.values()] == [{0: n, 1: n} for n in (7, 1, 2)]
    make({"set/loose.mp4": ""})
    with pytest.raises(AbivirnetError, match="in no class's folder: loose"):
        read_actions(Path("set"))


@pytest.mark.parametrize("text", ["Pi\nRené\nDr. No\n", "\ufeffPI, RENE\u0301, DR NO", '"pi";"rené"\r\n;\r\n"dr. no";'])
def test_character_names_become_someone(text):
    make({"names.txt": text})
    caption = "Pi's pie is for René, Pi and Dr. No. No pi for Pilar."
    expected = "SOMEONE's pie is for SOMEONE, SOMEONE and SOMEONE. No pi for Pilar."
    assert CharacterNames.read(Path("names.txt")).replace(caption) == expected


@given(st.lists(st.sampled_from(["Ann", "ann", "Anna", "BOB", "sees", "(x)"])))
def test_only_names_are_replaced(words):
    expected = ["SOMEONE" if word in ("Ann", "BOB") else word for word in words]
    assert CharacterNames(["ann", "Bob"]).replace(", ".join(words)) == ", ".join(expected)


def test_a_clips_film():
    ids = ["0001_Juno_00.00.51.926-00.00.54.129", "21_JUMP_STREET_DVS20", "IRON_MAN2_DVS5", "Up/12"]
    assert list(map(film_of, ids)) == ["0001_Juno", "21_JUMP_STREET", "IRON_MAN2", "Up"]


@given(st.lists(st.integers(1, 60), min_size=3, max_size=90), st.integers(0, 9))
def test_films_stay_whole_and_near_their_shares(sizes, seed):
    films = {f"{film}_{clip}": str(film) for film, size in enumerate(sizes) for clip in range(size)}
    split_of = from_films(films, (0.1, 0.1), seed)
    counts = Counter(split_of.values())
    assert len({(films[clip], split) for clip, split in split_of.items()}) == len(sizes) and len(counts) == 3
    assert all(abs(counts[split] - len(films) / 10) <= max(sizes) for split in ("val", "test"))


@pytest.mark.parametrize("by_film", [False, True])
def test_the_dvs_recipe(by_film):
    clips = [f"FILM_{film}_DVS{number}" for film in "ABCDEFGHIJ" for number in range(10)]
    np.savez("features.npz", **dict.fromkeys(clips, np.ones((2, 4))))
    make({"dvs.txt": "".join(f"{clip}\tPi Nods.\n" for clip in clips), "names.txt": "Pi"})
    data = {"CAPTIONS": "dvs.txt", "FEATURE_FILES": {"x": "features.npz"}, "CHARACTER_NAMES": "names.txt"}
    settings = abivirnet.load_settings(PRESET="dvs", SPLIT_BY_FILM=by_film, **data)
    dataset = abivirnet.load_dataset(settings)
    assert [len(clips) for clips in dataset.splits.values()] == [80, 10, 10]
    assert (len({clip[:6] for clip in dataset.splits["test"]}) == 1) == by_film
    assert set(dataset.vocabulary.words) == {"someone", "nods", "."}
    assert (settings.STOP_METRIC, settings.PATIENCE * settings.EVAL_EACH) == ("perplexity", 5000)

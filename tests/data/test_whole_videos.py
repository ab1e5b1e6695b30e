"""No split that we make has one video on both sides."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError, load_settings
from abivirnet.data.corpus import match_corpus
from abivirnet.runs.dataset import read_corpus
from abivirnet.runs.features import find_sources


def write_spans(sizes, splits=None):
    shutil.rmtree("v", ignore_errors=True)
    Path("v").mkdir()
    rows = ["video,start,end,caption,split"]
    for video, size in enumerate(sizes):
        Path(f"v/{video}.mp4").touch()
        rows += [f"{video},{start},{start + 1},x{start},{splits[video] if splits else ''}" for start in range(size)]
    Path("c.csv").write_text("\n".join(rows))


def match(text_only=False, **changes):
    return match_corpus(find_sources(load_settings(**{"VIDEOS": "v", "CAPTIONS": "c.csv"} | changes)), text_only)


def videos_by_split(corpus):
    found = {}
    for clip in corpus.usable:
        found.setdefault(corpus.split_of[clip], set()).add(clip.partition("@")[0])
    return found


@given(st.lists(st.integers(1, 9), min_size=3, max_size=12), st.integers(0, 9), st.booleans())
def test_however_few_the_videos_each_is_in_one_split(sizes, seed, has_test):
    write_spans(sizes, ["test", *["train"] * len(sizes)] if has_test else None)
    found = videos_by_split(match(SPLIT_SEED=seed))
    assert len(found) == 3 and sum(map(len, found.values())) == len(sizes)


@pytest.mark.parametrize(
    ("sizes", "given_splits", "filled", "empty"),
    [
        ([20], None, ["train"], "val"),
        ([20, 20], None, ["train", "val"], "test"),
        ([9, 9], ["train", "test"], ["test", "train"], "val"),
    ],
)
def test_too_few_videos_leave_a_split_empty_and_a_run_says_why(sizes, given_splits, filled, empty):
    write_spans(sizes, given_splits)
    assert {split: len(videos) for split, videos in videos_by_split(match()).items()} == dict.fromkeys(filled, 1)
    with pytest.raises(AbivirnetError, match=rf"The {empty} split has no clip .* parts of {len(sizes)} video"):
        read_corpus(load_settings(VIDEOS="v", CAPTIONS="c.csv"), needed=["train", "val", "test"])


@pytest.mark.parametrize("seed", range(4))
def test_a_video_under_two_names_is_one(seed):
    write_spans([2] * 6)
    for video in range(3):
        Path(f"v/{video + 3}.mp4").unlink()
        Path(f"v/{video + 3}.mp4").symlink_to(f"{video}.mp4")
    assert sorted(map(sorted, videos_by_split(match(SPLIT_SEED=seed)).values())) == [["0", "3"], ["1", "4"], ["2", "5"]]


def test_spans_that_have_only_features_or_only_captions_stay_with_their_video():
    Path("c.txt").write_text("".join(f"{video}@{start}-9\tx\n" for video in "abcd" for start in range(4)))
    np.savez("f.npz", **{f"{video}@{start}-9": np.ones(2) for video in "abc" for start in range(3)})
    corpus = match(text_only=True, VIDEOS=None, CAPTIONS="c.txt", FEATURE_FILES={"x": "f.npz"})
    found = videos_by_split(corpus)
    assert list(map(len, found.values())) == [1, 1, 1]
    assert {clip.partition("@")[0] for clip in corpus.text_only} == {*found["train"], "d"}

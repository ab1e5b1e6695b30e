from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.data import BatchShape, Dataset, Vocabulary, splits
from abivirnet.data.captions import read_id_mapping
from abivirnet.search import END, START, UNKNOWN
from tests.support import SHARED, needs_shared, toy_dataset


@pytest.mark.parametrize(
    "text",
    [
        "a man's t-shirt (red), 3.5 m.",
        "¿qué hace el niño?",
        "एक आदमी गिटार बजा रहा है।",
        "кошка спит",
        "the dogs' owner in the u.s. said 'hi there' now",
        "l'homme qu'il voit",
    ],
)
def test_text_comes_back_from_its_ids(text):
    vocabulary = Vocabulary.from_captions([text])
    assert vocabulary.decode([START, *vocabulary.encode(text), END, 4]) == text


def test_words_keep_their_vowel_signs():
    assert Vocabulary.from_captions(["आदमी गिटार"]).words == ("आदमी", "गिटार")


def test_cut_offs_and_case():
    captions = ["A b b", "a b c <end>"]
    assert Vocabulary.from_captions(captions, min_count=2).words == ("b", "a")
    assert Vocabulary.from_captions(captions, max_size=1).words == ("b",)
    assert {"A", "a"} <= set(Vocabulary.from_captions(captions, lowercase=False).words)
    assert END not in Vocabulary.from_captions(captions).encode("<end>")


def test_the_vocabulary_comes_from_the_train_split():
    features = dict.fromkeys("ab", np.ones((1, 2)))
    dataset = Dataset(features, {"a": ["cat"], "b": ["dog"]}, {"train": ["a"], "test": ["b"]})
    assert dataset.vocabulary.encode("dog") == [UNKNOWN]


@given(
    st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=9), min_size=1, max_size=9),
    st.builds(BatchShape, st.integers(1, 4), st.integers(1, 5), st.booleans(), st.booleans()),
    st.sampled_from([None, 0, 1]),
)
def test_an_epoch_has_every_caption_beside_its_own_clip(lengths, shape, seed):
    captions = {
        str(clip): [f"w{n} " * (size - 1) + f"c{clip}n{n}" for n, size in enumerate(sizes)]
        for clip, sizes in enumerate(lengths)
    }
    features = {clip: np.full((1 + int(clip) % 3, 2), int(clip)) for clip in captions}
    dataset, seen = Dataset(features, captions, {"train": list(captions)}, num_frames=3), Counter()
    batches = list(dataset.batches("train", shape, seed))
    for batch in batches:
        assert not shape.fixed or (batch["frames"].shape[1], batch["words"].shape[2] % 4) == (3, 0)
        assert (batch["words"][..., 0] == START).all()
        assert np.array_equal(batch["words"][..., 1:], batch["targets"][..., :-1])
        assert batch["targets"].shape[:2] == (shape.clips, shape.captions)
        for row, column in zip(*np.nonzero(batch["weights"].any(-1)), strict=True):
            clip, text = str(int(batch["frames"][row, 0, 0])), dataset.decode(batch["targets"][row, column])
            assert batch["frame_mask"][row].sum() == len(features[clip])
            assert batch["weights"][row, column].sum() == len(text.split()) + 1
            seen[clip, text] += 1
    assert len(batches) == dataset.batches_per_epoch("train", shape)
    assert set(seen) == {(clip, text) for clip in captions for text in captions[clip]}
    assert max(seen.values()) <= (1 if seed is None else 2)


def test_tf_data_gives_the_numpy_batches():
    dataset, shape = toy_dataset(), BatchShape(5, 2)
    wrapped = dataset.tf_dataset("train", shape, seed=3).as_numpy_iterator()
    for theirs, ours in zip(wrapped, dataset.batches("train", shape, seed=3), strict=True):
        assert all(np.array_equal(theirs[name], ours[name]) for name in ours)


def test_a_seeded_split_has_its_sizes_and_ignores_order():
    clips = [f"c{number}" for number in range(50)]
    split = splits.from_seed(clips, (0.1, 0.2), 0)
    assert Counter(split.values()) == {"train": 35, "val": 5, "test": 10}
    assert split == splits.from_seed(clips[::-1], (0.1, 0.2), 0) != splits.from_seed(clips, (0.1, 0.2), 1)


def test_lists_may_not_overlap():
    Path("train").write_text("a.mp4\r\n\r\nvid2\r\n")
    Path("val").write_text("b\n")
    assert splits.from_lists({"train": Path("train")}, {"vid2": "b"}) == {"a": "train", "b": "train"}
    with pytest.raises(AbivirnetError, match="val, line 1"):
        splits.from_lists({"train": Path("train"), "val": Path("val")}, {"vid2": "b"})


def test_msvd_rule_on_numbered_ids():
    split = splits.from_msvd_rule([f"vid{number}" for number in range(1970, 0, -1)])
    assert [split[f"vid{n}"] for n in (999, 1200, 1201, 1300, 1301)] == ["train", "train", "val", "val", "test"]
    with pytest.raises(AbivirnetError, match="1,970"):
        splits.from_msvd_rule(["vid1"])


@needs_shared
def test_msvd_rule_gives_the_published_split():
    aliases = read_id_mapping(SHARED / "msvd" / "youtube_mapping.txt")
    published = {
        aliases[line.split()[0]]: split
        for split in splits.SPLITS
        for line in (SHARED / "msvd" / f"sents_{split}_lc_nopunc.txt").read_text().splitlines()
    }
    assert splits.from_msvd_rule(set(aliases.values())) == published

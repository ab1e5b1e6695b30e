"""The rules that rewrite the bundled model's captions."""

import runpy

import pytest
from hypothesis import given, strategies as st

from tests.support import ROOT

# Enough for it to learn the verbs, and which words end a phrase.
CORPUS = 2 * [
    "a man is slicing an onion",
    "a man slices an onion",
    "a woman is pouring oil into a pan",
    "a man is talking about cars",
    "a dog is running on the beach",
    "a man is standing in a kitchen",
    "a man is wearing a hat",
]


@pytest.fixture(scope="module")
def english():
    return runpy.run_path(str(ROOT / "utils/plain_english.py"))["PlainEnglish"](CORPUS)


@pytest.mark.parametrize(
    ("caption", "plain"),
    [
        ("A young guy wearing a red hat slices a big onion in a kitchen.", "a man is slicing an onion"),
        ("there is a lady pouring oil into a pan while she talks", "a woman is pouring oil into a pan"),
        ("a video of two brown dogs running on the beach", "two dogs are running on the beach"),
        ("someone shows how to slice an onion", "a person is slicing an onion"),
        ("a man is talking about cars", None),
        ("a man is slicing something", None),
        ("a man is pouring a", None),
    ],
)
def test_only_what_can_be_seen_is_kept(english, caption, plain):
    assert english.rewrite(caption) == plain


def test_a_clips_captions_agree_on_who_it_is_and_prefer_an_action(english):
    captions = ["a chef is slicing an onion", "a woman is standing in a kitchen"]
    assert english.rewrite_clip(captions) == ["a woman is slicing an onion"]
    assert english.rewrite_clip(captions[1:]) == captions[1:]


@given(st.lists(st.sampled_from([*" ".join(CORPUS).split(), ",", "red", "and", "being", "up"]), max_size=12))
def test_any_words_give_a_short_sentence_or_none(english, words):
    plain = english.rewrite(" ".join(words))
    assert plain is None or (3 <= len(plain.split()) <= 10 and {"is", "are"} & set(plain.split()))

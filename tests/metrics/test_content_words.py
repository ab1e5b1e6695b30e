import math

from abivirnet.metrics.content_words import content_words, has_filler, precision, recall

REFERENCES = ["a man slices an onion", "someone is slicing onions", "a woman cuts an onion", *["he is cooking"] * 2]
REFERENCES += ["a man is cooking with a knife"]


def test_forms_of_a_word_match_and_people_do_not_count():
    assert content_words("The two ladies are slicing onions.") == content_words("a man sliced an onion")
    assert len(content_words("a man sliced an onion")) == 2


def test_the_shares_are_those_counted_by_hand():
    assert precision("a girl is slicing a potato with a knife", REFERENCES) == 2 / 3
    assert recall("a girl is slicing a potato with a knife", REFERENCES) == 1 / 3  # of slice, onion and cook
    assert precision("a man", REFERENCES) == 0 and math.isnan(recall("a dog", ["a man"]))


def test_filler_is_found_as_whole_words():
    assert all(map(has_filler, ["There is a dog", "a man is talking about cars", "a clip of a cat"]))
    assert not any(map(has_filler, ["a man is clipping a hedge", "a man is talking"]))

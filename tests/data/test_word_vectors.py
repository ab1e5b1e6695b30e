from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.data import read_word_vectors
from abivirnet.models import Captioner
from tests.support import write_toy_corpus

WORDS = strategies.text("abcé猫", min_size=1, max_size=3)


@given(
    table=strategies.dictionaries(WORDS, strategies.tuples(*[strategies.floats(-9, 9, width=32)] * 3), min_size=1),
    head=strategies.sampled_from(["", "\ufeff", "40 3\n", "My vectors\n\n"]),
    gap=strategies.sampled_from([" ", "\t"]),
    end=strategies.sampled_from(["\n", " \n", "\r\n", "\n\n"]),
    upper=strategies.booleans(),
)
def test_any_way_of_saving_gives_the_same_vectors(table, head, gap, end, upper):
    lines = (gap.join([word.upper() if upper else word, *map(repr, values)]) + end for word, values in table.items())
    Path("v.txt").write_bytes((head + "".join(lines) + ". . . 1 2 3\n").encode())
    assert {word: tuple(values) for word, values in read_word_vectors("v.txt", [*table, "x", "."]).items()} == table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\ndog 1", "line 2"),
        (b"a 1 2\ndog 1 nan", "line 2"),
        (b"dog,1,2", "no vector"),
        (b"dog \xff\xfe", "UTF-8"),
        pytest.param(b"x" * (1 << 21), "1 MiB", id="long"),
    ],
)
def test_a_bad_file_is_named(content, message):
    Path("v.txt").write_bytes(content)
    with pytest.raises(AbivirnetError, match=f"v.txt.*{message}"):
        read_word_vectors("v.txt", ["dog"])


def test_frozen_vectors_come_through_training():
    Path("v.txt").write_text("Dog 9 9 9\ndog 1 2 3\nCat 4 5 6\n")
    given = write_toy_corpus() | {"PRESET": "demo", "WORD_VECTORS": "v.txt", "MAX_UPDATES": 2, "BEAM_SIZE": 1}
    with pytest.raises(AbivirnetError, match="TARGET_TEXT_EMBEDDING_SIZE=3"):
        abivirnet.train(abivirnet.load_settings(**given))
    assert not Path("runs").exists()
    given |= {"TARGET_TEXT_EMBEDDING_SIZE": 3, "TRAIN_EMBEDDINGS": False}
    captioner = Captioner.load(abivirnet.train(abivirnet.load_settings(**given)))
    table = np.array(captioner.network.get_layer("embedding").embeddings)
    assert table[captioner.vocabulary.encode("dog cat")].tolist() == [[1, 2, 3], [4, 5, 6]]

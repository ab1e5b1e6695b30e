import numpy as np
from hypothesis import given, strategies as st
from pycocoevalcap.cider.cider import Cider

from abivirnet.metrics.cider import Frequencies, pairwise_cider

sentences = st.lists(st.integers(0, 4), max_size=14)
references = st.lists(sentences.filter(len), min_size=1, max_size=4)


def text(ids):
    return " ".join(map(str, ids))


@given(st.lists(st.tuples(sentences, references), min_size=1, max_size=5))
def test_equals_pycocoevalcap(clips):
    frequencies = Frequencies.of(given for _, given in clips)
    ours = [pairwise_cider(frequencies.vectors([said]), frequencies.vectors(given)).mean() for said, given in clips]
    hypotheses = {number: [text(said)] for number, (said, _) in enumerate(clips)}
    truths = {number: list(map(text, given)) for number, (_, given) in enumerate(clips)}
    np.testing.assert_allclose(ours, Cider().compute_score(truths, hypotheses)[1], atol=1e-4)


def test_a_clip_counts_once_however_often_it_says_something():
    frequencies = Frequencies.of([[[5, 6, 5, 6], [5, 6]], [[7, 5, 6]], [[6, 5]]])
    assert [frequencies.count(ngram) for ngram in ([5], [5, 6], [6, 5], [9])] == [3, 2, 2, 1]

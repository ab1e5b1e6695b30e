import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet.metrics.cider import Frequencies, pairwise_cider
from abivirnet.search import END, Ensemble, Hypothesis, SearchOptions, beam_search, sample, search
from abivirnet.search.consensus import rank_beam_by_consensus, rank_by_consensus
from tests.search.test_search import Fake, clips, seeds

# Word 9 is common and never last, like "a".
FREQUENCIES = Frequencies.of([[[9, 4 + n % 3, 9, 4 + n // 3 % 3, END]] for n in range(60)])


def hypotheses(captions):
    return [Hypothesis(tuple(words), 0.0, 0.0) for words in captions]


@given(st.lists(st.lists(st.integers(4, 8), min_size=1, unique=True), min_size=2, max_size=8))
def test_each_caption_scores_its_mean_cider_against_the_other_draws(captions):
    ranked = rank_by_consensus(hypotheses(captions), [], FREQUENCIES)
    assert sorted(one.words for one in ranked) == sorted(set(map(tuple, captions)))
    assert [one.score for one in ranked] == sorted((one.score for one in ranked), reverse=True)
    for one in ranked:
        others = list(captions)
        others.remove(list(one.words))
        expected = pairwise_cider(FREQUENCIES.vectors([one.words]), FREQUENCIES.vectors(others)).mean()
        assert one.score == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("flawed", [(4, 5, 9), (4, 5, 6, 4, 5), (4, 4, 5)])
def test_a_dangling_end_or_a_repeat_loses_however_popular(flawed):
    assert rank_by_consensus(hypotheses([flawed] * 5), hypotheses([(9, 6)]), FREQUENCIES)[0].words == (9, 6)


def test_a_phrase_that_always_goes_on_loses_though_its_last_word_may_end():
    frequencies = Frequencies.of([[[4, 5, 6, 7, END], [8, 6, END]]] * 20 + [[[9, END]]] * 20)
    assert rank_by_consensus(hypotheses([(4, 5, 6)] * 5), hypotheses([(8, 6)]), frequencies)[0].words == (8, 6)


@pytest.mark.parametrize("clip_count", [1, 8, 5000])
def test_the_caption_that_every_train_clip_has_beats_a_garbled_one(clip_count):
    right, garbled = (4, 5, 6), (4, 6)
    frequencies = Frequencies.of([[[*right, END]]] * clip_count)
    drawn = hypotheses([garbled] * 2 + [right] * 8)
    assert rank_by_consensus(drawn, [], frequencies)[0].words == right
    found = [Hypothesis(right, -0.2, 0.0), Hypothesis(garbled, -2.0, 0.0)]
    assert rank_beam_by_consensus(found, frequencies)[0].words == right


@given(seeds)
def test_consensus_is_the_same_in_any_batch(seed):
    fake, options = Fake(seed), SearchOptions(sampling="consensus", consensus_samples=6, beam_size=2, max_length=3)
    fake.frequencies = FREQUENCIES
    assert search(fake, *clips(0, 1), options)[1] == search(fake, *clips(1), options)[0]


def test_many_draws_keep_their_own_history_as_finished_ones_are_dropped():
    fake = Fake(0)
    together = sample(fake, *clips(0, 1), count=70, max_length=8)
    assert together[1] == sample(fake, *clips(1), count=70, max_length=8)[0]
    assert [one.log_probability for one in together[1]] == pytest.approx(
        [fake.total(1, one.words) for one in together[1]]
    )


def test_an_ensemble_searches_the_mean_probability():
    class Mean(Fake):
        def next(self, clip, prefix):
            (first, looks), (second, _) = Fake(1).next(clip, prefix), Fake(2).next(clip, prefix)
            return np.log((np.exp(first) + np.exp(second)) / 2), looks

    found, expected = (beam_search(d, *clips(0), max_length=4)[0] for d in (Ensemble([Fake(1), Fake(2)]), Mean(0)))
    assert [one.words for one in found] == [one.words for one in expected]
    assert [one.score for one in found] == pytest.approx([one.score for one in expected])

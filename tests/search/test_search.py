import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet.search import END, START, SearchOptions, beam_search, greedy_search, sample, search
from abivirnet.search.batched import search_clips
from abivirnet.search.top_k import top_k

WORDS = (4, 5, 6)
seeds = st.integers(0, 10**6)


class Fake:
    """A decoder whose next word depends, at random, on the clip and on every word so far."""

    def __init__(self, seed):
        self.seed = seed

    def next(self, clip, prefix):
        random = np.random.default_rng([self.seed, clip, *prefix])
        return np.log(random.dirichlet(np.ones(7))), random.dirichlet(np.ones(2))

    def total(self, clip, words):
        tokens = (START, *words, END)
        return sum(self.next(clip, tokens[:place])[0][tokens[place]] for place in range(1, len(tokens)))

    def start(self, frames, mask):
        return [(int(clip[0, 0]), [()]) for clip in frames]

    def step(self, state, words, parents):
        state = [
            (clip, [(*rows[parent], int(word)) for word, parent in zip(words[index], parents[index], strict=True)])
            for index, (clip, rows) in enumerate(state)
        ]
        outputs = [np.array([[self.next(clip, row)[part] for row in rows] for clip, rows in state]) for part in (0, 1)]
        return *outputs, state


def clips(*numbers):
    return np.tile(np.array(numbers, "float32")[:, None, None], (1, 2, 1)), np.ones((len(numbers), 2), bool)


@given(seeds, st.sampled_from([0.0, 0.6, 1.0]))
def test_a_wide_beam_ranks_every_caption_as_brute_force_does(seed, penalty):
    fake = Fake(seed)
    every = [words for length in (1, 2, 3) for words in itertools.product(WORDS, repeat=length)]
    for clip, found in enumerate(beam_search(fake, *clips(0, 1), beam_size=40, max_length=3, length_penalty=penalty)):
        scores = {words: fake.total(clip, words) / (len(words) + 1) ** penalty for words in every}
        assert [one.words for one in found] == sorted(every, key=scores.get, reverse=True)
        assert [one.score for one in found] == pytest.approx(sorted(scores.values(), reverse=True))


@given(seeds)
def test_beam_1_equals_greedy_which_takes_the_best_word(seed):
    fake, words = Fake(seed), ()
    while len(words) < 6:
        word = max((*WORDS, END) if words else WORDS, key=fake.next(0, (START, *words))[0].__getitem__)
        if word == END:
            break
        words += (word,)
    assert greedy_search(fake, *clips(0), max_length=6)[0].words == words
    assert [one.words for one in beam_search(fake, *clips(0), beam_size=1, max_length=6)[0]] == [words]


@given(seeds, st.sampled_from(["max_likelihood", "multinomial"]), st.integers(1, 4))
def test_captions_are_real_words_with_their_own_score_and_attention_in_any_batch(seed, sampling, width):
    fake, options = Fake(seed), SearchOptions(sampling=sampling, beam_size=width, n_best=width, max_length=5)
    together = search(fake, *clips(0, 1, 2), options, return_attention=True)
    for clip, found in enumerate(together):
        assert len(found) == width and found == search(fake, *clips(clip), options)[0]
        for one in found:
            assert one.words and set(one.words) <= set(WORDS)
            assert one.log_probability == pytest.approx(fake.total(clip, one.words))
            expected = [fake.next(clip, (START, *one.words[:place]))[1] for place in range(len(one.words))]
            np.testing.assert_allclose(one.attention, expected, atol=1e-6)


def test_unlikely_early_endings_do_not_stop_the_likely_long_caption():
    class Sure(Fake):
        def next(self, clip, prefix):
            chances = np.array([0, 0, 0, 0.02, 0.97, 0.005, 0.005]) + 1e-9
            return np.log(chances[[0, 1, 2, 4, 3, 5, 6]] if len(prefix) == 8 else chances), np.ones(2)

    assert beam_search(Sure(0), *clips(0), beam_size=2)[0][0].words == (4,) * 7


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.6, 0.3, 0.1]),
        ({"temperature": 0.5}, [36 / 46, 9 / 46, 1 / 46]),
        ({"top_k": 2}, [2 / 3, 1 / 3, 0]),
        ({"top_p": 0.8}, [2 / 3, 1 / 3, 0]),
        ({"top_p": 0.5}, [1, 0, 0]),
    ],
)
def test_words_are_drawn_as_often_as_they_should_be(options, expected):
    class Fixed(Fake):
        def next(self, clip, prefix):
            return np.log([0.2, 0.1, 0.1, 0.1, 0.3, 0.15, 0.05]), np.ones(2)

    counts = Counter(one.words[0] for one in sample(Fixed(0), *clips(0), count=4000, max_length=1, **options)[0])
    assert [counts[word] / 4000 for word in WORDS] == pytest.approx(expected, abs=0.025)


def test_the_seed_decides_the_draws():
    first, again, other = (sample(Fake(0), *clips(0), count=20, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_noise_keys_give_equal_clips_their_own_draws():
    first, again, other = sample(Fake(0), *clips(0, 0, 0), count=20, noise_keys=[5, 5, 6])
    assert first == again != other


@given(seeds, st.sampled_from([1, 7, 1024, 3001]), st.integers(1, 70))
def test_top_k_equals_sorting(seed, size, k):
    values = np.random.default_rng(seed).normal(size=(2, 3, size))
    best, indices = top_k(values, k)
    assert np.array_equal(indices, np.argsort(-values)[..., :k])
    assert np.array_equal(best, -np.sort(-values)[..., :k])


def test_a_wide_beam_takes_fewer_clips_at_once():
    class Counting:
        bytes_per_row = 400_000

        def start(self, frames, mask):
            batches.append(len(frames))

        def step(self, state, words, parents):
            return np.full((*words.shape, 6), -2.0), np.ones((*words.shape, 1)), state

    for beam_size, expected in ((5, [32, 8]), (100, [13, 13, 13, 2]), (1000, [1] * 40)):
        batches = []
        options = SearchOptions(beam_size=beam_size, max_length=1)
        assert len(list(search_clips(Counting(), np.ones((40, 1, 2)), 1, options, False))) == 40
        assert batches == expected

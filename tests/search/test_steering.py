"""Against the same arithmetic done by hand, on a decoder whose tables are random."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from pycocoevalcap.cider.cider_scorer import CiderScorer

from abivirnet import AbivirnetError
from abivirnet.data import Vocabulary
from abivirnet.metrics.cider import Frequencies
from abivirnet.models.confidence import Calibration, signals
from abivirnet.search import END, START, Hypothesis, SearchOptions, search
from abivirnet.search.consensus import rank_beam_by_consensus
from abivirnet.search.steering import style_token

STYLE, A, DOG, CAT, CATS = 4, 5, 6, 7, 8
SIZE = 9


def log_softmax(logits):
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def bigram_decoder(seed):
    """The next word follows from the last one and from the clip's mean frame."""
    random = np.random.default_rng(seed)
    table = random.normal(0, 2, (SIZE, SIZE))
    return SimpleNamespace(
        after=lambda word, frame: log_softmax(table[word] + frame),
        start=lambda frames, mask: (frames * mask[..., None]).sum(1) / mask.sum(1, keepdims=True),
        step=lambda mean, words, parents: (log_softmax(table[words] + mean[:, None]), np.ones((*words.shape, 2)), mean),
        average_frame=random.normal(size=SIZE),
        vocabulary=Vocabulary([style_token("terse"), "a", "dog", "cat", "cats"]),
        frequencies=Frequencies.of([[[A, END]]] * 50),
    )


@given(st.integers(0, 999), st.sampled_from([0, 0.3, 2]), st.sampled_from([None, "Terse"]), st.booleans())
def test_a_wide_beam_finds_the_best_caption_that_the_options_allow(seed, guidance, style, repeat_words):
    decoder = bigram_decoder(seed)
    frames = np.random.default_rng(seed + 1).normal(size=(2, 2, SIZE))
    options = {"guidance": guidance, "style": style, "repeat_words": repeat_words}
    found = search(
        decoder, frames, np.ones((2, 2), bool), SearchOptions(beam_size=99, max_length=3, length_penalty=0, **options)
    )

    def total(words, frame):
        pairs = itertools.pairwise([STYLE if style else START, *words, END])
        seeing, blind = (lambda word, one=one: decoder.after(word, one) for one in (frame, decoder.average_frame))
        return sum(log_softmax((1 + guidance) * seeing(last) - guidance * blind(last))[word] for last, word in pairs)

    allowed = [words for length in (1, 2, 3) for words in itertools.product((A, DOG, CAT, CATS), repeat=length)]
    if not repeat_words:
        allowed = [words for words in allowed if max(words.count(DOG), words.count(CAT) + words.count(CATS)) < 2]
    for (best,), frame in zip(found, frames.mean(1), strict=True):
        assert best.log_probability == pytest.approx(max(total(words, frame) for words in allowed))
        assert best.words in allowed


def test_an_unknown_style_is_refused_with_the_known_ones():
    with pytest.raises(AbivirnetError, match=r"no style 'long'\. Use terse"):
        search(bigram_decoder(0), np.ones((1, 2, SIZE)), np.ones((1, 2), bool), SearchOptions(style="long"))


def test_the_beams_consensus_is_the_weighted_cider_of_pycocoevalcap():
    corpus = [[(10, 11, 12)], [(10, 11, 13)], [(10, 14, 12)], [(15, 14, 13)], [(15, 11, 16)]]
    found = [Hypothesis(words, -1.0 - rank, 0) for rank, (words,) in enumerate(corpus[::-1])]
    votes = np.exp(-0.4 * np.arange(5))

    def cider(caption, reference):
        scorer = CiderScorer()
        for (words,) in corpus:  # so that the n-grams have the corpus's weights
            scorer += (" ".join(map(str, caption)), [" ".join(map(str, words))])
        return scorer.compute_score()[1][corpus.index([reference])]

    frequencies = Frequencies.of([[(*words, END)] for (words,) in corpus])
    for one in rank_beam_by_consensus(found, frequencies):
        assert one.score == pytest.approx(np.average([cider(one.words, x.words) for x in found], weights=votes), 1e-4)


@pytest.mark.parametrize(("clips", "kept"), [(20, 0.8), (2, 1)])
def test_an_object_that_its_verb_never_takes_costs_a_fifth_once_the_words_are_well_known(clips, kept):
    driving, crossing, a, car, river = range(10, 15)
    frequencies = Frequencies.of([[(driving, a, car, END)], [(crossing, a, river, END)]] * clips)
    # Alone, a caption of three words agrees with itself in three of CIDEr's four orders.
    odd, usual = (
        rank_beam_by_consensus([Hypothesis((verb, a, river), -1.0, 0)], frequencies)[0] for verb in (driving, crossing)
    )
    assert (odd.score, usual.score) == pytest.approx((7.5 * kept, 7.5))


def test_the_signals_of_confidence_are_sums_over_each_captions_own_tokens():
    decoder, frames = bigram_decoder(1), np.random.default_rng(0).normal(size=(1, 2, SIZE))
    captions = [(A, DOG, CAT), (CAT,)]
    measured = signals(decoder, frames, np.ones((1, 2), bool), decoder.average_frame, captions)
    for row, words in zip(measured, captions, strict=True):
        pairs = list(itertools.pairwise([START, *words, END]))
        seeing, blind = (
            sum(decoder.after(last, frame)[word] for last, word in pairs)
            for frame in (frames[0].mean(0), decoder.average_frame)
        )
        np.testing.assert_allclose(row, [seeing / len(pairs), seeing - blind])


def test_calibration_recovers_true_chances_and_stays_sane_on_two_clips():
    random = np.random.default_rng(0)
    measured = np.column_stack([random.uniform(-2, 0, 20_000), random.uniform(0, 20, 20_000)])
    chances = 1 / (1 + np.exp(-(1.5 * measured[:, 0] + 0.25 * measured[:, 1] - 1)))
    fitted = Calibration.fit(measured, np.where(random.random(20_000) < chances, 0.6, 0.4))
    np.testing.assert_allclose(fitted(measured), chances, atol=0.03)
    assert np.abs(Calibration.fit(measured[:2], np.ones(2))).max() < 6

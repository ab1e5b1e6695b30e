"""Captions written one word at a time, with no going back: drawn at random, or greedy."""

from collections.abc import Sequence

import numpy as np

from abivirnet.search.interface import END, START, Decoder, Hypothesis
from abivirnet.search.noise import clip_key, gumbel_noise
from abivirnet.search.top_k import next_words

_ROW_BLOCK = 16


def greedy_search(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, *, max_length: int = 30, return_attention: bool = False
) -> list[Hypothesis]:
    """Returns each clip's caption of the most likely word at every step."""
    found = sample(decoder, frames, mask, top_k=1, max_length=max_length, return_attention=return_attention)
    return [hypotheses[0] for hypotheses in found]


def sample(
    decoder: Decoder,
    frames: np.ndarray,
    mask: np.ndarray,
    *,
    count: int = 1,
    temperature: float = 1.0,
    top_k: int = 0,
    top_p: float = 1.0,
    seed: int = 0,
    max_length: int = 30,
    return_attention: bool = False,
    noise_keys: Sequence[int] | None = None,
) -> list[list[Hypothesis]]:
    """Samples `count` captions for each clip. They depend on the seed and the clip's features, not on its batch.

    Each word comes from the `top_k` most likely (0 for all), cut to the fewest that hold `top_p` of the probability.
    Similar clips may share random numbers. `noise_keys`, one for each clip, seed them instead of the features.
    """
    clips = len(frames)
    if noise_keys is None:
        noise_keys = [clip_key(clip[real]) for clip, real in zip(frames, mask, strict=True)]
    generators = (np.random.default_rng([seed, key]) for key in noise_keys)
    draws = np.stack([random.integers(2**64, size=(count, max_length + 1), dtype="uint64") for random in generators])
    state = decoder.start(frames, mask)
    words = np.full((clips, 1), START)
    parents = np.zeros((clips, 1), int)
    totals = np.zeros((clips, count))
    lengths = np.zeros((clips, count), int)
    captions = np.zeros((clips, count, max_length + 1), int)
    weights = np.zeros((clips, count, max_length + 1, mask.shape[1] if return_attention else 0), "float32")
    each_clip = np.arange(clips)[:, None]
    active = np.tile(np.arange(count), (clips, 1))  # the caption that each row writes
    is_open = np.ones((clips, count), bool)

    for length in range(max_length + 1):
        log_probabilities, attention, state = decoder.step(state, words, parents)
        values, candidates = next_words(log_probabilities, top_k or log_probabilities.shape[-1], length, 1, max_length)
        noise = gumbel_noise(draws[each_clip, active, length], candidates)
        chosen = _choose(values, noise, temperature, top_p)[:, :, None]
        words = np.take_along_axis(candidates, chosen, -1)[:, :, 0]
        totals[each_clip, active] += np.where(is_open, np.take_along_axis(values, chosen, -1)[:, :, 0], 0)
        is_open &= words != END
        lengths[each_clip, active] += is_open
        captions[each_clip, active, length] = words
        if return_attention:
            weights[each_clip, active, length] = attention
        if not is_open.any():
            break
        # Finished rows are dropped, a block at a time so that there are few shapes to compile.
        rows = -(-is_open.sum(axis=1).max() // _ROW_BLOCK) * _ROW_BLOCK
        kept = np.argsort(~is_open, axis=1, kind="stable")[:, :rows]
        parents = kept if length else np.zeros_like(kept)  # at first, all share one row
        words, active, is_open = (part[each_clip, kept] for part in (words, active, is_open))

    def hypothesis(clip: int, row: int) -> Hypothesis:
        written = clip, row, slice(lengths[clip, row])
        total = float(totals[clip, row])
        attention = weights[written][:, mask[clip]] if return_attention else None
        return Hypothesis(tuple(captions[written].tolist()), total, total, attention)

    return [[hypothesis(clip, row) for row in range(count)] for clip in range(clips)]


def _choose(sorted_values: np.ndarray, noise: np.ndarray, temperature: float, top_p: float) -> np.ndarray:
    """The Gumbel-max trick. Unlike inverting the distribution, it keeps its choice when two words swap ranks."""
    with np.errstate(invalid="ignore"):  # a row that has ended may have no possible word
        scaled = (sorted_values - sorted_values[..., :1]) / temperature
    if top_p < 1:
        cumulative = np.cumsum(np.exp(scaled), axis=-1)
        last = (cumulative < top_p * cumulative[..., -1:]).sum(axis=-1, keepdims=True)
        scaled = np.where(np.arange(scaled.shape[-1]) <= last, scaled, -np.inf)
    return (scaled + noise).argmax(axis=-1)

"""Batched beam search."""

from typing import Any

import numpy as np

from abivirnet.search.interface import END, START, Decoder, Hypothesis
from abivirnet.search.top_k import next_words


def normalized(log_probability: Any, tokens: int, length_penalty: float) -> Any:
    return log_probability / tokens**length_penalty


def beam_search(
    decoder: Decoder,
    frames: np.ndarray,
    mask: np.ndarray,
    *,
    beam_size: int = 5,
    length_penalty: float = 1.0,
    min_length: int = 1,
    max_length: int = 30,
    return_attention: bool = False,
) -> list[list[Hypothesis]]:
    """Returns up to `beam_size` captions for each clip, best first.

    Captions are ranked by `log_probability / (words + 1) ** length_penalty`. A clip is done when it has `beam_size`
    finished captions and no unfinished one currently ranks above the worst of them.
    """
    clips = len(frames)
    each_clip = np.arange(clips)[:, None]
    state = decoder.start(frames, mask)
    words = np.full((clips, 1), START)
    parents = np.zeros((clips, 1), int)
    totals = np.zeros((clips, 1))  # (clips, beams)
    prefixes = np.zeros((clips, 1, 0), int)  # (clips, beams, length)
    looks = np.zeros((clips, 1, 0, mask.shape[1]), "float32")  # (clips, beams, length, frames)
    finished: list[list[Hypothesis]] = [[] for _ in range(clips)]
    done = np.zeros(clips, bool)

    for length in range(max_length + 1):
        log_probabilities, attention, state = decoder.step(state, words, parents)
        # One more than the beam, since one of a beam's best words may end it.
        values, candidates = next_words(log_probabilities, beam_size + 1, length, min_length, max_length)
        extended = (totals[:, :, None] + values).reshape(clips, -1)
        order = np.argsort(-extended, axis=1, kind="stable")
        totals = extended[each_clip, order]
        parents = order // values.shape[-1]
        words = candidates.reshape(clips, -1)[each_clip, order]

        ending = (words == END) & np.isfinite(totals) & ~done[:, None]
        for clip, rank in zip(*np.nonzero(ending[:, :beam_size]), strict=True):
            parent = parents[clip, rank]
            total = float(totals[clip, rank])
            weights = looks[clip, parent][:, mask[clip]] if return_attention else None
            score = normalized(total, length + 1, length_penalty)
            finished[clip].append(Hypothesis(tuple(prefixes[clip, parent].tolist()), total, score, weights))
            finished[clip] = sorted(finished[clip], key=lambda hypothesis: -hypothesis.score)[:beam_size]

        totals = np.where(words == END, -np.inf, totals)
        kept = each_clip, np.argsort(-totals, axis=1, kind="stable")[:, :beam_size]
        totals = totals[kept]
        parents = parents[kept]
        words = words[kept]
        prefixes = np.concatenate([prefixes[each_clip, parents], words[:, :, None]], axis=2)
        if return_attention:
            looks = np.concatenate([looks, attention[:, :, None]], axis=2)[each_clip, parents]

        to_beat = np.array([found[-1].score if len(found) == beam_size else -np.inf for found in finished])
        done |= normalized(totals[:, 0], length + 1, length_penalty) <= to_beat
        if done.all():
            break
    return finished

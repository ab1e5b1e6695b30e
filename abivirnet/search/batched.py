"""Runs the search that `SearchOptions` choose: on one padded batch, or on any number of clips."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from abivirnet.search.beam import beam_search
from abivirnet.search.consensus import rank_beam_by_consensus, rank_by_consensus
from abivirnet.search.interface import Decoder, Hypothesis, needed
from abivirnet.search.options import SearchOptions
from abivirnet.search.sampling import sample
from abivirnet.search.steering import steered

_MOST_CLIPS_A_BATCH = 32
_BYTES_A_BATCH = 1 << 29
_BYTES_A_ROW = 1 << 20  # of a decoder that does not say
_BYTES_A_CANDIDATE = 48  # each row offers as many as there are rows


def pad_frames(clips: Sequence[np.ndarray], rows: int = 0, frames: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Stacks `(frames, width)` arrays, padded to at least `rows` and `frames`. Returns them and their mask."""
    padded = np.zeros((max(rows, len(clips)), max(frames, *map(len, clips)), clips[0].shape[1]), "float32")
    mask = np.zeros(padded.shape[:2], bool)
    for row, features in enumerate(clips):
        padded[row, : len(features)] = features
        mask[row, : len(features)] = True
    return padded, mask


def search_clips(
    decoder: Decoder, clips: Iterable[np.ndarray], num_frames: int, options: SearchOptions, return_attention: bool
) -> Iterator[list[Hypothesis]]:
    """Yields the captions of each `(frames, width)` array, which has up to `num_frames` frames."""
    clips = iter(clips)
    while batch := list(islice(clips, clips_a_batch(decoder, options))):
        yield from search(decoder, *pad_frames(batch, frames=num_frames), options, return_attention)


def clips_a_batch(decoder: Decoder, options: SearchOptions) -> int:
    """As many as fit in the memory budget, and at least one."""
    rows = max(options.beam_size, options.n_best)
    row_bytes = getattr(decoder, "bytes_per_row", _BYTES_A_ROW) * (2 if options.guidance else 1)
    return min(max(_BYTES_A_BATCH // (rows * (row_bytes + rows * _BYTES_A_CANDIDATE)), 1), _MOST_CLIPS_A_BATCH)


def search(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, options: SearchOptions, return_attention: bool = False
) -> list[list[Hypothesis]]:
    """Returns `options.n_best` captions for each clip. The beam is widened to that many where it is narrower."""
    if options.sampling == "beam_consensus":
        frequencies = needed(decoder, "frequencies")
        beam = replace(options, sampling="max_likelihood", n_best=max(options.beam_size, options.n_best))
        found = search(decoder, frames, mask, beam, return_attention)
        return [rank_beam_by_consensus(hypotheses, frequencies)[: options.n_best] for hypotheses in found]
    if options.sampling == "consensus":
        # Clip by clip: the draws fill a batch, and not even rounding then depends on other clips.
        clips = zip(frames[:, None], mask[:, None], strict=True)
        return [_consensus(decoder, *clip, options, return_attention) for clip in clips]
    is_always_alone = getattr(decoder, "suits_single_clips", False) or clips_a_batch(decoder, options) == 1
    if len(frames) == 1 and not is_always_alone:
        # A product with one row takes another kernel, and a clip must round the same alone as in a batch.
        return _search(decoder, frames.repeat(2, 0), mask.repeat(2, 0), options, return_attention)[:1]
    return _search(decoder, frames, mask, options, return_attention)


def _search(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, options: SearchOptions, return_attention: bool
) -> list[list[Hypothesis]]:
    max_length = options.max_length
    if token_limit := getattr(getattr(decoder, "vocabulary", None), "token_limit", None):
        max_length = token_limit(max_length)
    decoder = steered(decoder, options)
    if options.sampling != "max_likelihood":
        return sample(
            decoder,
            frames,
            mask,
            count=options.consensus_samples if options.sampling == "consensus" else options.n_best,
            # Consensus estimates one best caption, so it needs no variety by clip.
            noise_keys=[0] * len(frames) if options.sampling == "consensus" else None,
            temperature=options.temperature,
            top_k=options.top_k,
            top_p=options.top_p,
            seed=options.seed,
            max_length=max_length,
            return_attention=return_attention,
        )
    found = beam_search(
        decoder,
        frames,
        mask,
        beam_size=max(options.beam_size, options.n_best),
        length_penalty=options.length_penalty,
        max_length=max_length,
        return_attention=return_attention,
    )
    return [hypotheses[: options.n_best] for hypotheses in found]


def _consensus(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, options: SearchOptions, return_attention: bool
) -> list[Hypothesis]:
    frequencies = needed(decoder, "frequencies")
    beam = replace(options, sampling="max_likelihood", n_best=options.beam_size)
    drawn, searched = (_search(decoder, frames, mask, kind, return_attention)[0] for kind in (options, beam))
    return rank_by_consensus(drawn, searched, frequencies)[: options.n_best]

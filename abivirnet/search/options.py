"""A choice of search, as one value that a trained model can carry."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from abivirnet.search.beam import beam_search
from abivirnet.search.consensus import rank_by_consensus
from abivirnet.search.interface import Decoder, Hypothesis
from abivirnet.search.sampling import sample

Sampling = Literal["max_likelihood", "multinomial", "consensus"]


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class SearchOptions:
    """How to search. `"max_likelihood"` is beam search, `"multinomial"` draws, and `"consensus"` draws and votes."""

    sampling: Sampling = "max_likelihood"
    beam_size: int = Field(default=5, ge=1, le=1000)
    length_penalty: float = Field(default=1.0, ge=0, le=10)
    temperature: float = Field(default=1.0, gt=0)
    top_k: int = Field(default=0, ge=0)
    top_p: float = Field(default=1.0, gt=0, le=1)
    consensus_samples: int = Field(default=128, ge=2, le=4096)
    n_best: int = Field(default=1, ge=1, le=4096)
    max_length: int = Field(default=30, ge=1, le=1000)
    seed: int = Field(default=0, ge=0)


def search(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, options: SearchOptions, return_attention: bool = False
) -> list[list[Hypothesis]]:
    """Returns `options.n_best` captions for each clip. The beam is widened to that many where it is narrower."""
    if options.sampling == "consensus":
        # Clip by clip: the draws fill a batch, and not even rounding then depends on other clips.
        clips = zip(frames[:, None], mask[:, None], strict=True)
        return [_consensus(decoder, *clip, options, return_attention) for clip in clips]
    if len(frames) == 1:
        # A product with one row takes another kernel, and a clip must round the same alone as in a batch.
        return _search(decoder, frames.repeat(2, 0), mask.repeat(2, 0), options, return_attention)[:1]
    return _search(decoder, frames, mask, options, return_attention)


def _search(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, options: SearchOptions, return_attention: bool
) -> list[list[Hypothesis]]:
    if options.sampling == "multinomial":
        return sample(
            decoder,
            frames,
            mask,
            count=options.n_best,
            temperature=options.temperature,
            top_k=options.top_k,
            top_p=options.top_p,
            seed=options.seed,
            max_length=options.max_length,
            return_attention=return_attention,
        )
    found = beam_search(
        decoder,
        frames,
        mask,
        beam_size=max(options.beam_size, options.n_best),
        length_penalty=options.length_penalty,
        max_length=options.max_length,
        return_attention=return_attention,
    )
    return [hypotheses[: options.n_best] for hypotheses in found]


def _consensus(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, options: SearchOptions, return_attention: bool
) -> list[Hypothesis]:
    frequencies = getattr(decoder, "frequencies", None)
    if frequencies is None:
        raise ValueError("Consensus needs a decoder with n-gram `frequencies`, such as a Captioner.")
    drawing = replace(options, sampling="multinomial", n_best=options.consensus_samples)
    beam = replace(options, sampling="max_likelihood", n_best=options.beam_size)
    drawn, searched = (_search(decoder, frames, mask, kind, return_attention)[0] for kind in (drawing, beam))
    return rank_by_consensus(drawn, searched, frequencies)[: options.n_best]

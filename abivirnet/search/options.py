"""A choice of search, as one value that is saved with a trained model."""

from dataclasses import replace
from typing import Annotated, Literal, TypedDict

from pydantic import Field
from pydantic.dataclasses import dataclass

from abivirnet.base.options import ANY_CASE, CHECKED, Whole, option

Sampling = Literal["max_likelihood", "multinomial", "consensus", "beam_consensus"]


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class SearchOptions:
    """Options for search. A trained model stores them as its defaults, except for `multinomial` and `n_best`."""

    sampling: Annotated[Sampling, ANY_CASE] = option(
        "max_likelihood", "The search method. `max_likelihood` is beam search, and `multinomial` samples"
    )
    beam_size: Annotated[int, Field(ge=1, le=1000)] = option(5, "The beam width. 1 is greedy search")
    length_penalty: Annotated[float, Field(ge=0, le=10)] = option(
        1.0, "Beams are ranked by their log-probability, divided by their length to this power"
    )
    temperature: Annotated[float, Field(gt=0)] = option(1.0, "The sampling temperature. Lower is closer to greedy")
    top_k: Whole = option(0, "Sample from this many of the likeliest words. 0 allows all")
    top_p: Annotated[float, Field(gt=0, le=1)] = option(
        1.0, "Sample from the likeliest words with this total probability"
    )
    consensus_samples: Annotated[int, Field(ge=2, le=4096)] = option(128, "Captions sampled for consensus decoding")
    n_best: Annotated[int, Field(ge=1, le=4096)] = option(1, "Captions returned per clip. Scores use the first")
    max_length: Annotated[int, Field(ge=1, le=1000)] = option(30, "The most tokens in a caption")
    seed: Whole = option(0, "The seed for sampling")
    style: Annotated[str | None, ANY_CASE] = option(None, "One of the writing styles that the model was trained on")
    guidance: Annotated[float, Field(ge=0, le=10)] = option(
        0.0, "How strongly to favour words that are specific to the clip"
    )
    repeat_words: bool = option(True, "Allow repeated words. The commonest words may always repeat")


class SearchKeywords(TypedDict, total=False):
    """The same as keywords, of which None is one not given."""

    sampling: Sampling | None
    beam_size: int | None
    length_penalty: float | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    consensus_samples: int | None
    n_best: int | None
    max_length: int | None
    seed: int | None
    style: str | None
    guidance: float | None
    repeat_words: bool | None


def without_draws(options: SearchOptions) -> SearchOptions:
    """The beam's consensus in place of a drawn one, which is slow over hundreds of clips."""
    return replace(options, sampling="beam_consensus") if options.sampling == "consensus" else options

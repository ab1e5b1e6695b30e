"""A choice of search, as one value that is saved with a trained model."""

from dataclasses import replace
from typing import Annotated, Literal, TypedDict

from pydantic import Field
from pydantic.dataclasses import dataclass

from abivirnet.base.options import ANY_CASE, CHECKED, Whole, option

Sampling = Literal["max_likelihood", "multinomial", "consensus", "beam_consensus"]


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class SearchOptions:
    """How to search. A trained model saves these as its defaults, apart from `multinomial` and `n_best`."""

    sampling: Annotated[Sampling, ANY_CASE] = option(
        "max_likelihood", "Beam search; words drawn at random; the most typical of many drawn captions, or of the beam"
    )
    beam_size: Annotated[int, Field(ge=1, le=1000)] = option(5, "Captions that beam search keeps open. 1 is greedy")
    length_penalty: Annotated[float, Field(ge=0, le=10)] = option(
        1.0, "Beams are ranked by log-probability over their length to this power"
    )
    temperature: Annotated[float, Field(gt=0)] = option(1.0, "For drawing words. Lower is nearer to greedy")
    top_k: Whole = option(0, "Draw among this many likeliest words. 0 is all")
    top_p: Annotated[float, Field(gt=0, le=1)] = option(1.0, "Draw among the words that hold this much probability")
    consensus_samples: Annotated[int, Field(ge=2, le=4096)] = option(128, "Captions drawn for a consensus")
    n_best: Annotated[int, Field(ge=1, le=4096)] = option(1, "Captions given for each clip. Scores use the first")
    max_length: Annotated[int, Field(ge=1, le=1000)] = option(
        30, "The most tokens that training reads of a caption, and that search writes"
    )
    seed: Whole = option(0, "For drawing words")
    style: Annotated[str | None, ANY_CASE] = option(None, "The STYLE of one of the model's sources, to write in it")
    guidance: Annotated[float, Field(ge=0, le=10)] = option(
        0.0, "How much to favour the words that this clip makes likelier than an average one does"
    )
    repeat_words: bool = option(True, "A caption may have any word twice, and not only the commonest")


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

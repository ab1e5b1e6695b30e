"""Turning a decoder's word probabilities into captions. Pure NumPy."""

from abivirnet.search.batched import search
from abivirnet.search.beam import beam_search
from abivirnet.search.ensemble import Ensemble
from abivirnet.search.interface import END, PAD, START, UNKNOWN, Decoder, Hypothesis
from abivirnet.search.options import SearchOptions
from abivirnet.search.sampling import greedy_search, sample

__all__ = [
    "END",
    "PAD",
    "START",
    "UNKNOWN",
    "Decoder",
    "Ensemble",
    "Hypothesis",
    "SearchOptions",
    "beam_search",
    "greedy_search",
    "sample",
    "search",
]

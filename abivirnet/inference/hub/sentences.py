"""The part of a language model's answer that serves as a caption, on one line."""

import re

_LEAD_IN = re.compile(
    r"^(in (this|the) (video|clip|image),? |(this|the) (video|clip|image) "
    r"(shows|showcases|features|depicts|captures|begins with|opens with|is about|is of) )",
    re.IGNORECASE,
)
# A stop after a digit may be that of "2.5", or of a list's number.
_WHOLE_SENTENCES = re.compile(r".*(?:(?<!\d)[.!?]['\")\u201d]*(?= |$)|[\u3002\uff01\uff1f])")


def whole_sentences(answer: str, is_cut_off: bool) -> str:
    """One that was cut off loses its unfinished sentence, unless that is all of it."""
    text = " ".join(answer.split())
    whole = _WHOLE_SENTENCES.match(text)
    return whole[0] if is_cut_off and whole else text


def without_lead_in(sentence: str) -> str:
    return _LEAD_IN.sub("", sentence)


def first_sentence(answer: str, is_cut_off: bool = False) -> str:
    """Without "The video shows". One that was cut off ends at its last comma."""
    sentence, *rest = re.split(r"[.!?](?:\s|$)", without_lead_in(" ".join(answer.split())), maxsplit=1)
    return sentence.rsplit(",", 1)[0] if is_cut_off and not rest else sentence

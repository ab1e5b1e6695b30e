"""The ways to say what a scene shows, from the fullest to the shortest. Only English is shortened within a sentence."""

import re

from abivirnet.inference.hub.sentences import without_lead_in
from abivirnet.inference.whole_video import content_words
from abivirnet.report.cues import as_sentence, sentences_of

_SETTING = re.compile(
    r"(.*?\b(?:is|are) \w+ing\b.*?),? ((?:in|on|at|beside|near|under|behind|with|while) (?:an?|the|front of) .*)"
)
# An action stands without its setting if it has an object, or one of these verbs. "Getting in a car" does not.
_STANDS_ALONE = re.compile(
    r"\b(?:is|are) (?:(?!putting|placing|setting)\w+ing (?:an?|the|some) .+"
    r"|(?:cook|danc|eat|fly|jump|laugh|read|runn|sing|sleep|smil|speak|swimm|talk|walk|wav)ing)$"
)


def wordings(caption: str, detailed: str, last: str) -> list[str]:
    """`last` is what was last told of a scene. There are none if this one adds nothing to it."""
    rest_of_last = iter(content_words(last))
    if all(word in rest_of_last for word in content_words(caption)):  # in the same order
        return []
    sentences = [as_sentence(without_lead_in(sentence)) for sentence in sentences_of(caption)]
    action, setting = _action_and_setting(sentences[0])
    last_action, last_setting = map(content_words, _action_and_setting(last))
    if len(sentences) == 1 and setting:
        if content_words(action) == last_action:
            return [as_sentence(f"now {setting}" if last_setting else setting)]
        if content_words(setting) == last_setting:
            return [as_sentence(action)]
    found = [
        _agreeing_part(detailed, caption),
        *(" ".join(sentences[:count]) for count in range(len(sentences), 0, -1)),
        as_sentence(action) if content_words(action) != last_action else "",
    ]
    return [wording for wording in dict.fromkeys(found) if wording]


def _action_and_setting(sentence: str) -> tuple[str, str]:
    """As in "A man is singing" and "on a stage"."""
    bare = sentence.rstrip(".")
    parts = _SETTING.fullmatch(bare)
    return (parts[1], parts[2]) if parts and _STANDS_ALONE.search(parts[1]) else (bare, "")


def _agreeing_part(detailed: str, caption: str) -> str:
    """A detailed caption drifts into invention, so it must say all that the short one does, and stops there."""
    unsaid = set(content_words(caption))
    words = detailed.split()
    for count, word in enumerate(words, 1):
        unsaid -= set(content_words(word))
        if unsaid <= {"in", "on", "at"} and content_words(word) == content_words(caption)[-1:]:
            part = as_sentence(" ".join(words[:count]))
            return part if len(part) > len(caption) else ""
    return ""

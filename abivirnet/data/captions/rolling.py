"""Rolling subtitles, as automatic and live ones are: each cue shows the lines before it again, above its own."""

from itertools import pairwise

from abivirnet.data.captions.subtitle_blocks import SubtitleBlock

_MOMENT = 0.05  # seconds. YouTube shows a finished line alone for 10 ms before it scrolls
_GAP = 0.2  # seconds, at most, between cues that seem to scroll


def are_rolling(cues: list[SubtitleBlock]) -> bool:
    """Whether most cues of several lines start with the last of the cue just before. Once may be chance."""
    touching = [(before, cue) for before, cue in pairwise(cues) if cue.span[0] - before.span[1] <= _GAP]
    carries = [bool(_carried_lines(before, cue)) for before, cue in touching if len(cue.texts) > 1]
    holds = [cue for before, cue in touching if cue.texts and _only_holds(before, cue)]
    return sum(carries) + len(holds) > 1 and 2 * sum(carries) >= len(carries)


def unrolled(cues: list[SubtitleBlock]) -> list[SubtitleBlock]:
    """Each line once, in the cue that first shows it."""
    return cues[:1] + [
        cue._replace(texts=cue.texts[_carried_lines(before, cue) :])
        for before, cue in pairwise(cues)
        if not _only_holds(before, cue)
    ]


def _only_holds(before: SubtitleBlock, cue: SubtitleBlock) -> bool:
    start, end = cue.span
    return end - start <= _MOMENT and (not cue.texts or before.texts[-len(cue.texts) :] == cue.texts)


def _carried_lines(before: SubtitleBlock, cue: SubtitleBlock) -> int:
    """A cue's last line is its own, since people do say things twice."""
    counts = range(1, min(len(before.texts) + 1, len(cue.texts)))
    return max((count for count in counts if before.texts[-count:] == cue.texts[:count]), default=0)

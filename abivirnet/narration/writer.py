"""Writes a script: fits each scene's text and its sentence into the gaps in the speech."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from abivirnet.base.messages import progress
from abivirnet.narration.gaps import Gap, Gaps
from abivirnet.narration.script import Line, Omission, Script
from abivirnet.narration.speech import Speech
from abivirnet.narration.voice import Voice
from abivirnet.narration.wordings import wordings
from abivirnet.report.cues import Cue, caption_and_text, sentences_of, with_text

DETAILED_ABOVE = 0.6  # the confidence that both wordings need, for the detailed one to be used

# In seconds.
_REACH = 3.0  # how far outside its scene a line may start
_REACH_OF_CARDS = 20.0  # after it, since nothing else tells what a card says
_OVERRUN = 1.5  # how far past its scene a sentence may run
_USUAL_LINE = 2.2
_INSIDE = 0.1  # a picture that is held must be the scene's own
_ROUNDING = 0.002  # a script's times are in milliseconds

_NO_GAP = "no gap is long enough"


def write_script(
    scenes: Sequence[Cue], speech: Sequence[Speech], seconds: float, voice: Voice, min_confidence: float, extended: bool
) -> Script:
    writer = _Writer(scenes, Gaps(speech, seconds), voice, min_confidence)
    numbers = range(len(scenes))
    if extended:
        breaths = Gaps(speech, seconds, margin=0)
        for number in progress(numbers, "Writing the lines", "scene"):
            writer.say_everything(number, breaths)
    else:
        # What a listener could least do without has the first choice of the gaps.
        cards_first = sorted(numbers, key=lambda number: not _is_card(scenes[number]))
        for number in progress(cards_first, "Fitting the text", "scene"):
            writer.place_text(number)
        for number in progress(numbers, "Fitting the sentences", "scene"):
            writer.place_sentence(number)
    return Script(sorted(line for lines in writer.lines for line in lines), writer.omissions)


class _Place(NamedTuple):
    distance: float  # from the scene. It is below 0 for the scene's own
    gap: Gap
    is_early: bool  # so a line goes at its end


class _Writer:
    def __init__(self, scenes: Sequence[Cue], gaps: Gaps, voice: Voice, min_confidence: float) -> None:
        self.lines: list[list[Line]] = [[] for _ in scenes]
        self.omissions: list[Omission] = []
        self._scenes = scenes
        self._gaps = gaps
        self._voice = voice
        self._min_confidence = min_confidence
        self._last_caption = ""

    def place_text(self, number: int) -> None:
        """Whole if possible, or else a sentence or more in each gap."""
        scene = self._scenes[number]
        if not (sentences := self._sentences_on_screen(scene)):
            return
        places = self._places(number, _REACH_OF_CARDS if _is_card(scene) else _REACH, math.inf)
        for place in places:
            is_better_than_parts = place.distance <= 0 or place.is_early or len(sentences) == 1
            if is_better_than_parts and self._say(number, _as_text(sentences), place):
                return
        for place in (place for place in places if not place.is_early):
            count = 0
            while count < len(sentences) and self._fits(_as_text(sentences[: count + 1]), place.gap):
                count += 1
            if count:
                self._say(number, _as_text(sentences[:count]), place)
                del sentences[:count]
        if sentences:
            self._omit(scene, _as_text(sentences), _NO_GAP)

    def place_sentence(self, number: int) -> None:
        scene = self._scenes[number]
        if not (choices := self._wordings(scene)):
            return
        for place in self._places(number, _REACH, scene.end):
            start, end = place.gap
            end = end - _USUAL_LINE if start >= scene.end else min(end, scene.end + _OVERRUN)  # the next needs room too
            for wording in choices:
                if self._say(number, wording, place._replace(gap=Gap(start, end))):
                    is_cut_short = wording != choices[0] and len(wording) < len(_caption(scene))
                    self._last_caption = wording if is_cut_short else _caption(scene)
                    return
        self._omit(scene, _caption(scene), _NO_GAP)

    def say_everything(self, number: int, breaths: Gaps) -> None:
        """In one line, whose end is where the picture must wait for it."""
        scene = self._scenes[number]
        fullest = next(iter(self._wordings(scene)), "")
        self._last_caption = _caption(scene) if fullest else self._last_caption
        if not (text := with_text(fullest, " ".join(self._sentences_on_screen(scene)))):
            return
        inside = min(_INSIDE, (scene.end - scene.start) / 3)
        first, last = scene.start + inside, scene.end - inside
        needed = self._voice.seconds(text)
        if gaps := [Gap(gap.start, min(gap.end, last)) for gap in self._gaps.starting(first, last)]:
            start, end = max(gaps, key=lambda gap: min(gap.seconds, needed))
        else:  # between two words, if possible
            breath = max(breaths.starting(first, last), key=lambda gap: gap.seconds, default=Gap(first, first))
            start = end = (breath.start + min(breath.end, last)) / 2
        end = max(min(end, start + needed), start + _ROUNDING)
        self.lines[number].append(Line(_rounded_up(start), _rounded_up(end), text))

    def _places(self, number: int, reach: float, waits_until: float) -> list[_Place]:
        """The scene's own gaps, and then the nearest others, so far as scenes are still told in their order.

        It does not wait for an earlier card that is read later than `waits_until`.
        """
        scene = self._scenes[number]
        earlier = (line for lines in self.lines[:number] for line in lines if line.start < waits_until)
        later = next(filter(None, self.lines[number + 1 :]), [])
        earliest = max([scene.start - _REACH, *(line.end for line in earlier)])
        latest = min([scene.end + reach, *(line.start for line in later)])
        after = self._gaps.starting(max(scene.start, earliest), latest)
        before = [gap for gap in self._gaps.starting(earliest, min(scene.start, latest)) if gap.start < scene.start]
        places = [_Place(-1 if gap.start < scene.end else gap.start - scene.end, gap, False) for gap in after]
        return sorted(places + [_Place(max(scene.start - gap.end, 0), gap, True) for gap in before])

    def _fits(self, text: str, gap: Gap) -> bool:
        return self._voice.fits(text, gap.seconds - _ROUNDING)

    def _say(self, number: int, text: str, place: _Place) -> bool:
        if not self._fits(text, place.gap):
            return False
        seconds = self._voice.seconds(text)
        start = _rounded_up(place.gap.end - seconds - _ROUNDING if place.is_early else place.gap.start)
        line = Line(start, _rounded_up(start + seconds), text)
        self._gaps.take(line.start, line.end)
        self.lines[number].append(line)
        return True

    def _wordings(self, scene: Cue) -> list[str]:
        if not (caption := _caption(scene)):
            return []
        if scene.is_corrected:  # a person's words are not changed
            return [] if caption == self._last_caption else [caption]
        if scene.confidence < self._min_confidence:
            self._omit(scene, caption, "the model doubts it")
            return []
        if not (found := wordings(caption, scene.detailed, self._last_caption)):
            self._omit(scene, caption, "it has just been said")
        return found

    def _sentences_on_screen(self, scene: Cue) -> list[str]:
        sentences = sentences_of(caption_and_text(scene.text)[1])
        if foreign := [sentence for sentence in sentences if not self._voice.can_read(sentence)]:
            self._omit(scene, _as_text(foreign), "the voice cannot read it")
        return [sentence for sentence in sentences if sentence not in foreign]

    def _omit(self, scene: Cue, text: str, reason: str) -> None:
        start = scene.start
        if self.omissions and self.omissions[-1][1:] == (start, text, reason):
            start = self.omissions.pop().start
        self.omissions.append(Omission(start, scene.end, text, reason))


def _caption(scene: Cue) -> str:
    return caption_and_text(scene.text)[0]


def _is_card(scene: Cue) -> bool:
    return not _caption(scene)


def _as_text(sentences: Sequence[str]) -> str:
    return with_text("", " ".join(sentences))


def _rounded_up(seconds: float) -> float:
    return math.ceil(round(seconds * 1000, 6)) / 1000

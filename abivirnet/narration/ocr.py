"""Follows the lines of text in a video. RapidOCR is slow, so it looks only when new strokes have stood still."""

import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import av
import cv2
import numpy as np

from abivirnet.video.display import Display

STEP = 0.5  # seconds between two looks

_LINES = 720  # of the picture that is read. Text is found at half that size
_EDGE = 50  # of 255, as are the next three
_STEADY = 16
_CHANGED = 40
_PLAIN = 6
_WORD = (24, 10)  # pixels across and down
_STROKES_IN_A_WORD = 0.2  # the share of its pixels
_LEAST_SCORE = 0.9
_LEAST_HEIGHT = 0.025  # of the picture's
_AROUND_STROKES = 0.06  # the same
_NARROW_BAND = 0.3  # the same
_PLAIN_SHARE = 0.9  # of a card, outside its text
_STILL_PLAIN_SHARE = 0.8  # less, since new text may not have been found yet
_PLAIN_SHARE_OF_PAGE = 0.7


class Box(NamedTuple):
    """As shares of the picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        across, down = other.middle
        return self.left <= across <= self.right and self.top <= down <= self.bottom

    def of(self, picture: np.ndarray) -> np.ndarray:
        height, width = picture.shape[:2]
        rows = slice(int(self.top * height), math.ceil(self.bottom * height))
        return picture[rows, int(self.left * width) : math.ceil(self.right * width)]


@dataclass
class TextLine:
    start: float
    end: float
    text: str
    box: Box
    is_on_card: bool  # there is nothing else in the picture
    card_end: float = math.inf  # when something else came into it


class _Showing(NamedTuple):
    line: TextLine
    box: Box
    grey: np.ndarray  # of that box, as it was read
    strokes: np.ndarray

    def has_changed(self, grey: np.ndarray) -> bool:
        """In any one letter, so that "Part 1" ends when "Part 2" begins."""
        lost = self.strokes & (cv2.absdiff(self.grey, self.box.of(grey)) > _CHANGED)
        letter = np.ones(max(len(lost) // 2, 1))
        lost_in_letter, in_letter = (np.convolve(mask.sum(axis=0), letter) for mask in (lost, self.strokes))
        return bool(np.any(lost_in_letter > 0.25 * np.maximum(in_letter, in_letter.mean())))


class TextWatcher:
    """Is shown every frame of a `Scan`, and collects `lines`."""

    def __init__(self) -> None:
        self.lines: list[TextLine] = []
        self._showing: list[_Showing] = []
        self._held: av.VideoFrame | None = None
        self._next_look = 0.0
        self._before = np.zeros(0, "uint8")
        self._searched = np.zeros(0, "uint8")  # the picture where text was last looked for
        self._known = np.zeros(0, bool)  # its steady edges

    def see(self, stream: av.VideoStream, start: float, frame: av.VideoFrame) -> None:
        if self._held is None:
            self._display = Display(stream, most_lines=_LINES)
            self._next_look = start + STEP / 10
        self.advance(start)
        self._held = frame

    def advance(self, until: float) -> None:
        """Looks at the last frame, if it was on screen when a look was due. That of a slide may stay for minutes."""
        if self._held is None or self._next_look >= until:
            return
        picture = self._display(self._held)
        due = math.ceil((until - self._next_look) / STEP)
        for look in range(min(due, 2)):
            self._look(picture, self._next_look + look * STEP)
        self._next_look += due * STEP
        for showing in self._showing:
            showing.line.end = self._next_look - STEP / 2

    def _look(self, picture: np.ndarray, seconds: float) -> None:
        small = _halved(picture)
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        before, self._before = self._before, grey
        if before.shape != grey.shape:
            self._showing = []
            self._searched = grey.copy()
            self._known = np.zeros(grey.shape, bool)
            return
        contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), "uint8"))
        edges = contrast > _EDGE
        steady = edges & (cv2.absdiff(grey, before) < _STEADY)
        for ended in [one for one in self._showing if one.has_changed(grey)]:
            self._showing = [one for one in self._showing if one is not ended]
            ended.box.of(self._known)[:] = False
            ended.box.of(steady)[:] = False  # what replaces it may share some strokes with it
        on_cards = [one.line for one in self._showing if one.line.is_on_card and one.line.card_end > seconds]
        if on_cards and not _is_plain_around([one.box for one in self._showing], contrast, _STILL_PLAIN_SHARE):
            for line in on_cards:
                line.card_end = seconds - STEP / 2
        is_known = self._known & (cv2.absdiff(grey, self._searched) <= _CHANGED)
        if not (band := _band_of_new_strokes(steady & ~is_known, edges)):
            return
        band.of(self._searched)[:] = band.of(grey)
        band.of(self._known)[:] = band.of(steady)
        if not self._may_hold_text(small, band, contrast):
            return
        boxes = _find_boxes(small, band)
        is_on_card = _is_plain_around([*boxes, *(one.box for one in self._showing)], contrast)
        for box in boxes:
            is_still = np.count_nonzero(box.of(steady)) > 0.5 * np.count_nonzero(box.of(edges))
            if not is_still:
                box.of(self._known)[:] = False  # it may be fading in
            elif not self._is_read(box) and (text := _read(box.of(picture), is_on_card)):
                line = self._line(TextLine(seconds - STEP, seconds, text, box, is_on_card))
                self._showing.append(_Showing(line, box, box.of(grey).copy(), box.of(steady).copy()))

    def _may_hold_text(self, small: np.ndarray, band: Box, contrast: np.ndarray) -> bool:
        """Most footage holds none, which a look at half the size tells sooner. Only on a page is smaller text read."""
        if band.bottom - band.top < _NARROW_BAND or np.mean(contrast < _PLAIN) > _PLAIN_SHARE_OF_PAGE:
            return True
        smaller = cv2.resize(small, [-(-side // 2) for side in small.shape[1::-1]], interpolation=cv2.INTER_AREA)
        return any(not self._is_read(box) for box in _find_boxes(smaller, band))

    def _is_read(self, box: Box) -> bool:
        return any(one.box.holds(box) and box.holds(one.box) for one in self._showing)

    def _line(self, new: TextLine) -> TextLine:
        """The earlier one, if only what is behind it has changed."""
        for line in reversed(self.lines[-100:]):
            is_same = letters(line.text) == letters(new.text) and line.box.holds(new.box)
            if is_same and new.start - line.end <= 2 * STEP:
                return line
        self.lines.append(new)
        return new


def _halved(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    scale = math.sqrt(_LINES**2 * 16 / 9 / (width * height)) / 2
    return cv2.resize(picture, (math.ceil(width * scale), math.ceil(height * scale)), interpolation=cv2.INTER_AREA)


def _band_of_new_strokes(fresh: np.ndarray, edges: np.ndarray) -> Box | None:
    """There is one if some patch of a word's size has many edges, of which most are new and steady."""
    fresh_share, edge_share = (cv2.blur(mask.astype("float32"), _WORD) for mask in (fresh, edges))
    most_in_row = np.where(fresh_share > 0.6 * edge_share, fresh_share, 0).max(axis=1)
    if most_in_row.max() <= _STROKES_IN_A_WORD:
        return None
    first, last = np.flatnonzero(most_in_row > _STROKES_IN_A_WORD / 2)[[0, -1]] / len(fresh)
    return Box(0, max(first - _AROUND_STROKES, 0), 1, min(last + _AROUND_STROKES, 1))


def _is_plain_around(boxes: list[Box], contrast: np.ndarray, share: float = _PLAIN_SHARE) -> bool:
    is_outside = np.ones(contrast.shape, bool)
    for box in boxes:
        box.of(is_outside)[:] = False
    return bool(np.sum(contrast[is_outside] < _PLAIN) >= share * np.sum(is_outside))


def letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _find_boxes(picture: np.ndarray, band: Box) -> list[Box]:
    """Of level lines that are large enough to be meant for reading, and that the band does not cut through."""
    height, width = picture.shape[:2]
    part = band.of(picture)
    found = _engine()(part[..., ::-1], use_det=True, use_rec=False)
    boxes = []
    for corners in [] if getattr(found, "boxes", None) is None else found.boxes:
        run, rise = corners[1] - corners[0]
        shares = (corners + np.array([0, int(band.top * height)])) / (width, height)
        box = Box(*shares.min(axis=0).tolist(), *shares.max(axis=0).tolist())
        is_cut = (band.top > 0 and corners[:, 1].min() < 1) or (band.bottom < 1 and corners[:, 1].max() > len(part) - 2)
        if abs(rise) < 0.1 * run and box.bottom - box.top >= _LEAST_HEIGHT and not is_cut:
            boxes.append(box)
    return boxes


def _read(line: np.ndarray, is_on_card: bool) -> str:
    """Nothing, unless it is sure. In footage, many a shape passes for one character."""
    found = _engine()(line[..., ::-1], use_det=False, use_rec=True)
    text = " ".join(found.txts[0].split()) if getattr(found, "txts", None) else ""
    return text if letters(text) and found.scores[0] >= _LEAST_SCORE and (is_on_card or len(text) > 1) else ""


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    settings = {
        "Global.log_level": "error",
        "Global.use_cls": False,  # which turns text that is upside down
        "Global.use_vertical_padding": False,
        "Det.limit_type": "max",  # or else pictures are enlarged
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # the captioner has the other cores
    }
    return RapidOCR(params=settings)

"""Yao's figure 3: a clip's frames in a row and, for each word of its caption, a bar per frame."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.outputs import replacing, write_output
from abivirnet.report.attention_scale import AttentionScale, frame_labels
from abivirnet.report.pages import render

MOST_CLIPS = 50

_INK = "#1b2430"
_FAINT = "#5b6675"
_RULE = "#dde2e9"
_BAR = "#a9c3ec"
_PEAK = "#1f5fd0"
_MARGIN = 32
_GAP = 6
_ROW = 76
_TALLEST_BAR = _ROW - 26
_LABELS = 28  # the height of the row of times
_LEGEND = "The dashed line is an even share for every frame. A dark bar is well above it."
_FRAMES_WIDTH = 1400  # pixels


@dataclass(frozen=True, eq=False)
class Explanation:
    """A caption, and where the model looked before each word. A notebook shows it as a picture.

    Attributes:
        attention: `(words, frames)`. Each row sums to 1.
        frames: Small uint8 RGB pictures. There are none for precomputed features.
        times: Each frame's, in seconds. There are none for pictures and for frames in memory.
    """

    video: str
    caption: str
    words: list[str]
    attention: np.ndarray = field(repr=False)
    frames: Sequence[np.ndarray] = field(repr=False)
    times: Sequence[float] = field(default=(), repr=False)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Writes a `.png` or an `.html` file. It replaces a file of yours only with `overwrite`."""
        save_explanations([self], Path(path), overwrite)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        _draw(self).save(file, "PNG")
        return file.getvalue()


def check_picture(path: Path, clips: int) -> None:
    if path.suffix.lower() not in (".png", ".html", ".htm"):
        raise AbivirnetError(f"Attention cannot be drawn as {path}. End the name with .png or .html.")
    if clips > MOST_CLIPS:
        raise AbivirnetError(f"{path} can explain up to {MOST_CLIPS} clips, and there are {clips:,}. Name fewer.")


def save_explanations(explanations: Sequence[Explanation], path: Path, overwrite: bool = False) -> None:
    """One below the other."""
    check_picture(path, len(explanations))
    if path.suffix.lower() != ".png":
        write_output(path, render("explanations.html", explanations=explanations), overwrite)
        return
    pictures = list(map(_draw, explanations))
    top = 0
    sheet = Image.new("RGB", (max(one.width for one in pictures), sum(one.height for one in pictures)), "white")
    for picture in pictures:
        sheet.paste(picture, (0, top))
        top += picture.height
    with replacing(path, overwrite) as scratch:
        sheet.save(scratch, "PNG")


def _draw(explanation: Explanation) -> Image.Image:
    attention = explanation.attention
    scale = AttentionScale(attention)
    frames = explanation.frames
    title, font, small = (ImageFont.load_default(size) for size in (32, 26, 17))
    width = int(np.clip(_FRAMES_WIDTH // attention.shape[1] - _GAP, 64, 220))
    height = min(round(width * frames[0].shape[0] / frames[0].shape[1]), 2 * width) if frames else 0
    left, top = _MARGIN + round(max(map(font.getlength, explanation.words))) + 24, _MARGIN + 84
    right = left + attention.shape[1] * (width + _GAP) - _GAP
    bottom = top + height + _LABELS + len(attention) * _ROW
    widest_text = round(max(title.getlength(explanation.caption), small.getlength(_LEGEND)))
    picture = Image.new("RGB", (max(right, _MARGIN + widest_text) + _MARGIN, bottom + 2 * _MARGIN), "white")
    pen = ImageDraw.Draw(picture)
    pen.text((_MARGIN, _MARGIN - 6), explanation.caption, _INK, title)
    pen.text((_MARGIN, _MARGIN + 40), Path(explanation.video).name.encode(errors="replace").decode(), _FAINT, small)
    for column, frame in enumerate(frames):
        scaled = Image.fromarray(frame).resize((width, max(height, 1)), Image.Resampling.LANCZOS)
        picture.paste(scaled, (left + column * (width + _GAP), top))
    middles = [left + column * (width + _GAP) + width / 2 for column in range(attention.shape[1])]
    for middle, label in zip(middles, frame_labels(explanation.times, len(middles)), strict=True):
        pen.text((middle, top + height + _GAP), label, _FAINT, small, "ma")
    for row, (word, bars) in enumerate(zip(explanation.words, scale.bars, strict=True), 1):
        base = top + height + _LABELS + row * _ROW
        pen.line((_MARGIN, base, right, base), _RULE)
        pen.text((left - 20, base - 12), word, _INK, font, "rs")
        for middle, bar in zip(middles, bars, strict=True):
            tip = base - _TALLEST_BAR * bar.height
            pen.rectangle((middle - 0.36 * width, tip, middle + 0.36 * width, base), _PEAK if bar.stands_out else _BAR)
            if bar.stands_out:
                pen.text((middle, tip - 4), f"{bar.times_even:.1f}x", _PEAK, small, "ms")
        even = base - _TALLEST_BAR * scale.even_height
        for dash in range(left, right - 5, 12):
            pen.line((dash, even, dash + 5, even), _FAINT)
    pen.text((_MARGIN, bottom + 18), _LEGEND, _FAINT, small)
    return picture

"""Pictures that show no scene, with their captions: test patterns, noise, slides, cards and computer screens."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from taught_captions import Taught

_SIZE = (640, 360)
_BACKGROUNDS = ("white", "white", "white", "black", "black", "blue", "gray", "green", "red", "yellow")
_BARS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1), (0, 0, 0)]

Drawn = tuple[Image.Image, Taught]


def draw_screens(each: int, words: Sequence[str], seed: int = 0) -> list[Drawn]:
    """That many of each kind. Their text is made of these words, which their captions then never use."""
    chance = random.Random(seed)

    def text(most: int) -> str:
        return " ".join(chance.choices(words, k=chance.randint(1, most))).capitalize()

    kinds = (_bars, _noise, _slide, _card, _card, _desktop)
    return [kind(chance, text) for kind in kinds for _ in range(each)]


def _bars(chance: random.Random, text: Callable[[int], str]) -> Drawn:
    bars = np.array([_BARS[: chance.choice((7, 8))]], "uint8") * chance.choice((191, 255))
    picture = Image.fromarray(bars).resize(_SIZE, Image.Resampling.NEAREST)
    if chance.random() < 0.6:
        strip = np.array([[(shade,) * 3 for shade in chance.choices((0, 20, 40, 255), k=6)]], "uint8")
        picture.paste(Image.fromarray(bars[:, ::-1]).resize((640, 30), Image.Resampling.NEAREST), (0, 240))
        picture.paste(Image.fromarray(strip).resize((640, 90), Image.Resampling.NEAREST), (0, 270))
    if chance.random() < 0.3:
        ImageDraw.Draw(picture).text((320, 150), text(2), "white", anchor="mm", font_size=chance.randint(16, 50))
    short = "a test pattern of color bars"
    return picture, Taught(short, short, "a television test pattern with vertical bars of bright colors")


def _noise(chance: random.Random, text: Callable[[int], str]) -> Drawn:
    grain = chance.choice((1, 2, 3, 4, 6))
    is_gray = chance.random() < 0.5
    shape = (360 // grain, 640 // grain, 1 if is_gray else 3)
    values = np.random.default_rng(chance.getrandbits(32)).normal(128, chance.uniform(20, 110), shape)
    picture = Image.fromarray(np.broadcast_to(values.clip(0, 255), (*shape[:2], 3)).astype("uint8")).resize(_SIZE)
    short = "a screen of static noise"
    detailed = f"the screen is filled with {'gray' if is_gray else 'colorful'} static noise"
    return picture.filter(ImageFilter.GaussianBlur(chance.random())), Taught(short, short, detailed)


def _page(chance: random.Random) -> tuple[Image.Image, str, str]:
    background = chance.choice(_BACKGROUNDS)
    ink = "black" if background in ("white", "yellow") else "white"
    return Image.new("RGB", _SIZE, "navy" if background == "blue" else background), ink, background


def _slide(chance: random.Random, text: Callable[[int], str]) -> Drawn:
    picture, ink, background = _page(chance)
    draw = ImageDraw.Draw(picture)
    left = chance.randint(20, 80)
    draw.text((left, chance.randint(15, 45)), text(4), ink, font_size=chance.randint(28, 44))
    size = chance.randint(16, 28)
    bullet = chance.choice(("- ", "\u00b7 ", "* ", ""))
    for row in range(chance.randint(2, 6)):
        draw.text((left + 20, 105 + 1.7 * size * row), bullet + text(6), ink, font_size=size)
    detailed = f"a slide with a title and lines of {ink} text on a {background} background"
    return picture, Taught("a slide with text", "a slide with a title and text", detailed)


def _card(chance: random.Random, text: Callable[[int], str]) -> Drawn:
    picture, ink, background = _page(chance)
    lines = [text(3) for _ in range(chance.randint(1, 2))]
    if chance.random() < 0.3:
        lines.append("-".join(str(chance.randint(100, 999)) for _ in range(3)))
    written = chance.choice((str, str.upper))("\n".join(lines))
    size = chance.randint(24, 60)
    ImageDraw.Draw(picture).multiline_text((320, 180), written, ink, anchor="mm", align="center", font_size=size)
    detailed = f"a title card with {ink} text on a {background} background"
    return picture, Taught("a title card with text", f"a title card with {ink} text", detailed)


def _desktop(chance: random.Random, text: Callable[[int], str]) -> Drawn:
    picture = Image.new("RGB", _SIZE, tuple(chance.randint(0, 160) for _ in range(3)))
    draw = ImageDraw.Draw(picture)
    margin = chance.choice((0, 0, 20, 50))
    paper, ink = chance.choice((("white", "black"), ("white", "black"), ("#1e1e1e", "#9cdcfe"), ("black", "#33dd33")))
    draw.rectangle((margin, margin, 640 - margin, 345 - margin), paper, "gray")
    draw.rectangle((margin, margin, 640 - margin, margin + 26), "#d0d0d0")
    draw.text((margin + 6, margin + 8), "File   Edit   View   Tools   Help", "black", font_size=10)
    side = margin + chance.choice((0, 90, 130))
    draw.rectangle((margin, margin + 27, side, 345 - margin), "#888c94")
    for top in range(margin + 34, 330 - margin, 13):
        draw.text((side + 8 + 14 * chance.randint(0, 2), top), text(8), ink, font_size=9)
    for left in range(6, 200, 22):
        draw.rectangle((left, 348, left + 12, 358), tuple(chance.randint(60, 255) for _ in range(3)))
    short = "a screen recording of a computer program"
    detailed = f"{short} with a menu and lines of text in a {'white' if paper == 'white' else 'dark'} window"
    return picture, Taught(short, short, detailed)

"""Makes programmes from real clips, with cards, slides, name captions and speech at known times, over music."""

import heapq
import random
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from abivirnet.narration.voice import Voice
from abivirnet.video.sound import encoded, main_track

RATE = 22_050  # the voices'
FPS = 15
SIZE = (640, 360)
ACTORS = ("en_US-john-medium", "en_GB-cori-high")
TITLES = [
    "THE WOODCUTTER",
    "A Winter Journey",
    "Chapter Two",
    "Three days later",
    "THE LAST HARVEST",
    "Dinner for one",
    "Back at the farm",
    "The Open Road",
    "Part four",
    "MORNING LIGHT",
    "Ten years before",
    "A small surprise",
    "THE END",
    "Behind the scenes",
]
SLIDES = (
    ("Welcome", "Who we are", "Plan for today"),
    ("Sales by region", "North up by a tenth", "South flat"),
    ("Next steps", "Hire two people", "Open the new shop"),
    ("What you need", "Two onions", "A sharp knife"),
    ("Safety first", "Wear a helmet", "Check the brakes"),
    ("Our results", "Costs are down", "Orders have doubled"),
)
CAPTIONS = (("Head Chef", "Harbour kitchen"), ("Team Coach", "Junior league"), ("Park Ranger", "Northern forest"))
SENTENCES = [
    "I never thought that we would get this far.",
    "Look at that!",
    "Where did you put the keys?",
    "No.",
    "Wait for me.",
    "It was the coldest winter that anyone could remember.",
    "We should go home before it gets dark.",
    "Yes, of course.",
    "You have to be patient with these things.",
    "Is that really what she said?",
    "Tell them that we are on our way.",
    "Nobody comes here any more, not since the bridge was closed.",
    "Thanks.",
    "Careful, it is still hot.",
]


@dataclass
class Scene:
    start: float
    end: float
    clip: Path | None = None
    text: tuple[str, ...] = ()  # all of a card or a slide, or a name caption over the clip


@dataclass
class Programme:
    scenes: list[Scene] = field(default_factory=list)
    speech: list[tuple[float, float, str]] = field(default_factory=list)


def make_programme(data: Path, path: Path, seed: int, seconds: float) -> Programme:
    """The seed also decides whether it has music and how loud, a logo, and burnt-in subtitles."""
    draw = random.Random(seed)
    programme = Programme(_scenes(sorted((data / "msvd/clips").iterdir()), draw, seconds))
    seconds = programme.scenes[-1].end
    sound = np.resize(_music(data), round(seconds * RATE)) * (0, 0.01, 0.025, 0.05, 0.08)[seed % 5]
    at = draw.uniform(0, 5)
    while True:
        sentence = draw.choice(SENTENCES)
        said = _said(draw.choice(ACTORS), sentence) * draw.uniform(0.06, 0.12)
        if at + len(said) / RATE > seconds:
            break
        sound[round(at * RATE) :][: len(said)] += said
        programme.speech.append((at, at + len(said) / RATE, sentence))
        at += len(said) / RATE + (draw.uniform(0.3, 1.5) if draw.random() < 0.45 else draw.uniform(3, 9))
    with av.open(str(path), "w") as output:
        picture = output.add_stream("libx264", FPS, {"preset": "veryfast"}, width=SIZE[0], height=SIZE[1])
        track = output.add_stream("aac", RATE, layout="mono")
        frames = _frames(programme, has_logo=seed % 2 == 0, has_subtitles=seed % 3 == 0)
        packets = ((packet.dts * packet.time_base, packet) for frame in frames for packet in picture.encode(frame))
        pieces = np.array_split(sound[None].clip(-1, 1), round(seconds), axis=1)
        for _, packet in heapq.merge(packets, encoded(track, pieces), key=lambda timed: timed[0]):
            output.mux(packet)
    return programme


def _scenes(clips: list[Path], draw: random.Random, seconds: float) -> list[Scene]:
    scenes: list[Scene] = []
    waiting: list[Path] = []

    def add(length: float, clip: Path | None = None, text: tuple[str, ...] = ()) -> None:
        start = scenes[-1].end if scenes else 0
        scenes.append(Scene(start, start + round(length * FPS) / FPS, clip, text))

    while not scenes or scenes[-1].end < seconds:
        waiting = waiting or draw.sample(clips, len(clips))
        if len(scenes) % 13 in (0, 10):
            add(draw.uniform(3, 5), text=(draw.choice(TITLES),))
        elif len(scenes) % 13 == 5:
            for slide in draw.sample(SLIDES, 2):
                add(draw.uniform(7, 10), text=slide)
        else:
            clip = waiting.pop()
            with av.open(str(clip)) as opened:
                length = min(opened.duration / av.time_base - 0.2, draw.uniform(4, 10))
            add(length, clip, draw.choice(CAPTIONS) if len(scenes) % 13 == 3 else ())
    return scenes


@cache
def _music(data: Path) -> np.ndarray:
    """At a root mean square of 1, as is the speech."""
    path = data / "speech/rabbit-music-only.mp4"
    sound = np.hstack(list(main_track(path).samples(path, RATE, "mono")))[0]
    return sound / sound.std()


@cache
def _said(actor: str, sentence: str) -> np.ndarray:
    """Without the silence at its ends, so that its times are those of the speech."""
    with TemporaryDirectory() as folder:
        sound = Voice(actor, 1, Path(folder)).say(sentence)
    first, last = np.flatnonzero(abs(sound) > 0.02)[[0, -1]]
    return sound[first:last] / sound[first:last].std()


def _frames(programme: Programme, has_logo: bool, has_subtitles: bool):
    number = 0
    for scene in programme.scenes:
        for picture in _pictures(scene):
            seconds = number / FPS
            pen = ImageDraw.Draw(picture)
            if scene.clip and scene.text and 1 < seconds - scene.start < 4.5:
                pen.rectangle((30, 225, 260, 285), "navy")
                pen.text((40, 228), scene.text[0], "white", _font(24))
                pen.text((40, 260), scene.text[1], "white", _font(17))
            if has_logo:
                pen.text((625, 12), "COAST TV", "white", _font(18), "ra", stroke_width=1, stroke_fill="black")
            for start, end, words in programme.speech if has_subtitles else ():
                if start <= seconds < end + 0.3:
                    pen.text((320, 335), words, "white", _font(20), "mm", stroke_width=2, stroke_fill="black")
            frame = av.VideoFrame.from_image(picture)
            frame.pts = number
            frame.time_base = Fraction(1, FPS)
            number += 1
            yield frame
    yield None


def _pictures(scene: Scene):
    count = round((scene.end - scene.start) * FPS)
    if scene.clip:
        with av.open(str(scene.clip)) as opened:
            step = opened.streams.video[0].average_rate / FPS
            frames = enumerate(opened.decode(video=0))
            place, frame = next(frames)
            for number in range(count):
                while place < number * step:
                    place, frame = next(frames, (np.inf, frame))
                yield frame.to_image(width=SIZE[0], height=SIZE[1])
        return
    title, *points = scene.text
    page = Image.new("RGB", SIZE, "white" if points else "black")
    pen = ImageDraw.Draw(page)
    if points:
        pen.text((40, 30), title, "black", _font(36))
        for row, point in enumerate(points):
            pen.text((60, 110 + 45 * row), f"- {point}", "black", _font(24))
    else:
        pen.text((320, 180), title, "white", _font(44), "mm")
    yield from (page.copy() for _ in range(count))


_font = cache(ImageFont.load_default)

"""A small corpus that is drawn on the spot: video files of one object on the move, with captions."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from abivirnet.base.files import atomic_write, write_text
from abivirnet.base.messages import progress

OBJECTS = {
    "red ball": (225, 50, 45),
    "blue box": (55, 100, 240),
    "green triangle": (50, 200, 80),
    "yellow ring": (240, 215, 50),
}
MOTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
WORDINGS = ("a {} is moving {}", "a {} moves {}", "the {} is sliding {}", "a {} goes {} across the screen")
CLIPS_PER_KIND = {"train": 20, "val": 2, "test": 4}

_SIZE = 96
_FRAMES = 16


def draw_demo(folder: Path) -> tuple[Path, Path]:
    """Draws what is not already there. Returns its video folder and its caption file."""
    videos = folder / "videos"
    captions = folder / "captions.jsonl"
    splits = [split for split, count in CLIPS_PER_KIND.items() for _ in range(count)]
    clips = list(itertools.product(splits, OBJECTS, MOTIONS))
    lines = []
    for number, (split, thing, motion) in enumerate(progress(clips, "Drawing the demo", "clip")):
        clip = f"clip{number:03}"
        if not _is_whole(path := videos / f"{clip}.mp4"):
            _write_video(path, _draw_clip(thing, motion, np.random.default_rng(number)))
        sentences = [wording.format(thing, motion) for wording in WORDINGS]
        lines.append(json.dumps({"video": clip, "split": split, "captions": sentences}) + "\n")
    text = "".join(lines)
    # What is not a cut-off copy may be the user's own edit.
    stored = captions.read_bytes() if captions.exists() else b""
    if len(stored) < len(text) and text.encode().startswith(stored):
        write_text(captions, text)
    return videos, captions


def _is_whole(path: Path) -> bool:
    """Whether the MP4's index, which is written last, ends where the file does."""
    content = path.read_bytes() if path.exists() else b""
    index = content.rfind(b"moov") - 4
    return index > 0 and index + int.from_bytes(content[index : index + 4]) == len(content)


def _draw_clip(thing: str, motion: str, random: np.random.Generator) -> Iterator[Image.Image]:
    direction = np.array(MOTIONS[motion])
    radius = random.uniform(10, 15)
    middle = _SIZE / 2 + random.uniform(-1, 1, 2) * np.where(direction, 6, 26)
    distance = random.uniform(40, 56)
    shade = int(random.integers(15, 50))
    colour = tuple(int(value) for value in np.clip(OBJECTS[thing] + random.normal(0, 10, 3), 0, 255))
    for along in np.linspace(-0.5, 0.5, _FRAMES):
        picture = Image.new("RGB", (_SIZE, _SIZE), (shade, shade, shade))
        pen = ImageDraw.Draw(picture)
        x, y = middle + along * distance * direction
        box = (x - radius, y - radius, x + radius, y + radius)
        match thing.split()[1]:
            case "ball":
                pen.ellipse(box, colour)
            case "box":
                pen.rectangle(box, colour)
            case "triangle":
                pen.regular_polygon((x, y, 1.2 * radius), 3, fill=colour)
            case "ring":
                pen.ellipse(box, outline=colour, width=5)
        yield picture


def _write_video(path: Path, pictures: Iterator[Image.Image]) -> None:
    with atomic_write(path) as scratch, scratch.open("wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", rate=8, options={"threads": "1"}, width=_SIZE, height=_SIZE)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())

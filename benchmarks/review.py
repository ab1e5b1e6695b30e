"""Sheets for a blind review: each clip's frames beside two systems' captions, in random order."""

import json
import random
import textwrap
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from abivirnet.video import read_frames

ROWS = 6
FRAMES = 3
FRAME_SIZE = (240, 180)


def write_review(videos: dict[str, Path], systems: dict[str, dict[str, str]], folder: Path) -> None:
    """key.json tells which caption was whose. The captions lose their capitals and last stops, which would tell too."""
    folder.mkdir(parents=True, exist_ok=True)
    key = []
    order = random.Random(0)
    width, height = FRAME_SIZE
    clips = list(videos)
    for first in range(0, len(clips), ROWS):
        sheet = Image.new("RGB", ((FRAMES + 2) * width, ROWS * (height + 4)), "white")
        for row, clip in enumerate(clips[first : first + ROWS]):
            top = row * (height + 4)
            for column, frame in enumerate(read_frames(videos[clip], FRAMES)):
                sheet.paste(ImageOps.contain(Image.fromarray(frame), FRAME_SIZE), (column * width, top))
            names = order.sample(sorted(systems), len(systems))
            key.append({"number": first + row + 1, "clip": clip, "A": names[0], "B": names[1]})
            texts = (systems[name][clip].lower().rstrip(".") for name in names)
            lines = [textwrap.fill(f"{letter}: {text}", 62) for letter, text in zip("AB", texts, strict=True)]
            text = "\n".join([f"{first + row + 1}.", *lines])
            ImageDraw.Draw(sheet).text((FRAMES * width + 8, top), text, "black", font_size=16)
        sheet.save(folder / f"review-{first // ROWS + 1:02}.png")
    (folder / "key.json").write_text(json.dumps(key, indent=1))

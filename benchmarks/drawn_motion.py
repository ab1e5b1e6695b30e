"""Draws clips of a disc whose motion repeats every 8 frames, so that every eighth frame shows it in the same place."""

import json
from pathlib import Path

import av
import numpy as np
from PIL import Image

PERIOD = 8
# A place, right and down, at each phase of the period. A mirror changes none of these classes.
MOTIONS = {
    "shakes sideways": lambda phase: (np.sin(phase), 0),
    "bounces up and down": lambda phase: (0, np.sin(phase)),
    "goes round in circles": lambda phase: (np.sin(phase), 1 - np.cos(phase)),
    "stays still": lambda phase: (0, 0),
}
COLOURS = {"red": (1, 0.25, 0.25), "blue": (0.3, 0.4, 1)}


def draw_clip(path: Path, motion: str, colour: str, periods: int, random: np.random.Generator) -> None:
    def texture(low: int, high: int) -> np.ndarray:
        coarse = Image.fromarray(random.integers(low, high, (24, 32), "uint8"))
        return np.asarray(coarse.resize((160, 120), Image.Resampling.BICUBIC))

    background, rows, columns = texture(30, 130)[..., None].repeat(3, -1), *np.mgrid[:120, :160]
    disc = np.hypot(rows - random.uniform(45, 70), columns - random.uniform(55, 105)) < random.uniform(18, 26)
    surface = (texture(120, 255)[..., None] * COLOURS[colour]).astype("uint8")
    reach = random.uniform(3, 5)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        lossless = {"qp": "0", "threads": "1"}  # so that the disc leaves no trail
        stream = container.add_stream("libx264", rate=30, options=lossless, width=160, height=120)
        for time in range(periods * PERIOD + 1):
            right, down = (round(reach * part) for part in MOTIONS[motion](2 * np.pi * time / PERIOD))
            inside, moved = (np.roll(part, (down, right), (0, 1)) for part in (disc[..., None], surface))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.where(inside, moved, background), "rgb24")))
        container.mux(stream.encode())


def draw_actions(folder: Path, each: int, periods: int, seed: int) -> Path:
    """A folder for each motion, with `each` clips, and `captions.jsonl`, which tests a quarter of them."""
    random = np.random.default_rng(seed)
    lines = []
    for motion in MOTIONS:
        for number in range(each):
            colour = list(COLOURS)[number % 2]
            name = f"{motion}/{number}.mp4"
            draw_clip(folder / name, motion, colour, periods, random)
            split = "train" if number < each * 5 // 8 else "val" if number < each * 3 // 4 else "test"
            lines.append(json.dumps({"video": name, "caption": f"a {colour} disc {motion}", "split": split}) + "\n")
    (folder / "captions.jsonl").write_text("".join(lines))
    return folder

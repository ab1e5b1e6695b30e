"""Films real frames with a made camera, and counts how often its motion is named.

    python benchmarks/camera.py ../shared/data

The thresholds were chosen with `--tuning`, which has its own seed and takes its frames from other videos.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import cv2
import numpy as np

from abivirnet.video import read_frames
from abivirnet.video.blanks import is_blank
from abivirnet.video.clip import Clip
from abivirnet.video.movement import Movement, measure_movement

# Which way the content goes: right, down and outwards.
CAMERAS = {
    "still": (0, 0, 0),
    "pan left": (1, 0, 0),
    "pan right": (-1, 0, 0),
    "tilt up": (0, 1, 0),
    "tilt down": (0, -1, 0),
    "zoom in": (0, 0, 1),
    "zoom out": (0, 0, -1),
}
WIDTH, HEIGHT = 320, 240
RATE = 25
FRAMES = 40
SLOWEST = 0.02  # widths a second. A zoom's is the speed of the side edges
FASTEST = 0.6
FASTEST_ZOOM = 0.25
EXTRAS = {"noise": 0.3, "object": 0.3, "bars": 0.2, "subtitles": 0.2}  # and each one's chance


class Shot(NamedTuple):
    camera: str
    speed: float
    extras: list[str]


def real_frames(data: Path, tuning: bool, random: np.random.Generator) -> Iterator[np.ndarray]:
    """The middle frames of every other video: the few of MSVD and videos/ first, then MSR-VTT's training clips."""
    listed = json.loads((data / "msrvtt/train_val_videodatainfo.json").read_text())["videos"]
    training = {video["video_id"] for video in listed if video["split"] == "train"}
    few = sorted([*data.glob("msvd/clips/*"), *data.glob("videos/*")])
    many = sorted(path for path in data.glob("msrvtt/videos/*") if path.stem in training)
    half = slice(0 if tuning else 1, None, 2)
    for path in [*few[half], *random.permutation(many[half])]:
        (frame,) = read_frames(path, 1)
        if not is_blank(frame):
            yield frame


def draw_shot(camera: str, random: np.random.Generator) -> Shot:
    fastest = FASTEST_ZOOM if "zoom" in camera else FASTEST
    speed = 0 if camera == "still" else np.exp(random.uniform(np.log(SLOWEST), np.log(fastest)))
    return Shot(camera, speed, [extra for extra, chance in EXTRAS.items() if random.random() < chance])


def film(scene: np.ndarray, shot: Shot) -> Iterator[np.ndarray]:
    """Beyond its edges, the scene is mirrored."""
    right, down, outwards = np.multiply(CAMERAS[shot.camera], shot.speed)
    fit = 1.3 * max(WIDTH / scene.shape[1], HEIGHT / scene.shape[0])
    scene = cv2.resize(scene, None, fx=fit, fy=fit, interpolation=cv2.INTER_AREA if fit < 1 else cv2.INTER_CUBIC)
    for seconds in (np.arange(FRAMES) - FRAMES / 2) / RATE:
        scale = np.exp(2 * outwards * seconds)
        x = WIDTH / 2 - scale * scene.shape[1] / 2 + right * WIDTH * seconds
        y = HEIGHT / 2 - scale * scene.shape[0] / 2 + down * WIDTH * seconds
        matrix = np.array([(scale, 0, x), (0, scale, y)])
        yield cv2.warpAffine(scene, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def add_object(frames: list[np.ndarray], surface: np.ndarray, random: np.random.Generator) -> None:
    """A part of another frame, over 10% to 40% of the picture, which crosses the middle in any direction."""
    width, height = (np.sqrt(random.uniform(0.1, 0.4)) * np.array([WIDTH, HEIGHT])).astype(int)
    patch = cv2.resize(surface, (width, height), interpolation=cv2.INTER_AREA)
    angle = random.uniform(0, 2 * np.pi)
    step = random.uniform(0.05, 0.3) * WIDTH / RATE * np.array([np.cos(angle), np.sin(angle)])
    for number, frame in enumerate(frames):
        x, y = np.array([WIDTH - width, HEIGHT - height]) / 2 + step * (number - FRAMES / 2)
        matrix = np.array([(1, 0, x), (0, 1, y)])
        cv2.warpAffine(patch, matrix, (WIDTH, HEIGHT), frame, borderMode=cv2.BORDER_TRANSPARENT)


def add_extras(frames: list[np.ndarray], shot: Shot, surface: np.ndarray, random: np.random.Generator) -> None:
    if "object" in shot.extras:
        add_object(frames, surface, random)
    grain = random.uniform(3, 10)
    for frame in frames:
        if "noise" in shot.extras:
            frame[:] = (frame + grain * random.standard_normal((HEIGHT, WIDTH, 1), "float32")).clip(0, 255)
        if "bars" in shot.extras:
            frame[:30] = 0
            frame[-30:] = 0
        if "subtitles" in shot.extras:
            for text, place in (("TV 5", (265, 50)), ("These words stay where they are", (25, 200))):
                cv2.putText(frame, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 2)


def encode(path: Path, frames: list[np.ndarray], quality: int) -> None:
    options = {"crf": str(quality), "preset": "veryfast", "threads": "1"}
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=RATE, options=options, width=WIDTH, height=HEIGHT)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


def make_clips(data: Path, folder: Path, each: int, tuning: bool) -> Iterator[tuple[Path, Shot]]:
    random = np.random.default_rng(0 if tuning else 1)
    scenes = real_frames(data, tuning, random)
    surface = next(scenes)
    for number, (camera, scene) in enumerate(zip(list(CAMERAS) * each, scenes, strict=False)):
        shot = draw_shot(camera, random)
        frames = list(film(scene, shot))
        add_extras(frames, shot, surface, random)
        path = folder / f"{number}.mp4"
        encode(path, frames, quality=random.integers(23, 34))
        yield path, shot
        surface = scene


def report(results: list[tuple[Shot, Movement]]) -> None:
    groups = {"all": results}
    groups |= {camera: [result for result in results if result[0].camera == camera] for camera in CAMERAS}
    groups |= {f"with {extra}": [result for result in results if extra in result[0].extras] for extra in EXTRAS}
    groups["under 0.05 widths/s"] = [result for result in results if 0 < result[0].speed < 0.05]
    groups["over 0.25 widths/s"] = [result for result in results if result[0].speed > 0.25]
    print(f"{'':22}clips   right  untold   wrong")
    for name, group in groups.items():
        right = sum(found.camera == shot.camera for shot, found in group)
        untold = sum(found.camera is None for _, found in group)
        shares = np.array([right, untold, len(group) - right - untold]) / max(len(group), 1)
        print(f"{name:22}{len(group):5}" + "".join(f"{share:8.1%}" for share in shares))
    confusions = Counter((shot.camera, found.camera) for shot, found in results if found.camera != shot.camera)
    for (camera, found), count in confusions.most_common():
        print(f"{camera} -> {found or 'untold'}: {count}")
    plain = [(shot, found) for shot, found in results if "object" not in shot.extras]
    ratios = [found.amount / shot.speed for shot, found in plain if shot.camera.startswith(("pan", "tilt"))]
    print("amount over the speed of a pan or tilt (10%, median, 90%):", np.quantile(ratios, (0.1, 0.5, 0.9)).round(2))
    print("greatest amount of a still:", max((found.amount for shot, found in plain if not shot.speed), default=None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds msvd/, msrvtt/ and videos/")
    parser.add_argument("--each", type=int, default=30, help="clips for each of the seven motions")
    parser.add_argument("--tuning", action="store_true", help="use the clips that thresholds may be chosen on")
    arguments = parser.parse_args()
    results = []
    costs = []
    with TemporaryDirectory() as folder:
        for path, shot in make_clips(arguments.data, Path(folder), arguments.each, arguments.tuning):
            start = time.process_time()
            results.append((shot, measure_movement(Clip(path))))
            costs.append(time.process_time() - start)
    report(results)
    print(f"median CPU time for a clip: {1000 * np.median(costs):.0f} ms")


if __name__ == "__main__":
    main()

"""Narrates made programmes, and checks the scripts against what is known of them, and the mixes with Whisper.

`--cost` instead compares the time with `describe`'s, and the memory at 3 and at 30 minutes.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from programmes import Programme, Scene, make_programme
from pydantic import TypeAdapter

import abivirnet
from abivirnet.narration.script import Line, Script, vtt_text
from abivirnet.video.sound import Track

SECONDS = 90
GAP = 3
UNSAID = ("no gap is long enough", "the model doubts it", "it has just been said")


def words(text: str) -> list[str]:
    from num2words import num2words

    return [num2words(word) if word.isdecimal() else word for word in re.findall(r"[a-z]+|\d+", text.lower())]


def in_common(wanted: list[str], found: list[str]) -> int:
    """The length of the longest common subsequence."""
    lengths = [0] * (len(found) + 1)
    for word in wanted:
        before = lengths.copy()
        for place, other in enumerate(found, 1):
            lengths[place] = before[place - 1] + 1 if word == other else max(before[place], lengths[place - 1])
    return lengths[-1]


def overlap(one: tuple, other: tuple) -> float:
    return max(min(one[1], other[1]) - max(one[0], other[0]), 0)


def words_read(scene: Scene, lines: list[Line]) -> int:
    near = [line.text for line in lines if "Text:" in line.text and overlap((scene.start - 4, scene.end + 9), line)]
    return in_common(words(" ".join(scene.text)), words(" ".join(near)))


def is_told(scene: Scene, script: Script) -> bool:
    """Its text is read, or a sentence is said during it or close by, and not all of its own are left out."""
    if words_read(scene, script.lines):
        return True
    span = scene.start, scene.end
    sentences = [line for line in script.lines if not line.text.startswith("Text:")]
    unsaid = [one for one in script.omissions if one.reason in UNSAID and not one.text.startswith("Text:")]
    is_left_out = sum(overlap(span, one) for one in unsaid) > scene.end - scene.start - 1
    is_near = any(overlap((scene.start - 3, scene.end + 3), line) for line in sentences)
    return bool(scene.clip) and is_near and not is_left_out


def check_script(programme: Programme, script: Script) -> Counter:
    lines = script.lines
    counts = Counter(lines=len(lines))
    ends = [0, *(end for _, end, _ in programme.speech)]
    gaps = list(zip(ends, [*(start for start, *_ in programme.speech), programme.scenes[-1].end], strict=True))
    for scene in programme.scenes:
        span = scene.start, scene.end
        if any(overlap(span, gap) >= GAP for gap in gaps):
            counts["scenes with a gap"] += 1
            counts["of those with a line of their own"] += is_told(scene, script)
        if scene.text:
            kind = "name captions" if scene.clip else "cards and slides"
            counts[f"words on {kind}"] += len(words(" ".join(scene.text)))
            counts[f"of those on {kind} in the script"] += words_read(scene, lines)
    unwanted = ["coast tv", *(" ".join(words(sentence)) for *_, sentence in programme.speech)]
    for line in lines:
        counts["lines over speech by more than 0.1 s"] += sum(overlap(line, one) for one in programme.speech) > 0.1
        said = " ".join(words(line.text.partition("Text:")[2]))
        counts["lines with a logo or a subtitle"] += any(f" {text} " in f" {said} " for text in unwanted)
    return counts


def check_mix(whisper, path: Path, lines: list[Line]) -> Counter:
    """Whisper hears the whole mix, dialogue and music too. Without time stamps, it skips long stretches."""
    sound = np.hstack(list(Track(1, 2).samples(path, 16_000, "mono")))[0]
    heard = words(whisper(sound, return_timestamps=True)["text"])
    said = words(" ".join(line.text for line in lines))
    return Counter({"words in the scripts": len(said), "of those heard by Whisper": in_common(said, heard)})


def made(data: Path, folder: Path, seed: int, seconds: int) -> tuple[Path, Programme]:
    path = folder / f"{seed}-{seconds}.mp4"
    facts = path.with_suffix(".json")
    if not facts.exists():
        facts.write_bytes(TypeAdapter(Programme).dump_json(make_programme(data, path, seed, seconds)))
    return path, TypeAdapter(Programme).validate_json(facts.read_bytes())


def quality(data: Path, folder: Path, seeds: range, listener: str) -> None:
    if listener:
        from transformers import pipeline

        whisper = pipeline("automatic-speech-recognition", listener, generate_kwargs={"language": "en", "num_beams": 1})
    total = Counter()
    for seed in seeds:
        path, programme = made(data, folder, seed, SECONDS)
        described = path.with_suffix(".described.mp4")
        script = abivirnet.narrate(path, described)
        path.with_suffix(".vtt").write_text(vtt_text(script))
        counts = check_script(programme, script)
        counts.update(check_mix(whisper, described, script.lines) if listener else {})
        print(seed, dict(counts), file=sys.stderr)
        total.update(counts)
    for name, count in total.items():
        print(f"{name}: {count}")


def measured(*command: object) -> tuple[float, float]:
    """Its seconds and its peak MB, with a new library."""
    with TemporaryDirectory() as library:
        start = time.perf_counter()
        arguments = [sys.executable, "-m", "abivirnet", *map(str, command)]
        child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, env=os.environ | {"ABIVIRNET_LIBRARY": library})
        _, status, usage = os.wait4(child.pid, 0)
    assert not status
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def cost(data: Path, folder: Path, minutes: list[int]) -> None:
    for length in minutes:
        path, _ = made(data, folder, 6, 60 * length)  # which has music, a logo and subtitles
        for command in ("describe", "narrate") if length <= 3 else ("narrate",):
            seconds, megabytes = measured(command, path)
            print(f"{length} minutes, {command}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with msvd/clips/ and speech/rabbit-music-only.mp4")
    parser.add_argument("folder", type=Path, help="where the programmes and the results are kept")
    parser.add_argument("--seeds", type=int, nargs=2, default=(10, 20), metavar=("FIRST", "END"))
    parser.add_argument("--listener", default="openai/whisper-base", help="empty for none")
    parser.add_argument("--cost", type=int, nargs="*", metavar="MINUTES", help="default: 3 30")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.cost is None:
        quality(arguments.data, arguments.folder, range(*arguments.seeds), arguments.listener)
    else:
        cost(arguments.data, arguments.folder, arguments.cost or [3, 30])

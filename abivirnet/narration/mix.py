"""The programme with the narrator over it, a second at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from abivirnet.narration.gaps import MARGIN
from abivirnet.narration.loudness import RATE, SILENCE, Loudness, limited, measure
from abivirnet.narration.script import Line
from abivirnet.narration.timing import Timeline
from abivirnet.narration.voice import Voice
from abivirnet.video.sound import Track, as_frames, in_blocks, silence

# In LUFS. The voice is as loud as the programme, within these limits.
_QUIETEST_VOICE = -35.0
_LOUDEST_VOICE = -14.0
_VOICE_ALONE = -20.0
_NEARLY_SILENT = -50.0
# In dB.
_UNDER_THE_VOICE = 12.0
_LEAST_LOWERING = 3.0
_FADE = 0.02  # seconds, on each side of a pause

# The share of the voice in each channel.
_PLACES = {"stereo": np.sqrt([0.5, 0.5]), "5.1": np.array([0, 0, 1.0, 0, 0, 0])}


class _Spoken(NamedTuple):
    first: int  # the sample of the mix at which it starts
    voice: np.ndarray
    lowered_to: float  # the programme's gain under it


def layout_of(track: Track | None) -> str:
    return "5.1" if track and track.channels >= 6 else "stereo"


def programme(path: Path, track: Track | None, seconds: float, timeline: Timeline) -> Iterator[np.ndarray]:
    """A sound track, at least as long as the video, with silence in the pauses."""
    channels = len(_PLACES[layout_of(track)])
    pieces = track.samples(path, RATE, layout_of(track)) if track else ()
    pauses = deque(timeline.pauses)
    times = np.array([pause.at for pause in pauses])
    reached = 0
    for block in in_blocks(_padded(pieces, channels, round(seconds * RATE)), RATE):
        end = reached + block.shape[1]
        for at in times[(times > reached / RATE - _FADE) & (times < end / RATE + _FADE)]:  # so that it does not click
            block *= np.minimum(abs(np.arange(reached, end) / RATE - at) / _FADE, 1)
        while pauses and (cut := round(pauses[0].at * RATE)) <= end:
            yield block[:, : cut - reached]
            yield from silence(channels, round(pauses.popleft().seconds * RATE))
            block = block[:, cut - reached :]
            reached = cut
        yield block
        reached = end


def mix(
    path: Path, track: Track | None, seconds: float, lines: Sequence[Line], voice: Voice, timeline: Timeline
) -> Iterator[np.ndarray]:
    layout = layout_of(track)
    loudness = measure(in_blocks(track.samples(path, RATE, layout), RATE) if track else (), layout)
    spoken = (_spoken(line, voice, timeline.delay_of_line(number), loudness) for number, line in enumerate(lines))
    mixed = _mixed(in_blocks(programme(path, track, seconds, timeline), RATE), spoken, layout)
    return _made_ahead(in_blocks(limited(mixed, layout), 5 * RATE))


def _made_ahead(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Each block is mixed while the one before it is being encoded."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


def _padded(pieces: Iterable[np.ndarray], channels: int, length: int) -> Iterator[np.ndarray]:
    for piece in pieces:
        length -= piece.shape[1]
        yield piece
    yield from silence(channels, length)


def _spoken(line: Line, voice: Voice, delay: float, programme: Loudness) -> _Spoken:
    sound = _at_mix_rate(voice.say(line.text), voice.sample_rate)
    wanted = min(max(programme.whole, _QUIETEST_VOICE), _LOUDEST_VOICE)
    if programme.whole < _NEARLY_SILENT:
        wanted = _VOICE_ALONE
    own = measure([np.tile(sound, 3)], "mono").whole  # a word alone is too short to measure
    behind = programme.loudest(line.start, line.start + sound.shape[1] / RATE)
    lowering = max(behind + _UNDER_THE_VOICE - wanted, _LEAST_LOWERING)
    first = round((line.start + delay) * RATE)
    return _Spoken(first, sound[0] * (_gain(wanted - own) if own > SILENCE else 0), _gain(-lowering))


def _at_mix_rate(sound: np.ndarray, rate: int) -> np.ndarray:
    resampler = av.AudioResampler("fltp", "mono", RATE)
    frames = chain(as_frames([sound[None]], rate, "mono"), [None])
    pieces = [one.to_ndarray() for frame in frames for one in resampler.resample(frame)]
    return np.hstack(pieces or [np.zeros((1, 1), "float32")])


def _gain(decibels: float) -> float:
    return 10 ** (decibels / 20)


def _mixed(blocks: Iterable[np.ndarray], spoken: Iterator[_Spoken], layout: str) -> Iterator[np.ndarray]:
    ramp = MARGIN * RATE
    place = _PLACES[layout].astype("float32")[:, None]
    near: list[_Spoken] = []
    coming = next(spoken, None)
    reached = 0
    for block in blocks:
        samples = np.arange(reached, reached + block.shape[1])
        while coming and coming.first - ramp <= samples[-1]:
            near.append(coming)
            coming = next(spoken, None)
        near = [one for one in near if one.first + len(one.voice) + ramp > reached]
        lowering = np.zeros(len(samples))
        voices = np.zeros(len(samples), "float32")
        for one in near:
            within = samples - one.first
            nearness = np.clip(np.minimum(within, len(one.voice) - within) / ramp + 1, 0, 1)
            # Two ramps that overlap add up, so the programme stays low between lines that are close.
            lowering += (1 - one.lowered_to) * np.sin(nearness * np.pi / 2) ** 2
            is_heard = (within >= 0) & (within < len(one.voice))
            voices[is_heard] += one.voice[within[is_heard]]
        lowest = min((one.lowered_to for one in near), default=1)
        yield block * np.maximum(1 - lowering, lowest).astype("float32") + place * voices
        reached += len(samples)

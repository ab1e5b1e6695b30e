"""When people speak in a video: as Silero's voice-activity model hears it, or as subtitles have it."""

import re
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.base.messages import AbivirnetError, progress
from abivirnet.narration.script import read_timed_texts
from abivirnet.video.sound import Track, filtered, in_blocks

# Unchanged from Silero's own package, silero-vad 6.3, which cannot be installed without PyTorch.
MODEL = Path(__file__).with_name("silero") / "silero_vad_16k_sequence.onnx"

_RATE = 16_000
_STEP = 512  # the samples that get one probability
_CONTEXT = 64  # the samples before them that the model also reads
_STEPS_AT_ONCE = 500
# Speech is a run of steps above the first, of which one is above the second. Higher ones miss words under music.
_MAYBE = 0.3
_SURELY = 0.5
_NOT_SPOKEN = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")  # as in "[music]" and "(door slams)"


class Speech(NamedTuple):
    start: float
    end: float
    words: str | None = None  # where they are known


def read_dialogue(path: Path) -> list[Speech]:
    timed = read_timed_texts(path)
    if not timed:
        raise AbivirnetError(f"{path} has no subtitles. Give --dialogue an SRT or WebVTT file, or leave it out.")
    return [Speech(*one.span, one.text) for one in timed if re.search(r"\w", _NOT_SPOKEN.sub("", one.text))]


def hear_speech(path: Path, track: Track | None) -> list[Speech]:
    if track is None:
        return []
    blocks = in_blocks(track.samples(path, _RATE, "mono"), _RATE)
    plain, to_filter = tee(progress(blocks, f"Listening to {path.name}", "s"))
    # Under music, the model misses some short words. With a second hearing, without the bass, it misses fewer.
    thinned = (frame.to_ndarray() for frame in filtered(to_filter, _RATE, "mono", "highpass", "f=300"))
    means = ((one + other) / 2 for one, other in zip(_chances(plain), _chances(thinned), strict=True))
    chances = np.concatenate([[0], *means, [0]])
    bounds = np.flatnonzero(np.diff(chances > _MAYBE)).reshape(-1, 2).tolist()
    return [
        Speech(first * _STEP / _RATE, last * _STEP / _RATE)
        for first, last in bounds
        if chances[first + 1 : last + 1].max() > _SURELY
    ]


def _chances(pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(MODEL, options, ["CPUExecutionProvider"])
    hidden = cell = np.zeros((1, 1, 128), "float32")
    samples = np.zeros(_CONTEXT, "float32")
    for (block,) in in_blocks(pieces, _STEP * _STEPS_AT_ONCE):
        samples = np.concatenate([samples[-_CONTEXT:], np.pad(block, (0, -len(block) % _STEP))])
        steps = np.lib.stride_tricks.sliding_window_view(samples, _CONTEXT + _STEP)[::_STEP]
        chances, hidden, cell = session.run(["speech_probs", "hn", "cn"], {"input": steps, "h": hidden, "c": cell})
        yield chances.ravel()

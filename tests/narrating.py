"""Films with sound and text, and a voice that only whistles, so that its place in a mix can be measured."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.support import numbered_frame

RATE = 48_000
WHISTLE = 2000  # Hz
SECONDS_A_WORD = 0.3


class Whistler:
    sample_rate = 16_000

    def __init__(self, *_):
        pass

    def can_read(self, text):
        return text.isascii()

    def seconds(self, text):
        return SECONDS_A_WORD * len(text.split())

    def fits(self, text, room):
        return self.seconds(text) <= room

    def say(self, text):
        return tone(WHISTLE, self.seconds(text), rate=self.sample_rate)


def tone(pitch, seconds, level=0.2, rate=RATE):
    return (level * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)).astype("float32")


def page(lines, behind="white", size=(480, 270)):
    """`lines` are `(text, x, y, height)`, of the text's middle. `behind` is a colour or a picture."""
    picture = Image.new("RGB", size, behind) if isinstance(behind, str) else Image.fromarray(behind).resize(size)
    for text, x, y, height in lines:
        ink = "black" if isinstance(behind, str) and behind == "white" else "white"
        ImageDraw.Draw(picture).text((x, y), text, ink, ImageFont.load_default(height), "mm")
    return np.asarray(picture)


def write_film(path, pictures=60, sounds=(), fps=10, prepare=None, sound_starts=0, codecs=("libx264", "aac")):
    """`pictures` may be a count of numbered frames. Each of `sounds` is a track's `(channels, samples)`."""
    pictures = list(map(numbered_frame, range(pictures))) if isinstance(pictures, int) else pictures
    with av.open(str(path), "w") as film:
        video = film.add_stream(codecs[0], fps, width=pictures[0].shape[1], height=pictures[0].shape[0])
        layouts = [{1: "mono", 2: "stereo", 6: "5.1"}[len(sound)] for sound in sounds]
        tracks = [film.add_stream(codecs[1], RATE, layout=layout) for layout in layouts]
        packets = list(prepare(film)) if prepare else []
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, fps)
            packets += video.encode(frame)
        packets += video.encode()
        for track, sound in zip(tracks, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(
                np.ascontiguousarray(sound, "float32"), "fltp", track.codec_context.layout.name
            )
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), round(sound_starts * RATE)
            packets += track.encode(frame) + track.encode()
        film.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


def sound_of(path, track=None):
    """Of the default track, laid out by its time stamps alone."""
    with av.open(str(path)) as film:
        tracks = film.streams.audio
        default = max(tracks, key=lambda one: bool(one.disposition & av.stream.Disposition.default))
        resampler = av.AudioResampler("fltp")
        frames = [resampler.resample(frame)[0] for frame in film.decode(default if track is None else tracks[track])]
    sound = np.hstack([frame.to_ndarray() for frame in frames])
    first = round(frames[0].time * RATE)
    return np.pad(sound, ((0, 0), (max(first, 0), 0)))[:, max(-first, 0) :]


def strength(sound, pitch):
    """The amplitude at that pitch, in each hundredth of a second."""
    parts = sound[: len(sound) // 480 * 480].reshape(-1, 480)
    return abs(parts @ np.exp(2j * np.pi * pitch * np.arange(480) / RATE)) / 240


def heard(sound, pitch):
    """The starts and ends of that pitch, in seconds."""
    amplitudes = strength(sound, pitch)
    return (np.flatnonzero(np.diff(np.r_[0, amplitudes > amplitudes.max() / 2, 0])) / 100).tolist()


def write_cues(path, *cues):
    blocks = (
        f"00:{start // 60:02.0f}:{start % 60:06.3f} --> 00:{end // 60:02.0f}:{end % 60:06.3f}\n{text}"
        for start, end, text in cues
    )
    Path(path).write_text("\n\n".join(["WEBVTT", *blocks]), encoding="utf-8")
    return path

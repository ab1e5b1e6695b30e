"""One bad packet costs its own frames, and no more."""

from pathlib import Path

import av
import numpy as np
import pytest

from abivirnet.video import read_frames
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_first_frames
from abivirnet.video.playable import write_playable_copy
from abivirnet.video.sound import SAMPLE_RATE, stereo_samples
from tests.support import frame_numbers, numbered_frame, shots_of, write_video


def damaged(path, kind, number, kept):
    """A copy in which one packet is zeros, after the `kept` bytes that it starts with."""
    copy = path.with_stem("damaged")
    with av.open(path) as source, av.open(copy, "w") as output:
        (stream,) = source.streams.get({kind: 0})
        copies = [output.add_stream_from_template(one, opaque=True) for one in source.streams]
        packets = [packet for packet in source.demux() if packet.size]
        chosen = [packet for packet in packets if packet.stream is stream][number]
        chosen.update(bytes(chosen)[:kept].ljust(chosen.size, b"\0"))
        for packet in packets:
            packet.stream = copies[packet.stream.index]
            output.mux(packet)
    return copy


@pytest.mark.parametrize(
    ("name", "codec", "kept"),
    [("v.avi", "h263", 0), ("v.avi", "wmv1", 0), ("v.avi", "msmpeg4", 0), ("v.mkv", "libsvtav1", 2)],
)
def test_the_frames_around_a_damaged_packet_are_read(name, codec, kept, caplog):
    pictures = [np.pad(numbered_frame(number), ((0, 64), (0, 32), (0, 0))) for number in range(30)]
    path = damaged(write_video(name, pictures, codec, options={"g": "10"}), "video", 11, kept)
    for frames in (read_frames(path, 30), map_first_frames(Clip(path), 30, np.copy)):
        numbers = frame_numbers(frame[:, :96] for frame in frames)
        assert numbers[:10] + numbers[-10:] == [*range(10), *range(20, 30)]
    assert "damaged" in caplog.text
    assert shots_of(path)[-1].end == pytest.approx(1.2)
    write_playable_copy(path, Path("copy.mp4"))
    assert frame_numbers(read_frames("copy.mp4", 2)[:, :, :96]) == [0, 29]


def test_the_sound_after_a_damaged_packet_keeps_its_time():
    path = damaged(write_video("v.mkv", 50, sound="ac3"), "audio", 10, kept=2)
    samples = np.concatenate(list(stereo_samples(path)), axis=1)[0]
    assert np.argmax(np.abs(samples) > 0.1) / SAMPLE_RATE == pytest.approx(1, abs=0.06)


def test_a_transport_stream_that_gains_a_track_midway():
    silent = write_video("silent.ts", 400, "mpeg2video").read_bytes()
    pictures = [numbered_frame(number) for number in range(400, 450)]
    with_sound = write_video("sound.ts", pictures, "mpeg2video", sound="mp2").read_bytes()
    Path("v.ts").write_bytes(silent + with_sound + silent * 4)
    with av.open("v.ts") as stored:
        assert not stored.streams.audio
    assert frame_numbers(read_frames("v.ts", 6)) == [0, 409, 369, 379, 389, 399]
    assert shots_of(Path("v.ts"))[-1].end == pytest.approx(82)

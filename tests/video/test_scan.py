from pathlib import Path

import numpy as np
import pytest

from abivirnet.video import scan as scanning
from abivirnet.video.scan import Scan
from abivirnet.video.shots import cut_into_pieces, find_shots
from tests.support import frame_numbers, texture, write_video


def scanned(path):
    scan = Scan(path, keeps_frames=True)
    return scan, list(scan.glances())


def test_the_kept_frames_are_those_of_their_times_until_they_are_forgotten(monkeypatch):
    video = write_video("v.mp4", 200)
    scan, _ = scanned(video)
    assert frame_numbers(scan.frames((2, 8), 3)) == pytest.approx([75, 125, 175], abs=13)
    assert scan.frames((2, 2.4), 3) is None
    monkeypatch.setattr(scanning, "_KEPT_BYTES", 6 * scan.frames((2, 8), 1).nbytes)
    scan, _ = scanned(video)
    assert scan.frames((2, 8), 3) is None and len(scan.frames((6, 8), 2)) == 2


@pytest.mark.parametrize("name", ["v.mp4", "v.h264"])
def test_cuts_are_found_between_pans_with_many_b_frames(name):
    frames = [np.roll(texture(shot), step // 2, axis=1) for shot in range(3) for step in range(50)]
    video = write_video(name, frames, options={"x264-params": "bframes=3:b-adapt=0:b-pyramid=none:scenecut=0"})
    assert [piece.end for piece in cut_into_pieces(find_shots(Scan(video)))] == pytest.approx([2, 4, 6], abs=0.1)


def test_a_piece_comes_before_the_rest_of_the_video_is_read():
    frames = [np.roll(texture(shot), step // 2, axis=1) for shot in range(8) for step in range(50)]
    reached = []
    scan = Scan(Path(write_video("v.mp4", frames)), lambda seconds, length: reached.append((seconds, length)))
    assert next(cut_into_pieces(find_shots(scan))).end == pytest.approx(2, abs=0.17)
    assert reached[-1][0] < 10 and reached[-1][1] == pytest.approx(16)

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


@pytest.mark.parametrize(("milliseconds", "skips"), [(40, True), (500, False)])
def test_only_brief_frames_are_skipped(milliseconds, skips):
    frames = [np.roll(texture(1), step, axis=1) for step in range(40)]
    video = write_video("v.mp4", frames, times=range(0, 40 * milliseconds, milliseconds))
    assert (len(scanned(video)[1]) < 40) == skips


def test_a_piece_comes_before_the_rest_of_the_video_is_read():
    frames = [np.roll(texture(shot), step // 2, axis=1) for shot in range(8) for step in range(50)]
    reached = []
    scan = Scan(Path(write_video("v.mp4", frames)), lambda seconds, length: reached.append((seconds, length)))
    assert next(cut_into_pieces(find_shots(scan))).end == pytest.approx(2, abs=0.17)
    assert reached[-1][0] < 10 and reached[-1][1] == pytest.approx(16)

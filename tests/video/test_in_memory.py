import io
from pathlib import Path

import pytest
from PIL import Image

from abivirnet import AbivirnetError
from abivirnet.video.frames import map_frames
from abivirnet.video.in_memory import as_clip
from tests.support import frame_numbers, numbered_frame


def numbers_in(video):
    with as_clip(video) as clip:
        return frame_numbers(map_frames(clip, 8, lambda frame: frame))


def encoded(number, format, **options):
    Image.fromarray(numbered_frame(number)).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def test_a_video_that_begins_as_a_picture_does_gives_all_its_frames():
    later = [Image.fromarray(numbered_frame(number)) for number in (2, 3)]
    assert numbers_in(encoded(1, "PNG", save_all=True, append_images=later)) == [1, 2, 3]
    assert numbers_in(b"".join(encoded(number, "JPEG") for number in (1, 2, 3))) == [1, 2, 3]
    assert numbers_in(encoded(1, "MPO", save_all=True, append_images=[later[0].reduce(2)])) == [1]


def test_a_file_that_cannot_be_read_from_names_the_fix():
    with Path("a.mp4").open("wb") as for_writing, pytest.raises(AbivirnetError, match='with "rb"'):
        numbers_in(for_writing)
    with pytest.raises(AbivirnetError, match='with "rb"'):
        numbers_in(for_writing)  # which is closed by now
    file = io.BytesIO(encoded(5, "PNG"))
    assert numbers_in(file) == [5]
    with pytest.raises(AbivirnetError, match=r"seek\(0\)"):
        numbers_in(file)

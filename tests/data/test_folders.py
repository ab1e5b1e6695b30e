"""Nothing under a named folder is left out, or taken in, by surprise."""

import os
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, strategies as st
from PIL import ExifTags, Image

from abivirnet import AbivirnetError, load_settings
from abivirnet.data.clip_ids import VideoIndex, list_clips, list_files
from abivirnet.data.corpus import read_annotations
from abivirnet.data.picture_clips import are_frames
from abivirnet.runs.features import find_sources
from abivirnet.video import read_frames


def make(*names, size=(8, 8), **options):
    """Pictures are real, and other files are empty."""
    for path in (Path("v", name) for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".jpg", ".png"):
            Image.new("RGB", size).save(path, **options)
        else:
            path.touch()


def clips():
    return [path.relative_to("v").as_posix() for path in list_clips(Path("v"))]


def test_bins_previews_and_snapshots_are_passed_over_unless_named():
    litter = ["@eaDir/a.mp4", "#recycle", "$RECYCLE.BIN", "b/__MACOSX", "@Recently-Snapshot", "a.trickplay"]
    make(
        "a.mp4", "@home/b.mp4", "recycler/c.mp4", *(f"{name}/{file}" for name in litter for file in ("a.mp4", "x.jpg"))
    )
    assert clips() == ["@home/b.mp4", "a.mp4", "recycler/c.mp4"]
    assert list_files(Path("v/#recycle"), {".mp4"}) == [Path("v/#recycle/a.mp4")]


def test_linked_folders_are_followed_once_and_never_back_up(caplog):
    make("2024/a.mp4", "../disk/b.mp4", "../outside.mp4")
    for link, target in {"0-latest": "2024", "more": "../disk", "more/loop": "../v", "up": "..", "here": "."}.items():
        Path("v", link).symlink_to(target)
    assert clips() == ["2024/a.mp4", "more/b.mp4"] and not caplog.records


def test_what_cannot_be_reached_or_decoded_is_named(caplog, monkeypatch):
    make("a.mp4", "private/b.mp4", "raw.CR2", "both.CR2", "both.jpg")
    for link, target in {"gone.mp4": "nowhere", "unmounted": "nowhere", "knot": "knot", "notes.pdf": "nowhere"}.items():
        Path("v", link).symlink_to(target)

    def scandir(path, allowed=os.scandir):  # permissions do not stop root
        if Path(path).name == "private":
            raise PermissionError(13, "Permission denied")
        return allowed(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert clips() == ["a.mp4", "both.jpg"]
    assert [record.levelname for record in caplog.records] == ["ERROR", "ERROR", "WARNING"]
    for message in ("v/private: Permission denied", "v/gone.mp4, v/knot, v/unmounted.", "left out: v/raw.CR2."):
        assert message in caplog.text


def test_only_a_videos_own_artwork_and_frames_are_passed_over(caplog):
    caplog.set_level("INFO")
    own = ["films/a.jpg", "films/a.mp4.jpg", "films/a-poster.jpg", "films/folder.jpg", "thumbs/a.jpg"]
    own += ["films/a/1.jpg", "films/a/2.jpg", "frames/a/1.jpg", "frames/a/2.jpg"]
    make("films/a.mp4", "photos/a.jpg", "photos/cover.jpg", "scans/a/1.jpg", "scans/a/2.jpg", *own)
    assert clips() == ["films/a.mp4", "photos/a.jpg", "photos/cover.jpg", "scans/a"]
    assert "Passed over 7 thumbnail(s) or frames" in caplog.text
    index = VideoIndex(Path("v"))
    assert (index["a"], index["photos/a"]) == (Path("v/films/a.mp4"), Path("v/photos/a.jpg"))


@pytest.mark.parametrize(
    "names",
    [
        ["IMG_0001.jpg", "IMG_0002.jpg", "IMG_0003.jpg"],
        ["DSC00011.jpg", "DSC00012.jpg"],
        ["PXL_20240101_100000.jpg", "PXL_20240101_100001.jpg"],
        ["photo137.jpg", "photo274.jpg", "photo958.jpg"],
        ["1.jpg", "1.txt", "2.jpg", "2.txt"],
        ["cat2.jpg"],
    ],
)
def test_photos_are_a_clip_each(names):
    make(*(f"holiday/{name}" for name in names))
    assert clips() == [f"holiday/{name}" for name in names if name.endswith(".jpg")]


def test_sizes_and_a_cameras_mark_tell_photos_from_frames():
    camera = Image.Exif()
    camera[ExifTags.Base.Make] = "Canon"
    make("marked/1.jpg", "marked/2.jpg", exif=camera)
    make("sized/1.jpg", "crops/frame1.jpg", "crops/frame9.jpg", "tsn/img_00001.jpg", "tsn/img_00002.jpg")
    make("sized/2.jpg", "crops/frame90.jpg", size=(6, 8))
    assert clips() == ["crops", "marked/1.jpg", "marked/2.jpg", "sized/1.jpg", "sized/2.jpg", "tsn"]


@given(st.sampled_from([1, 2.5, 5, 30, 1001 / 30]), st.integers(0, 999), st.integers(3, 40), st.integers(0, 40))
def test_every_nth_frame_is_one_clip_even_if_one_is_missing(step, first, count, missing):
    numbers = [round(first + place * step) for place in range(count) if place != missing]
    assert are_frames([Path(f"clip/{number:05}.jpg") for number in numbers], ())


def test_the_captions_decide_between_frames_and_photos():
    make("lapse/IMG_0001.jpg", "lapse/IMG_0002.jpg", "dogs/1.jpg", "dogs/2.jpg", "walk/1.jpg", "walk/2.jpg")
    Path("c.tsv").write_text("lapse\ta bud opens\ndogs/1.jpg\ta pug\ndogs/2.jpg\ta collie\nwalk\ta man walks")
    sources = find_sources(load_settings(VIDEOS="v", CAPTIONS="c.tsv"))
    found = [sources.video(clip).path.as_posix() for clip in read_annotations(sources)[0].captions]
    assert found == ["v/lapse", "v/dogs/1.jpg", "v/dogs/2.jpg", "v/walk"]
    assert sources.clips() == ["dogs/1", "dogs/2", "lapse", "walk"]


@pytest.mark.parametrize("name", ["a.avif", "a.HEIC", "a.jfif", "a.jp2", "a.ppm"])
def test_other_picture_formats_are_found_and_read_upright(name):
    Path("v").mkdir()
    shown = np.zeros((64, 32, 3), "uint8")
    shown[:32] = 200
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    if name in ("a.jp2", "a.ppm"):  # they hold no orientation
        Image.fromarray(shown).save(f"v/{name}")
    elif name == "a.HEIC":
        pillow_heif.from_pillow(Image.fromarray(np.rot90(shown))).save(f"v/{name}", exif=turned.tobytes())
    else:
        Image.fromarray(np.rot90(shown)).save(f"v/{name}", exif=turned.tobytes())
    assert clips() == [name]
    assert np.abs(read_frames(f"v/{name}", 4).astype(int) - [shown]).mean() < 3
    Path("v", name).write_bytes(Path("v", name).read_bytes()[:-40])
    with pytest.raises(AbivirnetError, match="cannot be read as a picture"):
        read_frames(f"v/{name}", 4)


def test_a_deep_pgm_keeps_its_tones_and_an_animated_avif_its_frames():
    Path("deep.pgm").write_bytes(b"P5 1 1 65535\n\x80\x00")
    assert (read_frames("deep.pgm", 1) == 128).all()
    first, *rest = (Image.new("RGB", (16, 16), (shade,) * 3) for shade in (0, 100, 200))
    first.save("moving.avif", save_all=True, append_images=rest, duration=40)
    assert read_frames("moving.avif", 8).mean(axis=(1, 2, 3)) == pytest.approx([0, 100, 200], abs=2)


def test_heic_without_its_extra_names_the_extra(monkeypatch):
    pillow_heif.from_pillow(Image.new("RGB", (16, 16))).save("a.heic")
    monkeypatch.setattr("abivirnet.video.pictures.find_spec", lambda name: None)
    with pytest.raises(AbivirnetError, match=r"\[heic\]"):
        read_frames("a.heic", 1)

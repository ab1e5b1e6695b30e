"""No command loses a file of the user's, or leaves an outdated one of its own."""

import errno
import io
import json
import os
import shutil
import sys
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import abivirnet
from abivirnet.cli import main
from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.report.collection import page_names
from abivirnet.video import read_frames
from tests.support import write_video


@pytest.fixture
def demo(demo_run):
    """Runs a command with the demo's model. `v/` has two clips, and `other.mp4` shows something else."""
    Path("v").mkdir()
    for number, name in ((352, "v/a.mp4"), (357, "v/b.mp4"), (362, "other.mp4")):
        shutil.copy(demo_run[0] / f"cache/demo/videos/clip{number}.mp4", name)

    def run(command, *more):
        return main([*command.split()[:1], "--model", run.model, *command.split()[1:], *more])

    run.model = str(demo_run[0] / "runs/demo")
    captions = [abivirnet.caption(name, run.model) for name in ("v/a.mp4", "v/b.mp4", "other.mp4")]
    run.a, run.b, run.other = captions
    assert len(set(captions)) == 3
    return run


@pytest.mark.parametrize(
    "command",
    [
        *(f"describe v/a.mp4 -o out.{kind}" for kind in ("srt", "vtt", "jsonl", "html")),
        *(f"caption v/a.mp4 --explain out.{kind}" for kind in ("png", "html")),
    ],
)
def test_a_file_is_replaced_only_if_it_is_ours_and_unedited(demo, command, monkeypatch, capsys):
    path = Path(command.split()[-1])
    assert demo(command) == 0
    first = path.read_bytes()
    shutil.copy("other.mp4", "v/a.mp4")
    assert demo(command) == 0
    second = path.read_bytes()
    assert second != first

    path.write_bytes(second + b"mine")
    with monkeypatch.context() as patch:
        patch.delattr(VideoCaptioner, "caption_clips")  # no work may begin
        assert demo(command) == 1 and "has been edited" in capsys.readouterr().err
        shutil.rmtree(".abivirnet")
        assert demo(command) == 1 and "did not write it" in capsys.readouterr().err
    assert path.read_bytes() == second + b"mine"
    assert demo(command, "--overwrite") == 0 and path.read_bytes() == second


def test_an_edit_made_during_the_work_is_kept(demo, monkeypatch):
    assert demo("describe v/a.mp4 -o out.srt") == 0
    caption_clips = VideoCaptioner.caption_clips

    def while_the_user_edits(*arguments, **keywords):
        Path("out.srt").write_text("mine")
        return caption_clips(*arguments, **keywords)

    monkeypatch.setattr(VideoCaptioner, "caption_clips", while_the_user_edits)
    assert demo("describe v/a.mp4 -o out.srt --library new") == 1 and Path("out.srt").read_text() == "mine"


PER_VIDEO = [
    ("caption v -o c.csv", "c.csv"),
    ("caption v --format txt", "v/a.txt"),
    ("describe v -o out/", "out/a.descriptions.vtt"),
]


def text_of(output):
    return Path(output).read_text().lower()


@pytest.mark.parametrize(("command", "output"), PER_VIDEO)
def test_what_nobody_edited_follows_its_video_and_the_flags(demo, command, output, capsys):
    assert demo(command) == 0 and demo.a in text_of(output)
    shutil.copy("other.mp4", "v/a.mp4")
    assert demo(command) == 0 and demo.other in text_of(output) and demo.a not in text_of(output)
    assert demo(command, "--max-length", "2") == 0 and demo.other not in text_of(output)
    assert " ".join(demo.other.split()[:2]) in text_of(output)
    assert demo(command, "--max-length", "2", "--style", "none") == 1 and "no style" in capsys.readouterr().err
    assert demo(command, "--max-length", "2", "--model", "gone") == 1


@pytest.mark.parametrize(("command", "output"), PER_VIDEO)
def test_a_correction_outlives_the_flags_and_is_named_once_its_video_changes(demo, command, output, capsys):
    assert demo(command) == 0
    Path(output).write_text(Path(output).read_text().replace(demo.a[1:], " correction"))
    os.utime("v/a.mp4", (0, 0))  # as after copying
    assert demo(command, "--beam-size", "2") == 0 and "correction" in text_of(output)
    shutil.copy("other.mp4", "v/a.mp4")
    assert demo(command) == 1 and "v/a.mp4 has changed since" in capsys.readouterr().err
    assert "correction" in text_of(output)
    assert demo(command, "--overwrite") == 0 and demo.other in text_of(output)


def test_a_video_that_grows_while_it_is_read_is_done_again(demo, monkeypatch):
    caption_clips = VideoCaptioner.caption_clips

    def while_it_is_recorded(*arguments, **keywords):
        found = list(caption_clips(*arguments, **keywords))
        shutil.copy("other.mp4", "v/a.mp4")
        return iter(found)

    with monkeypatch.context() as patch:
        patch.setattr(VideoCaptioner, "caption_clips", while_it_is_recorded)
        assert demo("caption v/a.mp4 -o c.tsv") == 0 and demo.a in text_of("c.tsv")
    assert demo("caption v/a.mp4 -o c.tsv") == 0 and text_of("c.tsv") == f"v/a.mp4\t{demo.other}\n"


def test_a_video_has_one_row_by_whatever_path_and_a_namesake_has_its_own(demo, monkeypatch):
    Path("link").symlink_to("v")
    for videos in ("v ./v/a.mp4", str(Path("v").absolute()), "link", "v/../v"):
        assert demo(f"caption {videos} -o c.tsv") == 0
    monkeypatch.chdir("v")
    assert demo("caption . -o ../c.tsv") == 0
    Path("v").mkdir()
    shutil.copy("../other.mp4", "v/a.mp4")
    assert demo("caption v -o ../c.tsv") == demo("caption v -o ../c.tsv") == 0
    rows = [f"v/a.mp4\t{demo.a}", f"v/b.mp4\t{demo.b}", f"{Path('v/a.mp4').resolve()}\t{demo.other}"]
    assert Path("../c.tsv").read_text().splitlines() == rows


def test_the_attention_is_drawn_for_videos_that_are_already_in_the_output(demo):
    assert demo("caption v -o c.csv") == demo("caption v -o c.csv --explain look.html") == 0
    assert demo.a in text_of("look.html") and demo.b in text_of("look.html")
    assert len(text_of("c.csv").splitlines()) == 3


def test_a_text_file_of_the_users_is_kept_and_namesakes_get_none(demo, capsys):
    Path("v/a.txt").write_text("my own words")
    shutil.copy("other.mp4", "v/b.MOV")
    for videos in ("v", "v", "v/b.mp4"):
        assert demo(f"caption {videos} --format txt") == 1
        assert "v/b.mp4 and b.MOV would share b.txt" in capsys.readouterr().err
    assert Path("v/a.txt").read_text() == "my own words" and not Path("v/b.txt").exists()


def test_describe_needs_no_library_where_it_cannot_write(demo, monkeypatch, capsys):
    def refuse(*arguments, **keywords):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setenv("ABIVIRNET_LIBRARY", "read-only.library")
    make_folder = Path.mkdir
    monkeypatch.setattr(Path, "mkdir", lambda path, **how: (make_folder if path.is_absolute() else refuse)(path, **how))
    assert demo("describe v") == 0
    captions = [json.loads(line)["caption"].lower() for line in capsys.readouterr().out.splitlines()]
    assert captions == [f"{demo.a}.", f"{demo.b}."]


def test_redirected_output_is_utf8_whatever_the_code_page(demo, monkeypatch):
    Path("v/a.mp4").rename("caf\u00e9\u732b.mp4")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert demo("caption caf\u00e9\u732b.mp4") == 0
    assert sys.stdout.buffer.getvalue().decode() == f"caf\u00e9\u732b.mp4\t{demo.a}\n"


def test_a_page_names_videos_on_several_drives():
    paths = list(map(PureWindowsPath, ("C:/films/a.mp4", "C:/films/old/b.mp4", "D:/c.mp4")))
    assert page_names(paths[:2]) == ("films", ["a.mp4", "old/b.mp4"])
    assert page_names(paths)[1] == ["C:/films/a.mp4", "C:/films/old/b.mp4", "D:/c.mp4"]


def test_blank_frames_are_never_captioned(demo):
    frames = read_frames("v/a.mp4", 16)
    black = np.zeros_like(frames[0])
    captioner = VideoCaptioner(demo.model)
    write_video("lead.mp4", [*[black] * 160, *frames, *[black + 255] * 70], options={"crf": "5"})
    assert captioner.caption("lead.mp4") == demo.a
    assert all(frame.std() > 5 for frame in captioner.explain("lead.mp4").frames)
    grain = np.random.default_rng(0).integers(12, size=(40, 360, 640, 3), dtype="uint8")
    for video in (write_video("black.mp4", [black] * 40), grain):
        assert captioner.caption(video) == captioner.explain(video).caption == "the video is blank"
    sky = np.full((1, 1080, 1920, 3), (120, 170, 230), "uint8")
    sky[:, 500:515, 900:990] = 40  # an aircraft
    assert captioner.caption(sky) != "the video is blank"


def test_a_table_in_a_code_page_is_refused_and_one_with_other_accents_is_gone_on_with(demo, capsys):
    Path("v/a.mp4").rename("v/caf\u00e9.mp4")
    assert demo("caption v -o c.csv") == 0
    text = Path("c.csv").read_text(encoding="utf-8")
    Path("c.csv").write_bytes(text.encode("cp1252"))
    assert demo("caption v -o c.csv") == 1 and "Save it again as UTF-8" in capsys.readouterr().err
    decomposed = text.replace("\u00e9", "e\u0301").encode()
    Path("c.csv").write_bytes(decomposed)
    assert demo("caption v -o c.csv") == 0 and Path("c.csv").read_bytes() == decomposed

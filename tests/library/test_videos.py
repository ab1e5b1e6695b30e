"""What `describe` keeps in a library, as files come, move, change and go."""

import json
import os
import shutil
from pathlib import Path

import apsw
import pytest

import abivirnet
from abivirnet.cli import main
from abivirnet.inference import whole_video
from abivirnet.library.database import Library, library_folder
from abivirnet.report.cues import Cue
from tests.libraries import correct, fill, stored_cues

CUE = Cue(0, 2, "A dog.", 0.5)


@pytest.fixture
def describe(demo_run, monkeypatch, capsys):
    """Runs the command, and returns the names of the files that the model had to read."""
    read = []
    original = whole_video.describe_video
    monkeypatch.setattr(
        "abivirnet.commands.describe.describe_video", lambda *given: read.append(given[1].name) or original(*given)
    )
    Path("videos").mkdir()
    for name, number in (("a", 400), ("b", 403)):
        shutil.copy(demo_run[0] / f"cache/demo/videos/clip{number}.mp4", f"videos/{name}.mp4")

    def run(*arguments, library="family.library"):
        read.clear()
        flags = ["--library", library] if library else []
        assert main(["describe", *arguments, "--model", str(demo_run[0] / "runs/demo"), *flags]) == 0
        run.printed = capsys.readouterr()
        return list(read)

    return run


def test_only_what_is_new_or_changed_is_read_and_a_correction_follows_its_video(describe, demo_run):
    assert describe("videos") == ["a.mp4", "b.mp4"]
    assert correct(Library.open("family.library"), "videos/a.mp4", CUE, text="Mine.") == "saved"
    Path("videos").rename("moved")
    Path("moved/a.mp4").rename("moved/c.mp4")
    os.utime("moved/b.mp4", (0, 0))
    assert describe("moved") == [] and list(stored_cues()) == ["moved/b.mp4", "moved/c.mp4"]
    last = json.loads(describe.printed.out.splitlines()[-1])
    assert (last["video"], last["caption"], last["confidence"]) == ("moved/c.mp4", "Mine.", 1)

    Path("moved/c.mp4").rename("aside.mp4")
    shutil.copy(demo_run[0] / "cache/demo/videos/clip405.mp4", "moved/b.mp4")
    assert describe("moved") == ["b.mp4"] and list(stored_cues()) == ["moved/b.mp4"]
    assert "2 video(s) are gone or have changed" in describe.printed.err and "1 correction(s)" in describe.printed.err

    assert describe("aside.mp4") == [] and "Mine." in describe.printed.out
    assert describe("aside.mp4", "--beam-size", "2") == ["aside.mp4"] and stored_cues()["aside.mp4"] == [
        (0, 2, "Mine.")
    ]


def test_what_is_gone_is_removed_only_when_asked(describe):
    describe("videos")
    Path("videos/a.mp4").rename("a.mp4")
    describe("videos", "--prune")
    assert describe("a.mp4") == ["a.mp4"]


def test_a_file_that_is_replaced_during_the_command_is_not_kept_as_the_first(describe, monkeypatch):
    shutil.copy("videos/b.mp4", "b.mp4")
    read = whole_video.describe_video
    with monkeypatch.context() as patch:
        patch.setattr(
            "abivirnet.commands.describe.describe_video",
            lambda *given: shutil.copy("videos/a.mp4", "videos/b.mp4") and read(*given),
        )
        describe("videos")
    assert "b.mp4 changed during" in describe.printed.err and describe("b.mp4") == ["b.mp4"]


def test_a_folder_whose_name_begins_alike_is_left_alone(describe):
    shutil.copytree("videos", "videos2")
    Path("videos/b.mp4").unlink()
    describe("videos", "videos2")
    Path("videos2").rename("unmounted")
    describe("videos")
    assert list(stored_cues()) == ["videos/a.mp4", "videos2/b.mp4"]


def test_the_default_is_private_and_in_no_cache(describe, monkeypatch):
    monkeypatch.delenv("ABIVIRNET_LIBRARY")
    for name in ("XDG_DATA_HOME", "HOME"):
        monkeypatch.setenv(name, str(Path("home").absolute()))
    describe("videos/a.mp4", library=None)
    folder = library_folder(None)
    assert list(stored_cues(None)) == ["a.mp4"] and not folder.stat().st_mode & 0o077
    assert "cache" not in str(folder.relative_to(Path.cwd())).lower()


def test_namesakes_get_names_of_their_own():
    library = Library.open_or_make("family.library")
    for folder in ("monday", "tuesday"):
        Path(folder).mkdir()
        fill({f"{folder}/clip.webm": []}, "other.library")
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            fill({"clip.webm": [CUE]}, Path("..") / library.folder)
    assert list(stored_cues()) == ["clip.webm", "tuesday/clip.webm"]


def test_a_name_that_is_not_text_is_kept(describe):
    name = os.fsdecode(b"videos/caf\xe9'); DROP TABLE videos; --.mp4")
    Path("videos/a.mp4").rename(name)
    assert len(describe("videos")) == 2 and describe("videos") == []


def test_what_is_not_a_library_is_named_and_left_alone():
    Path("photos").mkdir()
    Path("photos/a.jpg").touch()
    for name in ("photos", "photos/a.jpg"):
        with pytest.raises(abivirnet.AbivirnetError, match="is not a library"):
            Library.open_or_make(name)
    with pytest.raises(abivirnet.AbivirnetError, match="There is no library at typo"):
        abivirnet.find("dog", "typo")
    assert sorted(map(str, Path().rglob("*"))) == ["photos", "photos/a.jpg"]


def test_a_later_format_and_damage_are_named():
    file = fill({"a.webm": [CUE]}).folder / "library.sqlite"
    apsw.Connection(str(file)).pragma("user_version", 2)
    with pytest.raises(abivirnet.AbivirnetError, match="format 2, and this release reads up to 1"):
        Library.open_or_make("family.library")
    file.write_text("damaged" * 100)
    with pytest.raises(abivirnet.AbivirnetError, match="is damaged"):
        Library.open_or_make("family.library")
    assert file.read_text() == "damaged" * 100

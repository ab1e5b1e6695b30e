"""What `caption` does for those who prepare training sets. The model is a stand-in of known confidence."""

import csv
import json
from pathlib import Path

import pytest

from abivirnet.cli import main
from tests.hub_stand_in import StandIn, said_of
from tests.support import numbered_frame, texture, write_video


@pytest.fixture
def hub(monkeypatch):
    """Each video's number is the confidence of its caption, in hundredths."""
    write_video("v/sure.mp4", [numbered_frame(90)] * 3)
    write_video("v/unsure.mp4", [numbered_frame(30)] * 3)
    return StandIn(monkeypatch)


def caption(*arguments):
    assert main(["caption", *arguments, "--model", "me/model"]) == 0


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize(
    ("flags", "read"),
    [
        ("-o c.tsv", lambda: Path("c.tsv").read_text().removeprefix("v/sure.mp4\t").removesuffix("\n")),
        ("-o c.jsonl", lambda: json.loads(Path("c.jsonl").read_text())["caption"]),
        ("-o c.json", lambda: json.loads(Path("c.json").read_text())[0]["caption"]),
        ("-o c.csv", lambda: table("c.csv")[0]["caption"]),
        ("--format txt", lambda: Path("v/sure.txt").read_text().removesuffix("\n")),
    ],
)
def test_each_caption_follows_its_prefix(hub, flags, read):
    for prefix, start in (("ohwx", "ohwx "), (" ohwx\n", "ohwx "), ("sks style,", "sks style, "), ("", "")):
        caption("v/sure.mp4", *flags.split(), "--prefix", prefix)
        assert read() == start + said_of(90)
    assert len(hub.shown) == 3


def test_a_prefix_starts_no_formula(hub):
    for _ in range(2):
        caption("v/sure.mp4", "-o", "c.csv", "--prefix", "@me")
    assert table("c.csv")[0]["caption"] == f"'@me {said_of(90)}" and len(hub.shown) == 1


def texts():
    return {path.stem: path.read_text().strip() for path in Path("v").glob("*.txt")}


def test_doubtful_and_blank_videos_get_no_text_file_and_are_named_each_time(hub, capsys):
    write_video("v/black.mp4", [numbered_frame(0)] * 3)
    for written in ("v/sure.txt\n", ""):
        caption("v", "--format=txt", "--min-confidence=0.5")
        printed = capsys.readouterr()
        assert printed.out == written and texts() == {"sure": said_of(90)} and len(hub.loaded) == 1
        assert "v/unsure.mp4 is doubtful" in printed.err and "v/black.mp4 is blank" in printed.err
    assert (
        "1 video(s) already have a .txt file, 0 have one that you wrote or edited, 2 get none, 0 to do" in printed.err
    )


def test_a_text_file_of_ours_comes_and_goes_with_the_limit_and_the_video(hub):
    def after(limit):
        caption("v/unsure.mp4", "--format=txt", f"--min-confidence={limit}")
        return texts().get("unsure")

    assert [after(limit) for limit in (0, 0.5, 0.3, 0.5)] == [said_of(30), None, said_of(30), None]
    write_video("v/unsure.mp4", [numbered_frame(60)] * 4)
    assert after(0.5) == said_of(60)
    Path("v/unsure.txt").unlink()
    assert after(0.5) == said_of(60)
    write_video("v/unsure.mp4", [numbered_frame(0)] * 5)
    assert after(0.5) is None


def test_a_text_file_of_the_users_is_never_withdrawn(hub):
    caption("v", "--format=txt")
    Path("v/sure.txt").write_text("corrected")
    caption("v", "--format=txt", "--min-confidence=1", "--overwrite")
    assert texts() == {"sure": "corrected"}
    Path("v/unsure.txt").write_text(said_of(30) + "\n")  # put back
    caption("v", "--format=txt", "--min-confidence=0.99")
    assert texts() == {"sure": "corrected", "unsure": said_of(30)}


def test_rows_say_how_much_a_clip_moves_and_whether_it_is_blank(hub):
    scene = texture(0, 72, 128)
    write_video("v/pan.mp4", [scene[:, step : step + 96] for step in range(25)])
    write_video("v/black.mp4", [numbered_frame(0)] * 3)
    caption("v", "-o", "c.jsonl")
    caption("v", "-o", "c.csv")
    black, pan, still, _ = map(json.loads, Path("c.jsonl").read_text().splitlines())
    assert [(row["motion"], row["blank"]) for row in (black, still)] == [(0, True), (0, False)]
    assert pan["motion"] == pytest.approx(25 / 96, rel=0.15)  # widths a second
    cells = [(row["motion"], row["blank"]) for row in table("c.csv")[:2]]
    assert cells == [("0.000", "blank"), (f"{pan['motion']:.3f}", "")]


def test_a_spreadsheets_rounding_of_the_motion_is_no_edit(hub):
    caption("v", "-o", "c.csv")
    Path("c.csv").write_text(Path("c.csv").read_text().replace("0.000", "0"))
    caption("v", "-o", "c.csv", "--prefix", "ohwx")
    assert [row["caption"] for row in table("c.csv")] == [f"ohwx {said_of(number)}" for number in (90, 30)]


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize(
    ("name", "begun", "added"),
    [
        ("c.csv", "video,caption\nv/sure.mp4,mine", 'v/unsure.mp4,"{}"'.format(said_of(30).replace('"', '""'))),
        (
            "c.jsonl",
            '{"video": "v/sure.mp4", "caption": "mine", "confidence": 0.5}',
            json.dumps({"video": "v/unsure.mp4", "caption": said_of(30), "confidence": 0.3}),
        ),
    ],
)
def test_a_file_begun_without_those_columns_goes_on_with_its_own(hub, name, begun, added, ending, monkeypatch):
    monkeypatch.delattr("abivirnet.inference.hub.captioner.measure_movement")  # which is then not needed
    Path(name).write_text(begun + ending)
    for _ in range(2):
        caption("v", "-o", name)
        assert Path(name).read_text() == f"{begun}\n{added}\n"
    assert hub.shown == [[30]]

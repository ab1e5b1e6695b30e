"""What `caption` does for those who prepare training sets. The model is a stand-in of known confidence."""

import csv
import json
from pathlib import Path

import pytest

from abivirnet.cli import main
from tests.hub_stand_in import StandIn, said_of
from tests.support import numbered_frame, write_video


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

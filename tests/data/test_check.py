from pathlib import Path

import pytest

from abivirnet.cli import main
from tests.support import write_video

CAPTIONS = "video,caption,split\na,one,train\nb,two,val\nc,three,test\n"


@pytest.mark.parametrize(
    ("more_captions", "more_videos", "arguments", "fault"),
    [
        ("", "", [], None),
        ("d,four,train\ne,five,test\n", "", [], "2 clip(s) have no video or features"),
        ("", "d", [], "1 clip(s) have no caption"),
        ("d,four,\n", "d", [], "1 clip(s) have no split"),
        ("a,,train\n", "", [], "left out 1 empty caption(s)"),
        ("", "", ["EXTRA_DATA={more: {VIDEOS: w, CAPTIONS: more.csv}}"], "1 clip(s) of more have no video"),
    ],
)
def test_whatever_a_run_would_leave_out_is_a_fault(more_captions, more_videos, arguments, fault, capsys):
    for name in [*(f"v/{clip}" for clip in "abc" + more_videos), "w/x"]:
        write_video(f"{name}.mp4", 1)
    Path("c.csv").write_text(CAPTIONS + more_captions)
    Path("more.csv").write_text("video,caption\nx,here\ny,lost\n")
    status = main(["check", "VIDEOS=v", "CAPTIONS=c.csv", *arguments])
    count, *faults = capsys.readouterr().out.partition("Faults: ")[2].splitlines()
    assert (status, count) == ((1, "1") if fault else (0, "0"))
    assert not fault or fault in faults[0]

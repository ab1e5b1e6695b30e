"""The page's routes, without a browser."""

import time
from pathlib import Path

import pytest

from abivirnet.library.database import Library
from abivirnet.report.cues import Cue
from abivirnet.server import upload_worker
from tests.libraries import fill, serving, stored_cues, write_unique_video

DOG = Cue(0, 2, "A dog.", 0.5)


@pytest.mark.parametrize("name", ["../../<x>.html", "CON.webm", ".", "é" * 300 + ".WEBM"])
def test_an_upload_of_any_name_stays_in_its_library_and_moves_with_it(name, monkeypatch):
    monkeypatch.setattr(upload_worker, "describe_video", lambda *_: [DOG])
    video = write_unique_video("a.webm", 3).read_bytes()
    with serving(Library.open_or_make("family.library")) as server:
        assert server.ask("/library/uploads", "POST", files={"video": (name, video)}).ok
        assert any(server.ask("/library/status").json()["uploads"][0]["video"] or time.sleep(0.02) for _ in range(999))
    Path("family.library").rename("moved.library")
    with serving(Library.open("moved.library")) as server:
        assert server.ask("/library/uploads/1", "DELETE").ok
        (row,) = server.ask("/library/cues").json()["rows"]
        played = server.ask(f"/{row['video']['url']}")
        assert (played.content, played.headers["Content-Type"]) == (video, "video/mp4")
        assert server.ask(f"/library/uploads/{10**30}", "DELETE").status_code == 422
    assert [path.name for path in Path("moved.library/uploads").iterdir()] == list(stored_cues("moved.library"))


def test_a_file_that_has_other_content_now_is_not_played():
    with serving(fill({"a.webm": [DOG]})) as server:
        url = "/" + server.ask("/library/cues").json()["rows"][0]["video"]["url"]
        Path("a.webm").touch()
        assert server.ask(url, headers={"Range": "bytes=0-9"}).status_code == 206
        Path("a.webm").write_bytes(Path("a.webm").read_bytes()[::-1])
        assert server.ask(url).status_code == 404


def test_the_default_library_is_not_shown_through_a_proxy():
    with serving(fill({"a.webm": [DOG]}), is_private=True) as server:
        assert server.ask("/library/cues").ok
        for headers in ({"X-Forwarded-For": "192.0.2.1"}, {"Via": "1.1 proxy"}, {"Host": "192.0.2.1"}):
            statuses = [server.ask(route, headers=headers).status_code for route in ("/", "/library/cues", "/health")]
            assert statuses == [403, 403, 200]

from pathlib import Path

import pytest

from abivirnet.report.collection import PageOptions, collection_lines
from abivirnet.report.cues import Cue
from abivirnet.report.pages import data_url
from tests.browsing import MARKUP, NAME
from tests.support import texture, write_video


@pytest.fixture
def write_page():
    """Gives a video that does not exist yet a numbered frame a second, for a minute."""

    def write(descriptions, path="pages/all.html", **options):
        for video in descriptions:
            if not Path(video).exists():
                write_video(video, 61, "libvpx", times=list(range(0, 61_000, 1000)))
        Path(path).parent.mkdir(exist_ok=True)
        lines = collection_lines(descriptions.items(), Path(path).parent, PageOptions(**options))
        Path(path).write_text("".join(lines), "utf-8")
        return Path(path)

    return write


@pytest.fixture
def descriptions():
    thumbnail = data_url(texture(0))
    return {
        "videos/a.webm": [
            Cue(0, 2, "A woman sings.", 0.6, thumbnail),
            Cue(2, 60, "A man is in a café.", 0.1, thumbnail, doubtful=True),
        ],
        f"videos/deeper/{NAME}": [Cue(0, 30, MARKUP, 0.5), Cue(30, 60, "A cat sleeps.", 0.3, thumbnail)],
    }


@pytest.fixture
def page(browser, write_page, descriptions):
    browser.open(write_page(descriptions))
    return browser

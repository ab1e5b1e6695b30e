"""Libraries of made-up cues, a stand-in for SigLIP, and a server for them on loopback."""

import socket
import threading
import zlib
from contextlib import contextmanager
from pathlib import Path, PurePath

import numpy as np
import requests
import uvicorn

from abivirnet.data.features.identity import frames_key
from abivirnet.library.corrections import apply_correction
from abivirnet.library.cues import read_cues
from abivirnet.library.database import Library
from abivirnet.library.likeness import usual
from abivirnet.library.videos import add_video, look_at, select_videos
from abivirnet.report.collection import PageOptions, collection_lines
from abivirnet.report.corrections_file import CorrectedCue, Original
from abivirnet.report.cues import Correction, corrected
from abivirnet.server.app import Shown, make_app
from abivirnet.video.frames import map_frames
from tests.support import numbered_frame, write_video

COLOURS = ("red", "green", "blue")


def direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(0, 768**-0.5, 768)


def picture_of(word):
    """An embedding that only `ColourLooks`' sentence with that word fits."""
    return _unit(usual().picture + direction(word))


def _unit(vector):
    return (vector / np.linalg.norm(vector)).astype("float32")


class ColourLooks:
    """It knows three colours, and any word after "like"."""

    def __init__(self, weights):
        pass

    def of_sentence(self, sentence):
        words = sentence.lower().split()
        seen = [word for before, word in zip(["", *words], words, strict=False) if word in COLOURS or before == "like"]
        return _unit(usual().sentences.mean(axis=0) + sum(map(direction, seen)) / 2)

    def of_pictures(self, frames):
        return np.array([picture_of(COLOURS[frame.mean(axis=(0, 1)).argmax()]) for frame in frames])

    def of_clip(self, clip):
        return self.of_pictures(map_frames(clip, 1, lambda frame: frame))[0]


def write_unique_video(path, seconds=60, codec="libvpx"):
    """A frame a second. Its content follows from its path."""
    frames = [numbered_frame(number) for number in range(seconds - 1)]
    frames.append(numbered_frame(zlib.crc32(bytes(Path(path))) % 4096))
    return write_video(path, [*frames, frames[-1]], codec, times=list(range(0, 1000 * seconds + 1, 1000)))


def fill(descriptions, folder="family.library", captioner="first"):
    """Makes the videos that do not exist."""
    library = Library.open_or_make(folder)
    for video, cues in descriptions.items():
        if not Path(video).exists():
            write_unique_video(video)
        name = PurePath(video).relative_to("videos") if video.startswith("videos/") else PurePath(video)
        add_video(library, look_at(library, Path(video), name, frames_key), captioner, cues)
    return library


def correction_of(video, cue, saved=("1",), **changes):
    fields = {
        "start": cue.start,
        "end": cue.end,
        "text": cue.text,
        "checked": "deleted" not in changes,
        "deleted": False,
    }
    correction = Correction(**fields | changes, saved=list(saved))
    original = Original(cue.start, cue.end, cue.text, cue.confidence)
    return CorrectedCue(Path(video).name, frames_key(Path(video))[:16], original, correction)


def correct(library, video, cue, saved=("1",), **changes):
    with library.writing() as database:
        return apply_correction(database, correction_of(video, cue, saved, **changes)).outcome


def stored_cues(folder="family.library"):
    """Of each video that is there, as they are shown."""
    with Library.open(folder).reading() as database:
        return {
            video.name: [(cue.start, cue.end, cue.text) for cue in corrected(read_cues(database, video.id))]
            for video in select_videos(database, "NOT is_gone")
        }


def export(library):
    with library.reading() as database:
        described = [(str(video.path), read_cues(database, video.id)) for video in select_videos(database, "TRUE")]
    Path("page.html").write_text("".join(collection_lines(described, Path(), PageOptions())), "utf-8")
    return "page.html"


class Served:
    """It keeps its port when it is started again."""

    def __init__(self, library, is_private):
        self._shown = Shown(library, "first", is_private=is_private)
        self._port = 0
        self._thread = None

    def start(self):
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        app = make_app(None, 10**6, 4, lambda: self._server.should_exit, self._shown)
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join(30)
        assert not self._thread.is_alive()

    def ask(self, route, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            return session.request(method, self.url + route, timeout=30, **options)


@contextmanager
def serving(library, is_private=False):
    served = Served(library, is_private)
    served.start()
    try:
        yield served
    finally:
        served.stop()

"""Two writers, kills and a full disk lose nothing that was saved."""

import os
import subprocess
import sys
import time

import pytest

from abivirnet.library.database import Library
from abivirnet.report.cues import Cue
from tests.libraries import correct, fill, stored_cues, write_unique_video
from tests.support import ROOT

# It adds videos of 40 cues until it is killed, and prints each one's name once it is saved.
WRITER = """
import itertools, pathlib, sys
from abivirnet.library.database import Library
from abivirnet.library.videos import File, add_video
from abivirnet.report.cues import Cue

library = Library.open_or_make("family.library")
for number in itertools.count():
    name = f"{sys.argv[1]}-{number}"
    path = pathlib.Path(name).absolute()
    path.symlink_to("a.webm")
    cues = [Cue(n, n + 1, name, 0.5, embedding=bytes([1, 20]) * 768) for n in range(40)]
    add_video(library, File(path, pathlib.PurePath(name), "", name), "model", cues)
    print(name, flush=True)
"""


def is_whole():
    with Library.open("family.library").reading() as database:
        counts = [database.execute(f"SELECT count(*) FROM {table}").get for table in ("cues", "pictures", "words")]
        return database.pragma("integrity_check") == "ok" and len(set(counts)) == 1


def test_writers_that_run_at_once_and_are_killed():
    write_unique_video("a.webm", 2)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name], stdout=subprocess.PIPE, text=True, env=environment)
        for name in "xyz"
    ]
    saved = []
    for writer in writers:
        saved += [writer.stdout.readline().strip() for _ in range(5)]
        time.sleep(0.013)
        assert writer.poll() is None
        writer.kill()
        saved += writer.communicate()[0].split()
    stored = stored_cues()
    assert set(saved) <= stored.keys() and {len(cues) for cues in stored.values()} == {40} and is_whole()


def test_a_full_disk_at_any_point_of_a_write():
    resource = pytest.importorskip("resource")
    first = Cue(0, 2, "A dog.", 0.5)
    library = fill({"a.webm": [first]})
    correct(library, "a.webm", first, text="Mine.")
    size = (library.folder / "library.sqlite").stat().st_size
    again = {"a.webm": [Cue(n, n + 1, "New.", 0.5, embedding=bytes([1, 20]) * 768) for n in range(50)]}
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for limit in range(0, size + 50_000, 9000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
        try:
            with pytest.raises(OSError, match="the disk is full"):
                fill(again)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert stored_cues() == {"a.webm": [(0, 2, "Mine.")]} and is_whole()
    fill(again)
    assert len(stored_cues()["a.webm"]) == 49

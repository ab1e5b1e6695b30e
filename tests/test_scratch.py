"""What a killed process leaves is deleted by the next one, and what a live one is writing never is."""

import os
import signal
from pathlib import Path

import pytest

from abivirnet.base.files import atomic_write
from tests.support import run_python

WRITES = "from pathlib import Path; from abivirnet.base.files import *; write_text(Path('out/b.txt'), 'b')"
KILLED = {
    "file": "with atomic_write(Path('out/a.txt')) as path: path.write_text('a'); os.kill(os.getpid(), 9)",
    "copy": "with as_clip(b'video'): os.kill(os.getpid(), 9)",
}
NEXT = {"file": WRITES, "copy": "from abivirnet.video.in_memory import *; delete_abandoned_copies()"}


def age_everything():
    for path in Path("out").iterdir():
        os.utime(path, (0, 0))


@pytest.mark.parametrize("kind", KILLED)
def test_what_a_kill_leaves_goes_at_the_next_start(kind, monkeypatch):
    mine = [Path("out", name) for name in (".partial-notes.held", "abivirnet-videos")]
    Path("out").mkdir()
    for path in mine:
        path.touch()
    monkeypatch.setenv("TMPDIR", str(Path("out").absolute()))
    imports = "import os; from abivirnet.base.files import *; from abivirnet.video.in_memory import *\n"
    assert run_python("-c", imports + KILLED[kind]).returncode == -signal.SIGKILL
    assert len(list(Path("out").iterdir())) == 4
    age_everything()
    assert run_python("-c", NEXT[kind]).returncode == 0
    assert set(Path("out").iterdir()) - {Path("out/b.txt")} == set(mine)


def test_a_file_that_is_being_written_is_left_alone():
    with atomic_write(Path("out/a.txt")) as scratch:
        scratch.write_text("a")
        age_everything()
        assert run_python("-c", WRITES).returncode == 0
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"a.txt": "a", "b.txt": "b"}

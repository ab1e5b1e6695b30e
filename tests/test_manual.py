"""Runs each page's code blocks in order, in a folder like a reader's after the demo.

A block that follows `<!-- not run: reason -->` is only checked: its Python is compiled, and its flags and settings are
parsed. The demo's model stands in for the bundled one, and colours for SigLIP, so that nothing is downloaded.
"""

import ast
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest

from abivirnet import load_settings
from abivirnet.backbones.table import BACKBONES
from abivirnet.cli import main
from abivirnet.cli.commands import Command
from abivirnet.inference import trained_models
from abivirnet.metrics.table import METRICS
from abivirnet.models.encoders.table import ENCODERS
from abivirnet.settings import config_files
from abivirnet.video import read_frames
from tests.support import ROOT, write_video

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OWN_CLIPS = {
    "clip400": "a red ball moves left",
    "clip403": "a red ball moves down",
    "clip405": "a blue box moves right",
    "clip406": "a blue box moves up",
    "clip408": "a green triangle moves left",
    "clip413": "a yellow ring moves right",
}


class Block(NamedTuple):
    language: str
    text: str
    is_run: bool


def blocks(page):
    return [Block(language, text, not mark) for mark, language, text in FENCED.findall(page.read_text("utf-8"))]


def commands(block):
    """The arguments of each line that calls abivirnet. `python main.py` is `abivirnet run` on the config.py here."""
    prompt = r"\$ " if block.language == "console" else ""
    lines = block.text.replace("\\\n", " ")
    for program, rest in re.findall(rf"(?m)^{prompt}(abivirnet|python main\.py)\b(.*)", lines):
        arguments = shlex.split(rest, comments=True)
        yield arguments if program == "abivirnet" else ["run", *arguments]


def is_config(code):
    """Whether it only sets upper-case names and defines classes, apart from its imports."""
    statements = [one for one in ast.parse(code).body if not isinstance(one, (ast.Import, ast.ImportFrom))]
    return bool(statements) and all(
        isinstance(one, ast.ClassDef) or (isinstance(one, ast.Assign) and ast.unparse(one.targets[0]).isupper())
        for one in statements
    )


def parse_only(arguments):
    """The exit status of a command that stops once it has its flags and settings. Its config file need not exist."""
    with (
        patch.object(Command, "run", return_value=()),
        patch.object(config_files, "load_settings", lambda config, **given: load_settings(None, **given)),
    ):
        return main(arguments)


@pytest.fixture(scope="module")
def readers_files(demo_run, tmp_path_factory):
    demo = demo_run[0]
    folder = tmp_path_factory.mktemp("reader")
    for written_to in ("runs/demo", "cache/features", "cache/contents"):
        shutil.copytree(demo / written_to, folder / written_to, ignore=shutil.ignore_patterns(".partial-*"))
    (folder / "cache/demo").symlink_to(demo / "cache/demo")
    shutil.copy(ROOT / "config.py", folder)

    clips = [demo / f"cache/demo/videos/{clip}.mp4" for clip in OWN_CLIPS]
    (folder / "videos").mkdir()
    for clip in clips:
        shutil.copy(clip, folder / "videos")
    (folder / "captions.txt").write_text("".join(f"{clip}.mp4\t{text}\n" for clip, text in OWN_CLIPS.items()))
    shutil.copy(clips[0], folder / "clip.mp4")
    shots = np.concatenate([read_frames(clip, 16) for clip in clips[::2]])
    write_video(folder / "film.mp4", list(np.repeat(shots, 3, axis=0)))
    return folder


@pytest.fixture
def as_a_reader(readers_files, colour_looks, monkeypatch):
    shutil.copytree(readers_files, ".", symlinks=True, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", "")  # no Java, which is slow to start
    monkeypatch.setattr(trained_models, "BUNDLED_FOLDER", readers_files / "runs/demo/model")
    with ExitStack() as stack:
        for table in (BACKBONES, ENCODERS, METRICS):  # a page's classes add themselves to these
            stack.enter_context(patch.dict(table))
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_blocks_work(page, as_a_reader):
    names = {}
    for block in blocks(page):
        if block.language in ("sh", "console"):
            run = main if block.is_run else parse_only
            for arguments in commands(block):
                assert run(arguments) == 0, shlex.join(arguments)
        elif block.language == "python":
            code = compile(block.text, f"a block of {page.name}", "exec")
            if block.is_run and is_config(block.text):
                Path("config.py").write_text(block.text, "utf-8")
                load_settings("config.py")
            elif block.is_run:
                exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_by_its_fence_or_language(page):
    found = blocks(page)
    assert 2 * len(found) == page.read_text("utf-8").count("```")
    assert {block.language for block in found} <= {"sh", "console", "python", "pycon", "text"}  # doctest runs pycon


def test_a_wrong_name_fails_even_where_nothing_is_run():
    assert parse_only(["train", "BEAM_SIZE=3"]) == 0
    assert parse_only(["train", "BEAM_WIDTH=3"]) == 1
    with pytest.raises(SystemExit):
        parse_only(["caption", "clip.mp4", "--beam-width", "3"])

"""Fills the HTML templates. Everything is escaped, and every picture is inside the page."""

import base64
import io
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np
from PIL import Image

from abivirnet.report.attention_scale import AttentionScale, frame_labels
from abivirnet.report.cues import Described


def data_url(picture: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def render(template: str, **values: Any) -> str:
    page = _templates().get_template(template).render(**values)
    return page.encode(errors="replace").decode()  # a file's name need not be valid text


def player_lines(described: Described, folder: Path) -> Iterator[str]:
    """The page that plays and searches these videos. It finds them by their paths from its own `folder`."""
    if not (descriptions := dict(described)):
        return
    paths = [Path(video).resolve() for video in descriptions]
    common = Path(os.path.commonpath([path.parent for path in paths]))
    videos = [
        {"name": path.relative_to(common).as_posix(), "url": _relative_url(path, folder), "cues": cues}
        for path, cues in zip(paths, descriptions.values(), strict=True)
    ]
    yield render("player.html", title=videos[0]["name"] if len(videos) == 1 else common.name, videos=videos)


def _relative_url(path: Path, folder: Path) -> str:
    if path.drive != folder.resolve().drive:
        return path.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(path, folder.resolve())).as_posix()))


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("abivirnet.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "data_url": data_url,
        "clock": _clock,
        "attention_scale": AttentionScale,
        "frame_labels": frame_labels,
    }
    return environment

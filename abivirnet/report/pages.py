"""Fills the HTML templates. Everything is escaped, and every picture and script is inside the page."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from abivirnet.report.attention_scale import AttentionScale, frame_labels

VENDOR_FOLDER = Path(__file__).with_name("vendor")
JPEG_URL = "data:image/jpeg;base64,"


def data_url(picture: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=80)
    return JPEG_URL + base64.b64encode(file.getvalue()).decode()


def render(template: str, **values: Any) -> str:
    return as_valid_text(_templates().get_template(template).render(**values))


def as_valid_text(text: str) -> str:
    """A file's name need not be."""
    return text.encode(errors="replace").decode()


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
    environment.globals["vendored"] = lambda name: (VENDOR_FOLDER / name).read_text("utf-8")
    environment.globals["script"] = lambda name: (Path(__file__).with_name("templates") / name).read_text("utf-8")
    return environment

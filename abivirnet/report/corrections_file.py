"""The file in which corrections travel between pages and libraries. docs/formats.md has its format."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from abivirnet.base.files import read_text, read_versioned, reading
from abivirnet.base.messages import AbivirnetError
from abivirnet.report.cues import Correction, Seconds, Sentence

FORMAT_VERSION = 1

_FIX = 'Name a file that "Save corrections" on a page wrote.'


class Original(NamedTuple):
    start: Seconds
    end: Seconds
    text: Sentence
    confidence: Annotated[float, Field(ge=0, le=1)]


def _runs_forwards(span: Any) -> Any:
    if span.end <= span.start:
        raise ValueError("The end must come after the start")
    return span


@dataclass(frozen=True)
class CorrectedCue:
    video: Annotated[str, Field(max_length=10_000)]
    key: Annotated[str, Field(pattern=r"^([0-9a-f]{16}[0-9a-f-]{0,120}|\d{1,15}--?\d{1,15})$")]
    original: Annotated[Original, AfterValidator(_runs_forwards)]
    correction: Annotated[Correction, AfterValidator(_runs_forwards)]


def read_corrections(path: Path) -> list[CorrectedCue]:
    text = read_text(path)
    with reading(path, _FIX):
        entries = read_versioned(path, FORMAT_VERSION, text or "empty")["corrections"]
    return checked_corrections(entries, str(path))


def checked_corrections(entries: object, source: str) -> list[CorrectedCue]:
    try:
        return TypeAdapter(list[CorrectedCue]).validate_python(entries)
    except ValidationError as error:
        fault = error.errors()[0]
        number, *inside = fault["loc"] or [0]
        place = " ".join([f"correction {int(number) + 1}", *map(str, inside)])
        raise AbivirnetError(f"{source}, {place}: {fault['msg'].removeprefix('Value error, ')}. Mend it.") from None


def as_corrections_file(corrections: Iterable[CorrectedCue]) -> dict[str, Any]:
    entries = [
        vars(one) | {"original": one.original._asdict(), "correction": vars(one.correction)} for one in corrections
    ]
    return {"format_version": FORMAT_VERSION, "corrections": entries}

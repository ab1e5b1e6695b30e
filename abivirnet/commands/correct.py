"""`abivirnet correct`: brings a page's corrections into a library."""

from collections import Counter
from pathlib import Path

from abivirnet.base.files import PathLike
from abivirnet.base.messages import log, on_one_line, some_of
from abivirnet.library.corrections import apply_correction
from abivirnet.library.database import Library
from abivirnet.report.corrections_file import read_corrections
from abivirnet.report.cues import Correction


def correct(corrections: PathLike, library: PathLike | None = None, overwrite: bool = False) -> int:
    """Takes in the file that "Save corrections" on a page wrote, and returns how many corrections were new.

    Where the library has a different correction that the file's author had not seen, that is logged as an error and
    the library's stays, unless `overwrite`.
    """
    given = read_corrections(Path(corrections))
    with Library.open(library).writing() as database:
        answers = [(one, apply_correction(database, one, overwrite)) for one in given]
    names: dict[str, dict[str, None]] = {}
    for one, (outcome, stored) in answers:
        names.setdefault(outcome, {})[one.video] = None
        if outcome == "conflict" and stored:
            log.error(
                f"{on_one_line(one.video)} at {one.original.start:g} s {_state(stored)} in the library, and "
                f"{_state(one.correction)} in {corrections}. The library's stays. Add --overwrite to take the file's."
            )
    if lost := names.get("no video"):
        log.error(f"The library lacks {some_of(lost)}. Describe those videos, and run this again.")
    if late := names.get("past the end"):
        log.error(f"Corrections that start after the end of {some_of(late)} were left out. Mend their times.")
    if long := names.get("shortened"):
        log.warning(f"Corrections that ran past the end of {some_of(long)} now end with it.")
    counts = Counter(answer.outcome for _, answer in answers)
    return counts["saved"] + counts["shortened"]


def _state(correction: Correction) -> str:
    if correction.deleted:
        return "is deleted"
    return (
        f"is {correction.text!r} ({correction.start:g} to {correction.end:g} s)"
        if correction.checked
        else "is the model's"
    )

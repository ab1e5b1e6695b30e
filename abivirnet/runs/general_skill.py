"""How much a fine-tuned model has forgotten."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet.base.files import as_json
from abivirnet.base.messages import log
from abivirnet.base.outputs import write_output
from abivirnet.base.tokens import tokenize
from abivirnet.metrics.scorer import Scorer
from abivirnet.models.rehearsal import RehearsalSet
from abivirnet.runs.folder import GENERAL_SKILL_FILE
from abivirnet.search.options import without_draws

if TYPE_CHECKING:
    from abivirnet.models import Captioner

FORMAT_VERSION = 1

_RARE_SHARE = 0.005  # of the general clips
_WORST_KEPT = 0.8
_WORST_LEAKED = 0.05


@dataclass(frozen=True)
class GeneralSkill:
    clips: int
    cider_before: float
    cider_after: float
    leaked: int  # clips that are now given a word which is particular to the user's captions


def measure_general_skill(captioner: "Captioner", general: RehearsalSet, sentences: Sequence[str]) -> GeneralSkill:
    """The references are captions that the general model drew, so a change for the better counts as a loss too."""
    rows = general.held_out_rows
    search = replace(without_draws(captioner.description.search), style=None)
    captions = captioner.caption([general.features[row] for row in rows], search)
    scorer = Scorer({str(row): general.captions[row, 1:].tolist() for row in rows}, use_java=False)
    before = scorer({str(row): str(general.captions[row, 0]) for row in rows})
    after = scorer(dict(zip(map(str, rows), captions, strict=True)))

    said = [set(tokenize(" ".join(texts))) for texts in general.captions.tolist()]
    clips_with = Counter(word for words in said for word in words)
    particular = {word for word in tokenize(" ".join(sentences)) if clips_with[word] <= _RARE_SHARE * len(said)}
    new_words = (set(tokenize(caption)) - said[row] for row, caption in zip(rows, captions, strict=True))
    leaked = sum(not particular.isdisjoint(words) for words in new_words)
    return GeneralSkill(len(rows), round(before["CIDEr"], 1), round(after["CIDEr"], 1), leaked)


def report_general_skill(captioner: "Captioner", sentences: Sequence[str], folder: Path) -> None:
    general = captioner.rehearsal
    if general is None:
        return
    skill = measure_general_skill(captioner, general, sentences)
    write_output(folder / GENERAL_SKILL_FILE, as_json({"format_version": FORMAT_VERSION} | asdict(skill)), False)
    kept = skill.cider_after / max(skill.cider_before, 1e-9)
    summary = (
        f"General skill: on {skill.clips} general clips, the model keeps {kept:.0%} of its CIDEr, "
        f"and gives {skill.leaked} of them a word that is particular to your captions."
    )
    if general.is_foreign(sentences):
        log.info(f"{summary} That is to be expected in another language.")
    elif kept < _WORST_KEPT or skill.leaked > _WORST_LEAKED * skill.clips:
        log.warning(f"{summary} If it is for other videos too, raise REHEARSAL or train less.")
    else:
        log.info(summary)

"""`abivirnet compare`: runs side by side, with a test of each difference."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from abivirnet.base.files import PathLike, as_list
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.splits import split_name
from abivirnet.metrics.clip_counts import interval, paired_p_value
from abivirnet.runs.identity import is_run, run_settings
from abivirnet.runs.stored_counts import load_counts


def compare(runs: PathLike | Iterable[PathLike], split: str = "test") -> dict[str, Any]:
    """Each run's scores with 95% intervals, their difference from the first run's, and its paired bootstrap p-value."""
    split = split_name(split)
    folders = [run.parent if run.name == "model" and is_run(run.parent) else run for run in map(Path, as_list(runs))]
    counts, references, searches = zip(*(load_counts(folder, split) for folder in folders), strict=True)
    for folder, digest in zip(folders, references, strict=True):
        if digest != references[0]:
            raise AbivirnetError(
                f"{folders[0]} and {folder} were scored on different {split} clips or references, so they cannot be "
                "paired. Give both the same CAPTIONS and split settings."
            )
    by_tokenizer = {one.tokenizer: folder for one, folder in zip(counts, folders, strict=True)}
    if len(by_tokenizer) > 1:
        raise AbivirnetError(
            f"{by_tokenizer['stanford']} was scored with Stanford's tokenizer, and {by_tokenizer['nltk']} with NLTK's, "
            "for want of Java. Run `abivirnet evaluate --config RUN/settings.yaml` for each, on one machine."
        )
    scores = [one.scores() for one in counts]
    resampled = [one.bootstrap() for one in counts]
    names = [name for name in scores[0] if all(name in other for other in scores)]
    if lacking := sorted(set().union(*scores) - set(names)):
        log.warning(f"Left out {', '.join(lacking)}, which not every run has.")
    settings = [run_settings(folder) | search for folder, search in zip(folders, searches, strict=True)]
    differing = [key for key in settings[0] if any(other.get(key) != settings[0][key] for other in settings)]

    def result(run: int, name: str) -> dict[str, float]:
        low, high = interval(resampled[run][name])
        p = paired_p_value(resampled[run][name], resampled[0][name])
        against_first = {"difference": scores[run][name] - scores[0][name], "p": p} if run else {}
        return {"score": scores[run][name], "low": low, "high": high, **against_first}

    columns = [
        {
            "run": str(folder),
            "settings": {key: settings[run].get(key) for key in differing if key != "STORE_PATH"},
            "scores": {name: result(run, name) for name in names},
        }
        for run, folder in enumerate(folders)
    ]
    return {"split": split, "clips": len(counts[0].clips), "runs": columns}

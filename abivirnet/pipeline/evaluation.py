"""Captions and scores one split, and saves the results and the run's report."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._files import read_text, write_json, write_text
from abivirnet._progress import log
from abivirnet.data.demo import demo_facts_right
from abivirnet.metrics.diversity import diversity
from abivirnet.metrics.scorer import Scorer
from abivirnet.metrics.tallies import Tallies, mean_tally
from abivirnet.pipeline import runs
from abivirnet.pipeline.captioned import Captioned
from abivirnet.pipeline.comparing import save_tallies
from abivirnet.pipeline.corpus import CorpusDataset
from abivirnet.pipeline.settings import Settings
from abivirnet.report.run import Example, run_report
from abivirnet.report.text import caption_lines
from abivirnet.search import Hypothesis
from abivirnet.video.frames import map_frames
from abivirnet.video.thumbnails import thumbnail

if TYPE_CHECKING:
    from abivirnet.models import Captioner

_EXAMPLES = 4  # of each kind


@dataclass(frozen=True)
class _Results:
    split: str
    found: dict[str, list[Hypothesis]]
    captions: dict[str, str]
    tallies: Tallies


def evaluate_split(
    settings: Settings, captioner: "Captioner", dataset: CorpusDataset, split: str, folder: Path | None
) -> dict[str, float]:
    results = _measure(settings, captioner, dataset, split, use_java=True)
    scores = results.tallies.scores()
    if folder:
        write_captions(folder / f"{split}_captions.txt", results.captions.items())
        write_json(folder / f"{split}_scores.json", scores)
        save_tallies(folder, split, results.tallies, dataset.references(split), _search_settings(settings))
        log.info(f"Saved {split}_captions.txt and {split}_scores.json in {folder}.")
        if (folder / "history.csv").exists() and (split == "test" or not (folder / "test_scores.json").exists()):
            _write_report(settings, dataset, results, folder)
    return scores


def report_validation(settings: Settings, captioner: "Captioner", dataset: CorpusDataset, folder: Path) -> None:
    """The report of a run that has not met the test split. It is scored as validation was."""
    results = _measure(settings, captioner, dataset, "val", use_java=settings.STOP_METRIC == "METEOR")
    _write_report(settings, dataset, results, folder)


def write_captions(path: Path, captions: Iterable[tuple[str, str]]) -> None:
    write_text(path, "".join(f"{line}\n" for line in caption_lines(captions)))


def _measure(
    settings: Settings, captioner: "Captioner", dataset: CorpusDataset, split: str, use_java: bool
) -> _Results:
    from abivirnet.training.objective import Perplexity

    found = dataset.search(captioner, split, settings.search_options(), return_attention=True)
    captions, references = (
        {clip: dataset.decode(best[0].words) for clip, best in found.items()},
        dataset.references(split),
    )
    log.info(f"Scoring {len(captions):,} {split} clips.")
    tallies = Scorer(references, use_java).tally(captions)
    if not captioner.is_ensemble:
        tallies.counts["perplexity"] = Perplexity(captioner).tally(dataset, split)
    if settings.is_demo:
        tallies.counts["right_object_and_motion"] = mean_tally(demo_facts_right(captions, references))
    return _Results(split, found, captions, tallies)


def _search_settings(settings: Settings) -> dict[str, Any]:
    """Those that an evaluation may change from what the run was trained with."""
    return settings.model_dump(include={name.upper() for name in vars(settings.search_options())} - {"SEED"})


def _write_report(settings: Settings, dataset: CorpusDataset, results: _Results, folder: Path) -> None:
    clips, ciders = results.tallies.clips, 100 * results.tallies.counts["CIDEr"][:, 0]
    ranked, count = np.argsort(-ciders, kind="stable"), min(_EXAMPLES, -(-len(clips) // 3))
    best, rest = ranked[:count], ranked[count:]
    chosen = {"Best": best, "Worst": rest[::-1][:count]}
    chosen["Random"] = np.random.default_rng(0).permutation(rest[:-count])[:count]

    def example(clip: str, cider: float) -> Example:
        try:
            pictures = map_frames(dataset.videos[clip], dataset.num_frames, thumbnail)
        except (KeyError, AbivirnetError):  # the features may be all that there is
            pictures = []
        explanation = Captioned.of(results.found[clip], dataset.vocabulary, pictures).explanation(clip)
        return Example(explanation, cider, dataset.captions[clip])

    rows = csv.DictReader(read_text(folder / "history.csv").splitlines())
    page = run_report(
        name=folder.resolve().name,
        split=results.split,
        settings=runs.run_settings(folder) | _search_settings(settings),
        history=[{name: float(value) for name, value in row.items()} for row in rows],
        tallies=results.tallies,
        diversity=diversity(list(results.captions.values()), dataset.train_captions, dataset.vocabulary.words),
        examples={kind: [example(clips[n], ciders[n]) for n in places] for kind, places in chosen.items()},
    )
    write_text(folder / runs.REPORT_FILE, page)
    log.info(f"The report is {folder / runs.REPORT_FILE}.")

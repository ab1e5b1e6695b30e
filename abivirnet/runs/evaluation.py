"""Captions and scores one split, and saves the results and the run's report."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from abivirnet._files import write_json, write_text
from abivirnet._messages import AbivirnetError, log
from abivirnet._options import settings_of
from abivirnet.inference.clip_caption import ClipCaption
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.metrics.demo_facts import DemoFacts
from abivirnet.metrics.diversity import diversity
from abivirnet.metrics.scorer import Scorer
from abivirnet.metrics.table import needs_java
from abivirnet.report.caption_formats import CAPTION_FORMATS, Row
from abivirnet.report.run import Example, run_report
from abivirnet.runs.dataset import CorpusDataset
from abivirnet.runs.examples import choose_examples
from abivirnet.runs.folder import REPORT_FILE
from abivirnet.runs.record import run_settings
from abivirnet.runs.stored_counts import save_counts
from abivirnet.search import Hypothesis, SearchOptions
from abivirnet.settings import Settings
from abivirnet.training.history import HISTORY_FILE, read_history
from abivirnet.video.frames import map_timed_frames
from abivirnet.video.thumbnails import Thumbnail, thumbnail

if TYPE_CHECKING:
    from abivirnet.models import Captioner


@dataclass(frozen=True)
class _Results:
    split: str
    found: dict[str, list[Hypothesis]]
    captions: dict[str, str]
    counts: ClipCounts


def evaluate_split(
    settings: Settings, captioner: "Captioner", dataset: CorpusDataset, split: str, folder: Path | None
) -> dict[str, float]:
    results = _measure(settings, captioner, dataset, split, use_java=True)
    scores = results.counts.scores()
    if folder:
        write_captions(folder / f"{split}_captions.txt", results.captions.items())
        under_ids = ((dataset.image_ids.get(clip, clip), caption) for clip, caption in results.captions.items())
        write_captions(folder / f"{split}_captions.json", under_ids, "coco")
        write_json(folder / f"{split}_scores.json", scores)
        save_counts(folder, split, results.counts, dataset.references(split), _search_settings(settings))
        log.info(f"Saved {split}_captions.txt and {split}_scores.json in {folder}.")
        if (folder / HISTORY_FILE).exists() and (split == "test" or not (folder / "test_scores.json").exists()):
            _write_report(settings, dataset, results, folder)
    return scores


def report_validation(settings: Settings, captioner: "Captioner", dataset: CorpusDataset, folder: Path) -> None:
    """The report of a run that has not met the test split. It is scored as validation was."""
    use_java = needs_java([settings.STOP_METRIC, *settings.EXTRA_METRICS])
    results = _measure(settings, captioner, dataset, "val", use_java)
    _write_report(settings, dataset, results, folder)


def write_captions(path: Path, captions: Iterable[Row], format: str = "text") -> None:
    write_text(path, "".join(f"{line}\n" for line in CAPTION_FORMATS[format].lines(captions)))


def _measure(
    settings: Settings, captioner: "Captioner", dataset: CorpusDataset, split: str, use_java: bool
) -> _Results:
    from abivirnet.training.objective import Perplexity

    found = dataset.search(captioner, split, settings.search_options(), return_attention=True)
    captions = {clip: dataset.decode(best[0].words) for clip, best in found.items()}
    log.info(f"Scoring {len(captions):,} {split} clips.")
    extra = [settings.STOP_METRIC, *settings.EXTRA_METRICS, *([DemoFacts.name] if settings.is_demo else [])]
    counts = Scorer(dataset.references(split), use_java, extra).count(captions)
    if not captioner.is_ensemble:
        counts.counts["perplexity"] = Perplexity(captioner).count(dataset, split)
    return _Results(split, found, captions, counts)


def _search_settings(settings: Settings) -> dict[str, Any]:
    """Those that an evaluation may change from what the run was trained with."""
    return settings.model_dump(include=settings_of(SearchOptions).keys() - {"MAX_CAPTION_LENGTH"})


def _write_report(settings: Settings, dataset: CorpusDataset, results: _Results, folder: Path) -> None:
    ciders = 100 * results.counts.counts["CIDEr"][:, 0]
    encode = dataset.vocabulary.encode
    is_perfect = [
        encode(results.captions[clip]) in map(encode, dataset.captions[clip]) for clip in results.counts.clips
    ]
    chosen = choose_examples(ciders, np.array(is_perfect))

    def example(place: int) -> Example:
        clip = results.counts.clips[place]
        try:
            frames = map_timed_frames(dataset.videos[clip], dataset.num_frames, thumbnail)
        except (KeyError, AbivirnetError):  # the features may be all that there is
            frames = []
        pictures = [Thumbnail(*frame) for frame in frames]
        explanation = ClipCaption.of(results.found[clip], (), dataset.vocabulary, pictures).explanation(clip)
        return Example(explanation, ciders[place], dataset.captions[clip])

    train_captions = (caption for captions in dataset.train_captions.values() for caption in captions)
    page = run_report(
        name=folder.resolve().name,
        split=results.split,
        settings=run_settings(folder) | _search_settings(settings),
        history=read_history(folder),
        counts=results.counts,
        diversity=diversity(list(results.captions.values()), train_captions, dataset.vocabulary.words),
        examples={kind: list(map(example, places)) for kind, places in chosen.items()},
    )
    write_text(folder / REPORT_FILE, page)
    log.info(f"The report is {folder / REPORT_FILE}.")

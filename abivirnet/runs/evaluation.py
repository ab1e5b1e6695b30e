"""Captions and scores one split, and saves the results and the run's report."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from abivirnet.base.files import as_json
from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.base.outputs import write_output
from abivirnet.inference.clip_caption import ClipCaption
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.metrics.demo_facts import DemoFacts
from abivirnet.metrics.diversity import diversity
from abivirnet.metrics.scorer import Scorer
from abivirnet.metrics.table import needs_java
from abivirnet.models.seen_clips import seen_clips
from abivirnet.report.caption_formats import CAPTION_FORMATS, plain_rows
from abivirnet.report.run import Example, run_report
from abivirnet.runs.dataset import CorpusDataset
from abivirnet.runs.examples import choose_examples
from abivirnet.runs.folder import REPORT_FILE, check_outputs, result_files
from abivirnet.runs.identity import run_settings
from abivirnet.runs.stored_counts import counts_text
from abivirnet.search import Hypothesis
from abivirnet.settings import Settings
from abivirnet.settings.groups import SearchSettings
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
    has_report = False
    if folder:
        has_report = (folder / HISTORY_FILE).exists() and (
            split == "test" or not (folder / "test_scores.json").exists()
        )
        check_outputs(folder, [*result_files(split), *([REPORT_FILE] if has_report else [])], settings.OVERWRITE)
    _leave_out_seen_clips(captioner, dataset, split)
    results = _measure(settings, captioner, dataset, split, use_java=True)
    if folder:
        _save(settings, dataset, results, folder)
        if has_report:
            _write_report(settings, dataset, results, folder)
    return results.counts.scores()


def _leave_out_seen_clips(captioner: "Captioner", dataset: CorpusDataset, split: str) -> None:
    """A held-out score counts only what the model, or the one that it started from, was not trained on."""
    seen = seen_clips(split, dataset, captioner.train_clips)
    if not seen:
        return
    if len(seen) == len(dataset.splits[split]):
        raise AbivirnetError(
            f"The model was trained on every {split} clip. Give it the split that it had, or new clips."
        )
    log.warning(
        f"The model was trained on {len(seen):,} of these {split} clips ({some_of(seen)}), so they are left out."
    )
    left_out = set(seen)
    dataset.splits[split] = [clip for clip in dataset.splits[split] if clip not in left_out]


def _save(settings: Settings, dataset: CorpusDataset, results: _Results, folder: Path) -> None:
    split = results.split
    under_ids = ((dataset.image_ids.get(clip, clip), caption) for clip, caption in results.captions.items())
    texts = (
        captions_text(results.captions.items()),
        captions_text(under_ids, "coco"),
        as_json(results.counts.scores()),
        counts_text(results.counts, dataset.references(split), _search_settings(settings)),
    )
    for name, text in zip(result_files(split), texts, strict=True):
        write_output(folder / name, text, settings.OVERWRITE)
    log.info(f"Saved {split}_captions.txt and {split}_scores.json in {folder}.")


def report_validation(settings: Settings, captioner: "Captioner", dataset: CorpusDataset, folder: Path) -> None:
    """The report of a run that has not met the test split. It is scored as validation was."""
    use_java = needs_java([settings.STOP_METRIC, *settings.EXTRA_METRICS])
    results = _measure(settings, captioner, dataset, "val", use_java)
    _write_report(settings, dataset, results, folder)


def captions_text(captions: Iterable[tuple[object, str]], format: str = "text") -> str:
    return "".join(f"{line}\n" for line in CAPTION_FORMATS[format].lines(plain_rows(captions)))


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
    return settings.group(SearchSettings).model_dump()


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
        settings=run_settings(folder)
        | _search_settings(settings)
        | {"Tokenizer of the scores": results.counts.tokenizer},
        history=read_history(folder),
        counts=results.counts,
        diversity=diversity(list(results.captions.values()), train_captions, dataset.vocabulary.words),
        examples={kind: list(map(example, places)) for kind, places in chosen.items()},
    )
    write_output(folder / REPORT_FILE, page, settings.OVERWRITE)
    log.info(f"The report is {folder / REPORT_FILE}.")

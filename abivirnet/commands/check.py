"""`abivirnet check`: a look at the data before any extraction or training."""

from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain

from abivirnet.base.messages import AbivirnetError, kept_warnings, log, on_one_line, progress, some_of
from abivirnet.base.tokens import tokenizer_for
from abivirnet.data.corpus import match_corpus
from abivirnet.data.features.precomputed import feature_faults
from abivirnet.data.sources import Sources
from abivirnet.data.splits import SPLITS
from abivirnet.data.vocabulary import Vocabulary
from abivirnet.runs.extra_data import match_source
from abivirnet.runs.features import find_sources
from abivirnet.settings import Settings
from abivirnet.video.frames import map_frames

_NAMES_SHOWN = 20
_FIXES = {
    "no video or features": "Add their files, or check VIDEOS and FEATURE_FILES.",
    "no caption": "Add their captions, or move their files away.",
    "no split": "Give each a split, or remove their captions.",
}


def check(settings: Settings) -> Iterator[str]:
    """Yields a report's lines. A fault is whatever a run would stop at or warn of, and any logs an error."""
    with kept_warnings() as warnings:
        faults = yield from _findings(settings)
    faults += dict.fromkeys(warning.getMessage() for warning in warnings)
    yield f"Faults: {len(faults):,}"
    yield from (f"  {on_one_line(fault)}" for fault in faults)
    if faults:
        log.error("The data has faults. The report names each.")


def _findings(settings: Settings) -> Generator[str, None, list[str]]:
    """Yields the lines on what was read, and returns the faults that were not logged."""
    sources = find_sources(settings)
    try:
        corpus = match_corpus(sources, settings.TEXT_ONLY_CLIPS)
    except AbivirnetError as error:
        clips = sources.clips()
        faults = [str(error)]
    else:
        clips = corpus.usable
        yield f"Read {sum(map(len, corpus.captions.values())):,} captions of {len(corpus.captions):,} clips."
        yield f"The first, {on_one_line(clips[0])}, has: {some_of(map(repr, corpus.captions[clips[0]]))}"
        counts = Counter(corpus.split_of.get(clip) for clip in clips)
        yield f"Clips with captions and files, by the {corpus.rule} split: " + ", ".join(
            f"{counts[s]:,} {s}" for s in SPLITS
        )
        needed = SPLITS if settings.TEST_FRACTION else ("train", "val")
        faults = [corpus.why_empty(split) for split in needed if not counts[split]]
        for reason, names in corpus.left_out.items():
            yield f"Clips with {reason}: {len(names):,}" + (f" ({some_of(names, _NAMES_SHOWN)})" if names else "")
            if names:
                faults.append(f"{len(names):,} clip(s) have {reason} and would be left out. {_FIXES[reason]}")
        sentences = list(chain.from_iterable(corpus.captions.values()))
        tokenizer = tokenizer_for(sentences) if settings.TOKENIZER == "auto" else settings.TOKENIZER
        vocabulary = Vocabulary((), tokenizer=tokenizer)
        limit = vocabulary.token_limit(settings.MAX_CAPTION_LENGTH)
        long = sum(len(vocabulary.encode(sentence)) > limit for sentence in sentences)
        yield f"Tokenizer: {tokenizer}"
        yield f"Captions that training cuts at {limit} tokens: {long:,}"
        for name in settings.EXTRA_DATA:
            try:
                extra = match_source(name, settings, sources, corpus)
            except AbivirnetError as error:
                faults.append(str(error))
                continue
            yield f"Clips that {name} adds to training: {len(extra.captions):,}"
            faults += _file_faults(extra.sources, list(filter(extra.sources.has, extra.captions)))
    return [*faults, *_missing_weights(settings, sources), *_file_faults(sources, clips)]


def _missing_weights(settings: Settings, sources: Sources) -> Iterator[str]:
    for name in sources.extracted:
        if (weights := settings.weights_of(name)) and not weights.exists():
            yield f"{weights} does not exist. Check {name} in BACKBONE_WEIGHTS."


def _file_faults(sources: Sources, clips: list[str]) -> Iterator[str]:
    for name, files in sources.precomputed.items():
        yield from feature_faults(name, {clip: files[clip] for clip in clips if clip in files})
    for clip in progress(clips if sources.extracted else [], "Opening videos", "clip"):
        try:
            map_frames(sources.video(clip), 1, len)
        except AbivirnetError as error:
            yield str(error)

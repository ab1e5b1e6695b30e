"""Times `find` in a library of a million cues, and compares its hits with brute force. See docs/results.md."""

import argparse
import resource
import statistics
import time
from pathlib import Path, PurePath

import numpy as np
from many_cues import BATCH, ManyCues

from abivirnet.library import finding
from abivirnet.library.database import Library
from abivirnet.library.index import Words
from abivirnet.library.likeness import Likeness, centred, commonness
from abivirnet.library.looks import Looks
from abivirnet.library.videos import File, add_video
from abivirnet.library.words import query_words, searchable
from abivirnet.report.cues import Cue
from abivirnet.report.embeddings import packed


def build(library: Library, cues: ManyCues, count: int, video: Path) -> None:
    """A cue starts at its number. None has a thumbnail."""
    for number, (embeddings, captions) in enumerate(cues.batches(count)):
        path = library.folder.absolute() / f"{number:06}.mp4"
        if not path.exists():
            path.symlink_to(video.absolute())
            starts = range(number * BATCH, (number + 1) * BATCH)
            described = [
                Cue(start, start + 1, cues.captions[caption], 0.5, embedding=packed(embedding))
                for start, caption, embedding in zip(starts, captions, embeddings, strict=True)
            ]
            add_video(library, File(path, PurePath(path.name), "", path.name), "", described)


def brute_force(cues: ManyCues, count: int) -> list[list[int]]:
    """Each query's first ten, from the score of every cue."""
    looks = Looks(None)
    likenesses = [Likeness.to_sentence(query, looks.of_sentence(query)) for query in cues.queries]
    directions = np.array([one.direction for one in likenesses]).T
    scores = []
    evidence = []
    captions = []
    for stored, places in cues.batches(count):
        embeddings = stored.astype("float32")
        scores.append(
            centred(embeddings) @ directions - likenesses[0].commonness_weight * commonness(embeddings)[:, None]
        )
        evidence.append(embeddings @ np.array([one.sentence for one in likenesses]).T)
        captions.append(places)
    caption_of = np.concatenate(captions)
    best = []
    for query, likeness, score, shown in zip(
        cues.queries, likenesses, np.concatenate(scores).T, np.concatenate(evidence).T, strict=True
    ):
        words = query_words(query)
        gains = [
            finding._with_words(finding._Candidate(0, 0, 0), Words(searchable(text), "", ""), words)
            for text in cues.captions
        ]
        total = score + np.array([gain.score for gain in gains])[caption_of]
        first = [(int(cue), gains[caption_of[cue]]) for cue in np.argsort(-total)[:5000]]
        candidates = [gain._replace(cue=cue, evidence=shown[cue] + gain.evidence) for cue, gain in first]
        best.append([one.cue for one in finding._fitting(candidates, likeness)[:10]])
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds msrvtt/")
    parser.add_argument("--library", type=Path, default=Path("runs/benchmarks/large.library"), help="it needs 3 GB")
    parser.add_argument("--cues", type=int, default=1_000_000)
    arguments = parser.parse_args()
    cues = ManyCues(arguments.data)
    library = Library.open_or_make(arguments.library)
    build(library, cues, arguments.cues, next(arguments.data.glob("msrvtt/videos/*.mp4")))
    finder = finding.Finder(library)
    finder.by_sentence("warming up", 10)
    seconds = []
    hits = []
    for query in cues.queries:
        started = time.perf_counter()
        hits.append([int(one.moment.cue.start) for one in finder.by_sentence(query, 10)])
        seconds.append(time.perf_counter() - started)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(
        f"{len(seconds)} queries: {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s, in {peak_mb:.0f} MB"
    )
    exact = brute_force(cues, arguments.cues)
    shared = sum(len(set(ours) & set(best)) for ours, best in zip(hits, exact, strict=True))
    print(f"They have {shared} of brute force's {sum(map(len, exact))} hits")


if __name__ == "__main__":
    main()

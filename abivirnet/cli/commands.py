"""Every command: its arguments, and the function in `commands/` that gets them as keywords."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from abivirnet.cli.arguments import (
    ENCODER,
    JSON,
    LIBRARY,
    MIN_CONFIDENCE,
    OVERWRITE,
    SCHEDULER,
    SPLIT,
    WEIGHTS,
    Argument,
    add_settings,
    argument,
    captioner_arguments,
    flags_of,
    model_argument,
    named_path,
    precision_argument,
)
from abivirnet.report.caption_formats import BESIDE_VIDEOS, CAPTION_FORMATS
from abivirnet.report.description_formats import DESCRIPTION_FORMATS
from abivirnet.report.score_tables import accuracy_lines, comparison_lines, score_lines
from abivirnet.training.plan import MotionPlan


class Command(NamedTuple):
    summary: str
    function: str  # as "file:name" in `commands/`, which is loaded only when it runs
    lines: Callable[[Any], Iterable[str]]  # what is printed of its result
    arguments: Sequence[Argument] = (add_settings,)

    def run(self, as_json: bool = False, **keywords: Any) -> Iterable[str]:
        result = resolve_name(f"abivirnet.commands.{self.function}")(**keywords)
        return [json.dumps(result)] if as_json else self.lines(result)


COMMANDS = {
    "caption": Command(
        "describe each clip in a sentence",
        "caption:caption_lines",
        iter,
        [
            argument(
                "videos", nargs="+", metavar="VIDEO", help="videos, pictures, folders of frames, or folders of those"
            ),
            argument(
                "--format",
                choices=[*CAPTION_FORMATS, BESIDE_VIDEOS],
                help="default: text, a video and its caption a line. txt writes NAME.txt beside each video",
            ),
            argument("-o", "--output", type=Path, metavar="FILE", help="the file to write, or to resume"),
            argument("--prefix", metavar="TEXT", help="put this, such as a trigger word, before each caption"),
            argument("--references", metavar="FILE", help="name each video by its id in this caption file"),
            argument("--explain", type=Path, metavar="FILE", help="draw where each word looked, as .png or .html"),
            MIN_CONFIDENCE,
            OVERWRITE,
            SCHEDULER,
            *captioner_arguments(),
        ],
    ),
    "describe": Command(
        "describe whole videos shot by shot, into a library, subtitles or a page",
        "describe:run_describe",
        iter,
        [
            argument("videos", nargs="+", metavar="VIDEO", help="videos, or folders of them"),
            argument("-o", "--output", metavar="FILE", help="a file in any format, or a folder for a file a video"),
            argument("--format", choices=DESCRIPTION_FORMATS, help="for standard output, or for a folder"),
            argument("--frames-per-second", type=float, metavar="N", help="how many frames to look at"),
            argument("--text", action="store_true", help="also read titles, slides and name captions"),
            LIBRARY,
            argument("--prune", action="store_true", help="remove the library's videos that are gone, for good"),
            argument("--cache", metavar="DIR", help="a CACHE_PATH, to share the hashes of videos with training"),
            argument(
                "--no-playable-copies",
                dest="playable_copies",
                action="store_false",
                help="write no small copies, beside a page, of the videos that browsers cannot play",
            ),
            MIN_CONFIDENCE,
            OVERWRITE,
            SCHEDULER,
            *captioner_arguments(without="n_best"),
        ],
    ),
    "find": Command(
        "find the moments in a library that fit a sentence, a picture or a clip",
        "find:find_lines",
        iter,
        [
            argument("query", nargs="+", metavar="QUERY", help="a sentence, or the file of a picture or a clip"),
            LIBRARY,
            argument("--top", type=int, metavar="N", help="the most hits to give (default: 10)"),
            argument("--format", choices=("text", "jsonl"), help="default: text, with tabs between the columns"),
            argument("-o", "--output", metavar="DIR", help="also cut each hit into a clip in this folder"),
            WEIGHTS,
            OVERWRITE,
        ],
    ),
    "narrate": Command(
        "speak an audio description in the gaps of a video's speech",
        "narrate:narrate_lines",
        iter,
        [
            argument("video", metavar="VIDEO", help="one video"),
            argument("-o", "--output", metavar="FILE", help="a video, .wav, .m4a, or .vtt for the script"),
            argument("--script", metavar="FILE", help="say this WebVTT or SRT file, instead of writing a script"),
            argument("--dialogue", metavar="FILE", help="subtitles that tell when people speak"),
            argument("--voice", metavar="NAME", help="a Piper voice or its .onnx (default: en_US-ljspeech-medium)"),
            argument("--rate", type=float, metavar="N", help="how fast it speaks, from 0.5 to 2 (default: 1)"),
            argument("--extended", action="store_true", help="hold the picture where a line needs more room"),
            argument("--min-confidence", type=float, metavar="N", help="leave out sentences under it (default: 0.2)"),
            LIBRARY,
            OVERWRITE,
            *captioner_arguments(without="n_best"),
        ],
    ),
    "correct": Command(
        "bring the corrections that a page saved into a library",
        "correct:correct",
        lambda count: [f"{count} new correction(s)"],
        [
            argument("corrections", metavar="FILE", help='what "Save corrections" on a page wrote'),
            LIBRARY,
            argument("--overwrite", action="store_true", help="take the file's, where the two have each their own"),
        ],
    ),
    "serve": Command(
        "show a library in a page, and caption and describe uploads over HTTP",
        "serve:serve",
        iter,
        [
            LIBRARY,
            argument("--host", help="default: 127.0.0.1, which only this machine can reach"),
            argument("--allow-host", action="append", metavar="NAME", help="another host name to answer to"),
            argument("--port", type=int, metavar="N", help="default: 8000"),
            argument("--max-upload-mb", type=float, metavar="N", help="larger uploads get 413 (default: 200)"),
            argument("--max-queue", type=int, metavar="N", help="uploads that may wait; more get 503 (default: 16)"),
            *captioner_arguments(without="n_best"),
        ],
    ),
    "export": Command(
        "write a model as LiteRT files",
        "export:export",
        lambda path: [str(path)],
        [
            argument("model", metavar="MODEL", help="a model's folder, `bundled` or `latest`"),
            argument("folder", metavar="FOLDER", help="a new or empty one"),
            precision_argument("int8", "float32"),
            WEIGHTS,
            ENCODER,
        ],
    ),
    "label": Command(
        "have a larger model write captions to train on",
        "label:label",
        lambda path: [str(path)],
        [
            argument("folder", metavar="FOLDER", help="the videos"),
            argument("-o", "--output", metavar="FILE", help="the file to write or resume (default: labels.jsonl)"),
            argument("--captions", action="append", metavar="FILE", help="skip the videos that this file describes"),
            argument("--teacher", metavar="MODEL", help="a Hugging Face name, or a folder (default: SmolVLM2-256M)"),
            argument("--prompt", metavar="TEXT", help="what the teacher is asked"),
            precision_argument("auto", "float32", "bfloat16"),
            OVERWRITE,
        ],
    ),
    "init": Command(
        "write a config.py to edit",
        "init:write_config",
        lambda path: [str(path)],
        [argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: this folder")],
    ),
    "run": Command("extract, train and evaluate, as main.py does", "run:run_lines", iter),
    "check": Command("report what the data holds and what is wrong with it", "check:check", iter),
    "extract": Command(
        "cache the features of the videos",
        "extract:extract",
        lambda count: [f"{count} clips have features"],
        [add_settings, SCHEDULER],
    ),
    "train": Command("train a captioner, and print its folder", "train:train", lambda folder: [str(folder)]),
    "tune": Command(
        "search for the best settings at random, and print them", "tune:tune", lambda best: [json.dumps(best)]
    ),
    "pretrain-motion": Command(
        "train the motion network on action datasets, and score it",
        "pretrain_motion:pretrain_motion",
        accuracy_lines,
        [
            argument("datasets", nargs="+", metavar="DATASET", help="folders that hold a folder for each class"),
            argument("-o", "--output", metavar="DIR", help="the run's folder (default: runs/motion)"),
            argument("--splits", type=named_path, action="append", metavar="NAME=PATH", help="a dataset's split files"),
            argument("--split-number", type=int, metavar="N", help="which of the official splits (default: 1)"),
            argument("--cache", metavar="DIR", help="for the descriptors (default: cache)"),
            argument("--overwrite", action="store_true", help="replace the network that is there"),
            *flags_of(MotionPlan),
        ],
    ),
    "evaluate": Command(
        "caption a split with a trained model, and score it",
        "evaluate:evaluate",
        score_lines,
        [add_settings, model_argument("the settings' run"), SPLIT, JSON],
    ),
    "score": Command(
        "score captions against references",
        "score:score",
        score_lines,
        [
            argument("hypotheses", metavar="HYPOTHESES", help="a caption file or COCO results: one caption a clip"),
            argument("references", metavar="REFERENCES", help="a caption file with the same clips"),
            argument("--id-mapping", metavar="FILE", help="`clip id<SPACE>alias` lines, as MSVD has"),
            argument("--subset", action="store_true", help="ignore references of clips that have no hypothesis"),
            argument("--language", help="which references to keep, where the file names several languages"),
            JSON,
        ],
    ),
    "compare": Command(
        "print runs side by side, and test each difference from the first",
        "compare:compare",
        comparison_lines,
        [argument("runs", nargs="+", metavar="RUN", help="folders of runs scored on the same clips"), SPLIT, JSON],
    ),
}

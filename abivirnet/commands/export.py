"""`abivirnet export`: a model as LiteRT files, for programs that have neither this package nor TensorFlow."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from abivirnet.backbones.image_network import ImageNetwork
from abivirnet.backbones.table import BACKBONES
from abivirnet.base.files import PathLike, as_list, write_json, writing
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.scratch import scratch_path
from abivirnet.data.features.streams import Stream
from abivirnet.data.vocabulary import SPECIAL_TOKENS
from abivirnet.inference.trained_models import check_backbone_names, model_folders, weights_for
from abivirnet.lite.child import convert_in_child
from abivirnet.lite.pipeline import stage_files
from abivirnet.models.description import Description, read_description
from abivirnet.models.int8_captioner import MAKER, int8_decoder, suits_int8
from abivirnet.search import END, PAD, START, UNKNOWN
from abivirnet.search.steering import is_style_token

FORMAT_VERSION = 1
EXPORT_FILE = "export.json"


def export(
    model: PathLike,
    folder: PathLike,
    *,
    precision: str = "int8",
    weights: Mapping[str, PathLike] | None = None,
    encoder: PathLike | Iterable[PathLike] = (),
) -> Path:
    """Writes a model's [LiteRT files](deploying.md#export) in a new or empty folder, and returns the folder.

    `precision` is `"int8"` or `"float32"`. `weights` and `encoder` work as in `VideoCaptioner`.
    """
    if precision not in ("int8", "float32"):
        raise AbivirnetError(f"An export's precision cannot be {precision!r}. Use int8 or float32.")
    (source,) = model_folders([model])
    description = read_description(source)
    check_backbone_names(description, weights or {})
    target = Path(folder)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AbivirnetError(f"{target} is already there. Name a new or empty folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_path(target.absolute().parent) as scratch, writing(target, scratch):
        scratch.mkdir()
        if precision == "int8" and suits_int8(description):
            facts = _copied(*int8_decoder(source, description), scratch)
        else:
            facts = convert_in_child(MAKER, scratch, model=source, precision=precision, encoder_files=as_list(encoder))
        streams = [
            _export_stream(one, (weights or {}).get(one.name), scratch, precision) for one in description.streams
        ]
        write_json(scratch / EXPORT_FILE, _about(description) | {"precision": precision, "streams": streams} | facts)
        target.mkdir(exist_ok=True)
        for path in sorted(scratch.iterdir(), key=lambda path: path.name == EXPORT_FILE):  # which marks it as whole
            shutil.move(path, target)
    return target


def _export_stream(stream: Stream, weights: PathLike | None, scratch: Path, precision: str) -> dict[str, Any]:
    kind = BACKBONES.get(stream.name)
    preprocessing = getattr(kind, "preprocessing", None)
    about = {"name": stream.name, "width": stream.width, "preprocessing": None, "graphs": []}
    if kind is None or preprocessing is None:
        log.warning(f"The {stream.name} features cannot be exported, so your program must make them.")
        return about
    folder = scratch / stream.name
    if issubclass(kind, ImageNetwork):
        folder.mkdir()
        weights = weights_for(stream, weights)
        if precision == "int8":
            facts = _copied(*kind.int8_graphs(weights), folder)
        else:
            facts = kind.write_graphs(folder, weights, precision)
        stream.check_weights(facts["fingerprint"])
    graphs = [path.relative_to(scratch).as_posix() for path in stage_files(folder)]
    return about | {"preprocessing": asdict(preprocessing), "graphs": graphs}


def _copied(cached: Path, facts: dict[str, Any], folder: Path) -> dict[str, Any]:
    for path in cached.glob("*.tflite"):
        with writing(copy := folder / path.name):
            shutil.copy(path, copy)
    return facts


def _about(description: Description) -> dict[str, Any]:
    vocabulary = [*SPECIAL_TOKENS, *description.words]
    styles = [number for number, word in enumerate(vocabulary) if is_style_token(word)]
    return {
        "format_version": FORMAT_VERSION,
        "num_frames": description.num_frames,
        "max_length": description.vocabulary.token_limit(description.search.max_length),
        "tokenizer": description.tokenizer,
        "start": START,
        "end": END,
        "never_written": [PAD, START, UNKNOWN, *styles],
        "vocabulary": vocabulary,
    }

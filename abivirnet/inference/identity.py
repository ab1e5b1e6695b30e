"""All that a caption depends on, apart from its video."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from abivirnet import __version__
from abivirnet.base.files import as_list, digest
from abivirnet.base.outputs import file_hash
from abivirnet.inference.hub.options import HubOptions
from abivirnet.inference.hub.source import find_hub_model
from abivirnet.inference.trained_models import (
    Models,
    captioning_precision,
    check_backbone_names,
    load_backbone,
    model_folders,
    search_with,
)
from abivirnet.models.description import read_description
from abivirnet.search.steering import check_style

_NOT_SEARCH = ("weights", "backbone", "encoder", "precision", "all_frames")


def captioner_identity(model: Models, options: Mapping[str, Any], *others: object) -> str:
    """A hash. `options` are `VideoCaptioner`'s, and wrong ones are refused here, though the model is not loaded."""
    if hub_model := find_hub_model(model):
        return digest([__version__, HubOptions.of(hub_model, options), hub_model.fingerprint(), *others])[:32]
    folders = model_folders(model)
    files = [file_hash(path) for folder in folders for path in sorted(folder.glob("model.*"))]
    files += [file_hash(Path(file)) for kind in ("backbone", "encoder") for file in as_list(options.get(kind, ()))]
    description = read_description(folders[0])
    search = search_with(description.search, {name: options[name] for name in options if name not in _NOT_SEARCH})
    check_style(description.words, search.style)
    precision = options.get("precision", "auto")
    is_by_need = description.is_by_need(options.get("all_frames", False))
    weights = options.get("weights", {})
    check_backbone_names(description, weights)
    fingerprints = [
        load_backbone(stream, weights[stream.name], captioning_precision(precision)).fingerprint
        for stream in description.streams
        if stream.name in weights
    ]
    return digest([__version__, files, asdict(search), precision, fingerprints, is_by_need, *others])[:32]

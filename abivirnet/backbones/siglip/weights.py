"""Finds and reads SigLIP's published safetensors."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from abivirnet.backbones.downloads import hub_file
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"  # pinned, so trained models always meet the same weights
PUBLISHED_FINGERPRINT = "89850951e5b57d14"  # of its image tower
WEIGHTS_FILE = "model.safetensors"
TOKENIZER_FILE = "spiece.model"


def siglip_file(name: str, folder: PathLike | None) -> Path:
    """One file of the model: from a folder, or from the Hugging Face cache, downloaded first if need be."""
    if folder is not None:
        if Path(folder).is_dir():
            return Path(folder, name)
        return Path(folder) if name == WEIGHTS_FILE else Path(folder).with_name(name)
    fix = (
        f"Get it from https://huggingface.co/{REPOSITORY}, put it in a folder, and give that folder in "
        "BACKBONE_WEIGHTS (--weights for `abivirnet caption`)."
    )
    return hub_file(REPOSITORY, name, fix, REVISION)


def read_siglip_weights(
    weights: PathLike | None, tower: str = "vision_model", blocks: bool = True
) -> dict[str, np.ndarray]:
    """One tower's tensors, under their published names less the tower's. Its `blocks` are most of them."""
    path = siglip_file(WEIGHTS_FILE, weights)
    try:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(f"{tower}.")]  # noqa: SIM118 (not a dict)
            names = [name for name in names if blocks or ".encoder." not in name]
            tensors = {name.removeprefix(f"{tower}."): file.get_tensor(name) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise AbivirnetError(f"Cannot read {path} ({error}). Name a folder with {REPOSITORY}'s weights.") from None
    if "embeddings.position_embedding.weight" not in tensors:
        raise AbivirnetError(f"{path} does not hold SigLIP's {tower}. Name a folder with {REPOSITORY}'s weights.")
    return tensors

"""Converts Yao et al.'s `youtube2text_iccv15` folder, without running anything that its pickles name."""

import codecs
import json
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.base.messages import AbivirnetError
from abivirnet.base.outputs import check_replaceable, write_output
from abivirnet.data.features.store import write_features

_ARRAY = np.zeros(1).__reduce__()[0]
_SCALAR = np.float32(0).__reduce__()[0]
_ALLOWED: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("collections", "OrderedDict"): OrderedDict,
    ("_codecs", "encode"): lambda text, _: codecs.latin_1_encode(text)[0],
    **{(f"numpy.{core}.multiarray", "_reconstruct"): _ARRAY for core in ("core", "_core")},
    **{(f"numpy.{core}.multiarray", "scalar"): _SCALAR for core in ("core", "_core")},
}


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, and only plain containers and arrays are read")
        return _ALLOWED[module, name]


def _load(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return _PlainUnpickler(file, encoding="latin1").load()  # Python 2's arrays are byte strings
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise AbivirnetError(f"Cannot read {path}: {error}. Download the folder again.") from None


def convert_yao(source: Path, target: Path, overwrite: bool = False) -> int:
    """Writes `captions.jsonl` and `features/<clip>.npy`. Returns the number of clips."""
    check_replaceable(target / "captions.jsonl", overwrite)
    entries = _load(source / "CAP.pkl")
    features = _load(source / "FEAT_key_vidID_value_features.pkl")
    lines = []
    clips = {}
    try:
        captions = {f"{clip}_{one['cap_id']}": one["caption"] for clip, given in entries.items() for one in given}
        for split in ("train", "valid", "test"):
            for key in _load(source / f"{split}.pkl"):
                clip = key.rpartition("_")[0]
                if not clip.isalnum():  # it becomes a file name
                    raise ValueError(f"{key!r} is not like vid1_0")
                clips[clip] = np.asarray(features[clip], "float32")
                caption = captions[key].encode("latin1").decode()  # Python 2's UTF-8 bytes
                lines.append(json.dumps({"video": clip, "split": split, "caption": caption}) + "\n")
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise AbivirnetError(f"The pickles in {source} do not fit together ({error!r}). Download them again.") from None
    for clip, frames in clips.items():
        write_features(target / "features" / f"{clip}.npy", frames)
    write_output(target / "captions.jsonl", "".join(lines), overwrite)
    return len(clips)

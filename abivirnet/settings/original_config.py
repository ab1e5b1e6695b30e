"""Settings from the dictionary that `load_parameters()` returns, in a config.py of the original ABiViRNet."""

import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.splits import SPLITS
from abivirnet.settings.declarations import Settings

ANNOTATIONS = "Annotations"

# The original's key: our setting, and its value from the original's.
_RENAMED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "WEIGHT_DECAY": ("L2_PENALTY", lambda value: value or 0),
    "OPTIMIZER": ("OPTIMIZER", lambda value: "adamw" if str(value).lower() == "adam" else value),
    "CLIP_C": ("CLIP_NORM", lambda value: value or 0),
    "N_LAYERS_ENCODER": ("ENCODER_LAYERS", lambda value: value),
    "N_LAYERS_DECODER": ("DECODER_LAYERS", lambda value: value),
    "OUTPUT_VOCABULARY_SIZE": ("VOCABULARY_SIZE", lambda value: value or None),
    "MIN_OCCURRENCES_VOCAB": ("MIN_WORD_COUNT", lambda value: value or 1),
    "MAX_OUTPUT_TEXT_LEN": ("MAX_CAPTION_LENGTH", lambda value: value),
    "ALPHA_FACTOR": ("LENGTH_PENALTY", lambda value: value),
    "HOMOGENEOUS_BATCHES": ("BUCKET_BY_LENGTH", lambda value: value),
    "N_SAMPLES": ("SAMPLES_SHOWN", lambda value: value),
}

# What a key sets when it is False or 0.
_SWITCHES: dict[str, dict[str, Any]] = {
    "USE_DROPOUT": {"DROPOUT_P": 0},
    "EARLY_STOP": {"PATIENCE": 0},
    "BEAM_SEARCH": {"BEAM_SIZE": 1},
    "NORMALIZE_SAMPLING": {"LENGTH_PENALTY": 0},
    "ENCODER_HIDDEN_SIZE": {"ENCODER_LAYERS": 0, "ENCODER_HIDDEN_SIZE": 1},
}

# The only value that gives what is done here.
_FIXED: dict[str, Any] = {
    "MODEL_TYPE": "ArcticVideoCaptionWithInit",
    "INPUT_DATA_TYPE": "video-features",
    "RNN_TYPE": "LSTM",
    "LOSS": "categorical_crossentropy",
    "CLASSIFIER_ACTIVATION": "softmax",
    "SAMPLE_WEIGHTS": True,
    "FILL": "end",
    "INIT_LAYERS": ["tanh"],
    "IMG_EMBEDDING_LAYERS": [],
    "DEEP_OUTPUT_LAYERS": [],
    "ADDITIONAL_OUTPUT_MERGE_MODE": "sum",
    "TRG_PRETRAINED_VECTORS": None,
    "PRE_TRAINED_DATASET_NAME": None,
    "LR_DECAY": None,
    "RELOAD": 0,
    "TRAIN_ON_TRAINVAL": False,
    "DATA_AUGMENTATION": False,
    "USE_NOISE": False,
    "USE_RECURRENT_DROPOUT": False,
    "USE_BATCH_NORMALIZATION": False,
    "USE_PRELU": False,
    "USE_L2": False,
    "FRAMES_LIST_FILES": {split: f"{ANNOTATIONS}/%s/{split}_feat_list.txt" for split in SPLITS},
    "FRAMES_COUNTS_FILES": {split: f"{ANNOTATIONS}/%s/{split}_feat_counts.txt" for split in SPLITS},
    "DESCRIPTION_FILES": {split: f"{ANNOTATIONS}/{split}_descriptions.txt" for split in SPLITS},
    "DESCRIPTION_COUNTS_FILES": {split: f"{ANNOTATIONS}/{split}_descriptions_counts.npy" for split in SPLITS},
}

# These have one value here, which is that of another key.
_SAME_AS = {"RECURRENT_WEIGHT_DECAY": "WEIGHT_DECAY", "BIDIRECTIONAL_DEEP_ENCODER": "BIDIRECTIONAL_ENCODER"}

_IGNORED = {
    # Names, and what the data itself tells.
    *("DATASET_NAME", "MODEL_NAME", "EXTRA_NAME", "TRG_LAN", "IMG_FEAT_SIZE"),
    *("INPUTS_IDS_DATASET", "OUTPUTS_IDS_DATASET", "INPUTS_IDS_MODEL", "OUTPUTS_IDS_MODEL"),
    # Loading, saving and printing.
    *("PARALLEL_LOADERS", "DATASET_STORE_PATH", "REBUILD_DATASET", "FORCE_RELOAD_VOCABULARY", "VERBOSE"),
    *("EPOCHS_FOR_SAVE", "SAVE_EACH_EVALUATION", "WRITE_VALID_SAMPLES", "SAMPLING_SAVE_MODE"),
    *("SAMPLE_ON_SETS", "START_SAMPLING_ON_EPOCH", "SAMPLE_EACH_UPDATES"),
    *("METRICS", "EVAL_ON_SETS", "EVAL_ON_SETS_KERAS", "START_EVAL_ON_EPOCH"),
    *("OPTIMIZED_SEARCH", "MAX_OUTPUT_TEXT_LEN_TEST"),
    # Each matters only under a value that is refused.
    *("LR_GAMMA", "NOISE_AMOUNT", "RECURRENT_DROPOUT_P", "BATCH_NORMALIZATION_MODE"),
    "TRG_PRETRAINED_VECTORS_TRAINABLE",
}


def from_original(parameters: object, path: Path) -> dict[str, Any]:
    """Takes the keys that mean the same, and lists those that are ignored. Any other would change the result."""
    if not isinstance(parameters, Mapping):
        raise AbivirnetError(f"{path}: load_parameters() returns {reprlib.repr(parameters)}. Return a dictionary.")
    given = {key: value for key, value in parameters.items() if str(key).isupper() and not key.startswith("_")}
    if not given:
        return {}
    if faults := [f"  {key}: {fault}" for key in given if (fault := _fault(key, given))]:
        raise AbivirnetError(
            "\n".join([f"{path} is a config of the original ABiViRNet, and these would change the result:", *faults])
        )
    if ignored := [key for key in given if key in _IGNORED]:
        log.warning(f"{path} is a config of the original ABiViRNet. These are ignored: {', '.join(ignored)}.")
    settings: dict[str, Any] = {"PRESET": "peris_objects_blstm", "CAPTIONS": ANNOTATIONS}
    for key, value in given.items():
        if key in _RENAMED:
            name, convert = _RENAMED[key]
            settings[name] = convert(value)
        elif key in Settings.model_fields:
            settings[key] = value
    for key, when_off in _SWITCHES.items():
        if not given.get(key, True):
            settings |= when_off
    return settings


def _fault(key: str, given: Mapping[str, Any]) -> str:
    value = given[key]
    if key in _FIXED or key in _SAME_AS:
        supported = _FIXED[key] if key in _FIXED else given.get(_SAME_AS[key], value)
        is_supported = value == supported or not (value or supported)
        return "" if is_supported else f"{reprlib.repr(value)} is not supported. Set it to {supported!r}."
    if key == "TOKENIZATION_METHOD":
        return "captions are lower-cased and split by NLTK's wordpunct. Remove it to accept that."
    if any(key in keys for keys in (_RENAMED, _SWITCHES, _IGNORED, Settings.model_fields)):
        return ""
    return "there is no such setting. Remove it, or see docs/settings.md for one that does its job."

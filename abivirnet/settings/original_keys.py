"""What each key means in the original ABiViRNet's config.py, as of 2016, 2017 and 2019. See docs/papers.md."""

from collections.abc import Callable, Mapping
from typing import Any

from abivirnet.data.splits import SPLITS

ANNOTATIONS = "Annotations"

RENAMED = {
    "TEXT_EMBEDDING_HIDDEN_SIZE": "TARGET_TEXT_EMBEDDING_SIZE",
    "LSTM_ENCODER_HIDDEN_SIZE": "ENCODER_HIDDEN_SIZE",
    "LSTM_DECODER_HIDDEN_SIZE": "DECODER_HIDDEN_SIZE",
    "BLSTM_ENCODER": "BIDIRECTIONAL_ENCODER",
    "N_LAYERS_ENCODER": "ENCODER_LAYERS",
    "N_LAYERS_DECODER": "DECODER_LAYERS",
    "INNER_INIT": "RECURRENT_INITIALIZER",
    "USE_BATCH_NORMALIZATION": "LAYER_NORMALIZATION",
    "WEIGHT_DECAY": "L2_PENALTY",
    "RECURRENT_WEIGHT_DECAY": "RECURRENT_L2_PENALTY",
    "DOUBLE_STOCHASTIC_ATTENTION_REG": "ATTENTION_PENALTY",
    "CLIP_C": "CLIP_NORM",
    "OUTPUT_VOCABULARY_SIZE": "VOCABULARY_SIZE",
    "MIN_OCCURRENCES_VOCAB": "MIN_WORD_COUNT",
    "MIN_OCCURRENCES_OUTPUT_VOCAB": "MIN_WORD_COUNT",
    "MAX_OUTPUT_TEXT_LEN": "MAX_CAPTION_LENGTH",
    "ALPHA_FACTOR": "LENGTH_PENALTY",
    "HOMOGENEOUS_BATCHES": "BUCKET_BY_LENGTH",
    "N_SAMPLES": "SAMPLES_SHOWN",
}

# Our value for a renamed key that is 0 or None.
WHEN_ZERO = {
    "WEIGHT_DECAY": 0,
    "RECURRENT_WEIGHT_DECAY": 0,
    "CLIP_C": 0,
    "OUTPUT_VOCABULARY_SIZE": None,
    "MIN_OCCURRENCES_VOCAB": 1,
    "MIN_OCCURRENCES_OUTPUT_VOCAB": 1,
}

# What each value of a key sets, in lower case.
CHOICES: dict[str, dict[str, dict[str, Any]]] = {
    "OPTIMIZER": {"adam": {"OPTIMIZER": "adamw"}}
    | {name: {"OPTIMIZER": name} for name in ("adamw", "adadelta", "rmsprop", "sgd")},
    "TOKENIZATION_METHOD": {
        "tokenize_icann": {"TOKENIZER": "icann", "LOWERCASE": True},
        "tokenize_none": {"TOKENIZER": "spaces", "LOWERCASE": False},
    },
    "DECODER_RNN_TYPE": {
        "lstm": {"DECODER": "lstm"},
        "gru": {"DECODER": "gru"},
        "conditionallstm": {"DECODER": "conditional_lstm"},
        "conditionalgru": {"DECODER": "conditional_gru"},
    },
    "ATTENTION_MODE": {"add": {"ATTENTION": "additive"}, "dot": {"ATTENTION": "dot"}},
}

# What a key sets when it is False or 0.
SWITCHES: dict[str, dict[str, Any]] = {
    "USE_DROPOUT": {"DROPOUT_P": 0},
    "EARLY_STOP": {"PATIENCE": 0},
    "BEAM_SEARCH": {"BEAM_SIZE": 1},
    "NORMALIZE_SAMPLING": {"LENGTH_PENALTY": 0},
}

READ_TOGETHER = {"USE_NOISE", "NOISE_AMOUNT", "LR_DECAY", "LR_GAMMA", "EVAL_EACH_UPDATES", "LENGTH_PENALTY", "RHO"}

_OFF = (
    *("PRE_TRAINED_DATASET_NAME", "GLOVE_VECTORS", "TRG_PRETRAINED_VECTORS", "RELOAD", "TRAIN_ON_TRAINVAL"),
    *("DATA_AUGMENTATION", "USE_RECURRENT_DROPOUT", "USE_PRELU", "USE_L1", "USE_L2", "SCALE_TARGET_WORD_EMBEDDINGS"),
    *("RECURRENT_INPUT_DROPOUT_P", "ATTENTION_DROPOUT_P", "CLIP_V", "AMSGRAD", "NESTEROV_MOMENTUM", "SEARCH_PRUNING"),
)

# The values that give what is done here.
FIXED: dict[str, tuple[Any, ...]] = dict.fromkeys(_OFF, (False,)) | {
    "MODEL_TYPE": ("ABiVirNet", "ArcticVideoCaptionWithInit"),
    "INPUT_DATA_TYPE": ("video-features",),
    "INPUTS_TYPES_DATASET": (["video-features", "text"],),
    "OUTPUTS_TYPES_DATASET": (["text"],),
    "FILL": ("end",),
    "RNN_TYPE": ("LSTM",),
    "ENCODER_RNN_TYPE": ("LSTM",),
    "IMG_EMBEDDING_LAYERS": ([],),
    "INIT_LAYERS": (["tanh"],),
    "INIT_FUNCTION": ("glorot_uniform",),
    "INIT_ATT": ("glorot_uniform",),
    "ADDITIONAL_OUTPUT_MERGE_MODE": ("Add", "sum"),
    "SKIP_VECTORS_SHARED_ACTIVATION": ("tanh",),
    "CLASSIFIER_ACTIVATION": ("softmax",),
    "TRAINABLE_ENCODER": (True,),
    "TRAINABLE_DECODER": (True,),
    "LOSS": ("categorical_crossentropy",),
    "SAMPLE_WEIGHTS": (True,),
    "REGULARIZATION_FN": ("L2",),
    "BETA_1": (0.9,),
    "BETA_2": (0.999,),
    "N_GPUS": (1, 0),
    "START_EVAL_ON_EPOCH": (1, 0),
    "DETOKENIZATION_METHOD": ("detokenize_bpe", "detokenize_none"),  # captions in BPE pieces are refused when read
    "FRAMES_LIST_FILES": ({split: f"{ANNOTATIONS}/%s/{split}_feat_list.txt" for split in SPLITS},),
    "FRAMES_COUNTS_FILES": ({split: f"{ANNOTATIONS}/%s/{split}_feat_counts.txt" for split in SPLITS},),
    "DESCRIPTION_FILES": ({split: f"{ANNOTATIONS}/{split}_descriptions.txt" for split in SPLITS},),
    "DESCRIPTION_COUNTS_FILES": ({split: f"{ANNOTATIONS}/{split}_descriptions_counts.npy" for split in SPLITS},),
}

Condition = Callable[[Mapping[str, Any]], object]


# When a key matters, and the value that it then needs.
ONLY_WITH: dict[str, tuple[Condition, Any]] = {
    "BATCH_NORMALIZATION_MODE": (lambda given: given.get("USE_BATCH_NORMALIZATION"), 1),
    "RECURRENT_DROPOUT_P": (lambda given: given.get("USE_RECURRENT_DROPOUT", "USE_DROPOUT" not in given), 0),
    "LR_REDUCER_TYPE": (lambda given: given.get("LR_DECAY"), "linear"),
    "LR_REDUCE_EACH_EPOCHS": (lambda given: given.get("LR_DECAY"), True),
    "LR_START_REDUCTION_ON_EPOCH": (lambda given: given.get("LR_DECAY"), 0),
    "MOMENTUM": (lambda given: str(given.get("OPTIMIZER")).lower() == "sgd", 0.9),
}

RHO = {"adadelta": (0.95,), "rmsprop": (0.9,)}

# These have one value here, which is that of another key.
SAME_AS = {
    "BIDIRECTIONAL_DEEP_ENCODER": "BIDIRECTIONAL_ENCODER",
    "SKIP_VECTORS_HIDDEN_SIZE": "TARGET_TEXT_EMBEDDING_SIZE",
}

NO_EFFECT = {
    # Names, and what the data itself tells.
    *("TASK_NAME", "DATASET_NAME", "MODEL_NAME", "EXTRA_NAME", "TRG_LAN", "IMG_FEAT_SIZE"),
    *("INPUTS_IDS_DATASET", "OUTPUTS_IDS_DATASET", "INPUTS_IDS_MODEL", "OUTPUTS_IDS_MODEL"),
    *("INPUT_VOCABULARY_SIZE", "MAX_INPUT_TEXT_LEN"),  # the input is no text
    # Speed, loading, saving and printing.
    *("PARALLEL_LOADERS", "PAD_ON_BATCH", "JOINT_BATCHES", "USE_CUDNN", "USE_TF_OPTIMIZER", "OPTIMIZED_SEARCH"),
    *("DATASET_STORE_PATH", "REBUILD_DATASET", "FORCE_RELOAD_VOCABULARY", "VERBOSE"),
    *("EPOCHS_FOR_SAVE", "SAVE_EACH_EVALUATION", "WRITE_VALID_SAMPLES", "SAMPLING_SAVE_MODE"),
    *("SAMPLE_ON_SETS", "START_SAMPLING_ON_EPOCH", "SAMPLE_EACH_UPDATES"),
    *("TENSORBOARD", "LOG_DIR", "EMBEDDINGS_FREQ", "EMBEDDINGS_LAYER_NAMES", "EMBEDDINGS_METADATA"),
    *("LABEL_WORD_EMBEDDINGS_WITH_VOCAB", "WORD_EMBEDDINGS_LABELS"),
    # Scoring, which is always COCO's, on the validation and then the test split.
    *("METRICS", "EVAL_ON_SETS", "EVAL_ON_SETS_KERAS", "MAX_OUTPUT_TEXT_LEN_TEST"),
    *("TOKENIZE_HYPOTHESES", "TOKENIZE_REFERENCES", "APPLY_DETOKENIZATION", "BPE_CODES_PATH"),
    # Each matters only under a value that is refused.
    *("GLOVE_VECTORS_TRAINABLE", "TRG_PRETRAINED_VECTORS_TRAINABLE", "RELOAD_EPOCH", "LENGTH_NORM_FACTOR"),
    *("LR_HALF_LIFE", "LR_REDUCER_EXP_BASE", "WARMUP_EXP", "MIN_LR"),
}

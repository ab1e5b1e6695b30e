# Yao et al. (2015): soft attention over GoogLeNet features.
# The sizes, the loss and its penalties are those of the authors' released settings. docs/papers.md lists what differs.
FEATURE_NAMES: [googlenet_objects]
NUM_FRAMES: 26
NORMALIZE_FEATURES: false
LOWERCASE: false
MIN_WORD_COUNT: 1
VOCABULARY_SIZE: null
ENCODER_LAYERS: 0
ATTENTION: additive
ATTENTION_SIZE: 1024
TARGET_TEXT_EMBEDDING_SIZE: 468
DECODER_HIDDEN_SIZE: 3518
CONTEXT_GATE: true
GATE_IN_OUTPUT: true
INITIAL_STATE_BIAS: true
DROPOUT_P: 0.5
DROPOUT_ON: states
LOSS_PER: caption
L2_PENALTY: 0.0001
ATTENTION_PENALTY: 0.70602
ATTENTION_PENALTY_PER: frame
CLIP_NORM: 10
OPTIMIZER: adadelta
LR: 1.0
BATCH_SIZE: 64
CAPTIONS_PER_CLIP: 1
BUCKET_BY_LENGTH: false
MAX_EPOCH: 500
# Stop after 5,000 updates with no gain in validation log-likelihood.
STOP_METRIC: perplexity
EVAL_EACH: 1000
EVAL_EACH_EPOCHS: false
PATIENCE: 5
# For `abivirnet tune`. The paper names what it searched, but not the ranges.
TUNE_SPACE:
  DECODER_HIDDEN_SIZE: {low: 1000, high: 4000}
  TARGET_TEXT_EMBEDDING_SIZE: {low: 300, high: 700}
  L2_PENALTY: {low: 0.000001, high: 0.001, log: true}
  DROPOUT_P: [0, 0.5]

# The bundled model. docs/model-card.md has the command that rebuilds it.
PRESET: recommended
TEXT_ONLY_CLIPS: true
WORD_GROUNDING_SIZE: 256
DROPOUT_P: 0.3
WEIGHT_DECAY: 0.3
LR: 0.003
LABEL_SMOOTHING: 0.0
MAX_CAPTION_LENGTH: 20
MAX_UPDATES: 3000
EVAL_EACH: 500
STOP_METRIC: perplexity
SAMPLING: consensus
TEMPERATURE: 0.8
TOP_K: 30

# Adapts the bundled model to your own clips, adding their new words.
PRESET: recommended
INIT_MODEL: bundled
DROPOUT_P: 0.3
BATCH_SIZE: 64
LR: 0.001
WARMUP_UPDATES: 10
MAX_UPDATES: 400
EVAL_EACH: 50

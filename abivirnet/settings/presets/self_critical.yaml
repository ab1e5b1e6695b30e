# Fine-tunes INIT_MODEL on CIDEr-D. There is no dropout or noise, so the captions are scored as they were drawn.
PRESET: recommended
OBJECTIVE: self_critical
DROPOUT_P: 0
FEATURE_NOISE: 0
LABEL_SMOOTHING: 0
WEIGHT_DECAY: 0
BATCH_SIZE: 256
CAPTIONS_PER_CLIP: 8
LR: 0.0001
WARMUP_UPDATES: 10
MAX_UPDATES: 300
EVAL_EACH: 100
TOP_K: 30

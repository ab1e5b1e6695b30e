# The bundled model, which utils/build_bundled.py trains on several sources.
PRESET: msrvtt
IMAGINE_FROM: words
WORD_GROUNDING_SIZE: 384
WORD_COVERAGE: true
DROPOUT_P: 0.2
WEIGHT_DECAY: 0.1
MAX_CAPTION_LENGTH: 32
BATCH_SIZE: 192
CAPTIONS_PER_CLIP: 1
MAX_UPDATES: 4800
EVAL_EACH: 800
SAMPLING: max_likelihood

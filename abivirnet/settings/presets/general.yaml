# The bundled model, which utils/build_bundled.py trains on several sources.
PRESET: msrvtt
IMAGINE_FROM: words
VOCABULARY_SIZE: 6000
DROPOUT_P: 0.25
WEIGHT_DECAY: 0.15
BATCH_SIZE: 256
CAPTIONS_PER_CLIP: 4
MAX_UPDATES: 4800
EVAL_EACH: 800
SAMPLING: beam_consensus
BEAM_SIZE: 16
GUIDANCE: 0.15
REPEAT_WORDS: false

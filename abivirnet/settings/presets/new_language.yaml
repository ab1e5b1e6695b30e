# Teaches the bundled model another language, which takes far more learning than a few new words do.
PRESET: finetune
LR: 0.004
BATCH_SIZE: 240
EVAL_EACH: 100

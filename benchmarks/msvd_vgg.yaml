# MSVD's precomputed VGG features, with a model small enough to train in a minute. Set DATA_ROOT_PATH to their folder.
# It is meant to go over one of the papers' presets, and keeps only that preset's kind of attention and its encoder.
CAPTIONS: [sents_train_lc_nopunc.txt, sents_val_lc_nopunc.txt, sents_test_lc_nopunc.txt]
ID_MAPPING: youtube_mapping.txt
SPLIT_LISTS: {train: vgg_train_list.txt, val: vgg_val_list.txt, test: vgg_test_list.txt}
FEATURE_FILES: {vgg: vgg}
NORMALIZE_FEATURES: true
FEATURE_NOISE: 0.3
LOWERCASE: true
MIN_WORD_COUNT: 3
MAX_CAPTION_LENGTH: 20
ENCODER_HIDDEN_SIZE: 64
DECODER_HIDDEN_SIZE: 256
TARGET_TEXT_EMBEDDING_SIZE: 128
ATTENTION_SIZE: 64
CONTEXT_GATE: false
DROPOUT_ON: inputs
LOSS_PER: word
L2_PENALTY: 0
ATTENTION_PENALTY: 0
CLIP_NORM: 5
OPTIMIZER: adamw
LR: 0.004
LR_SCHEDULE: cosine
WARMUP_UPDATES: 20
WEIGHT_DECAY: 0.1
BATCH_SIZE: 128
CAPTIONS_PER_CLIP: 4
BUCKET_BY_LENGTH: true
MAX_EPOCH: 4
EVAL_EACH: 1
EVAL_EACH_EPOCHS: true
STOP_METRIC: perplexity
BEAM_SIZE: 5
SAMPLES_SHOWN: 0

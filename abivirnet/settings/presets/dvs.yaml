# Yao et al. (2015) on movie descriptions. Name your list of characters in CHARACTER_NAMES.
# As in yao_attention, a batch has one caption a clip, and training stops after 5,000 updates with no gain in perplexity.
PRESET: yao_attention
LOWERCASE: true
MAX_CAPTION_LENGTH: 60
SPLIT: random
VAL_FRACTION: 0.1
TEST_FRACTION: 0.1
SPLIT_BY_FILM: false

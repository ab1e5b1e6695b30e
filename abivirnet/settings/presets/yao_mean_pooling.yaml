# Yao et al. (2015): the baseline that averages the frames.
PRESET: yao_attention
ATTENTION: uniform
ATTENTION_PENALTY: 0

# Yao et al. (2015): attention over GoogLeNet features joined with 26 steps of the 3-D ConvNet's last map.
PRESET: yao_attention
FEATURE_NAMES: [googlenet_objects, motion]

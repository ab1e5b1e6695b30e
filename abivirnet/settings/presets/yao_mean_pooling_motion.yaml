# Yao et al. (2015): the mean of the GoogLeNet features, joined with the 3-D ConvNet's dense layer.
PRESET: yao_mean_pooling
FEATURE_NAMES: [googlenet_objects, motion_pooled]

"""GoogLeNet, from Caffe's weights: the papers' objects and scenes."""

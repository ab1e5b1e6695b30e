"""Edit this file, then run `python main.py`. As it stands, it runs a demo on clips that it draws itself.

A preset fills in whatever is not set here. Every setting is listed in docs/settings.md.
"""

# Your data. These two are all that you must name.
VIDEOS = None  # a folder of video files, such as "data/videos"
CAPTIONS = None  # a caption file, or a list of them: "clip id<TAB>caption" lines, CSV or JSON

MODE = "training"  # "training" extracts, trains and scores; "sampling" captions with the trained model
PRESET = None  # None is "recommended" (SigLIP features), or "demo" while no data is named
STORE_PATH = None  # where the model and its scores go; None is under runs/, named after the data and the preset

# Often changed. The values shown are those of the recommended preset.
# FEATURE_NAMES = ["siglip"]  # any of siglip, googlenet_objects, googlenet_miniplaces, motion: see docs/data.md
# NUM_FRAMES = 8
# ENCODER_HIDDEN_SIZE = 128
# DECODER_HIDDEN_SIZE = 512
# DROPOUT_P = 0.5
# BATCH_SIZE = 240  # captions
# LR = 0.002
# MAX_UPDATES = 1500
# BEAM_SIZE = 5

# The paper's full model on MSVD: GoogLeNet objects + scenes + BLSTM. docs/papers.md says where to get the files.
# PRESET = "peris_objects_scenes_blstm"
# DATA_ROOT_PATH = "data/msvd"
# VIDEOS = "YouTubeClips"
# CAPTIONS = "AllVideoDescriptions.txt"
# SPLIT = "msvd"
# The ImageNet weights download on first use, and the scenes network is included. If you have the weights already:
# BACKBONE_WEIGHTS = {"googlenet_objects": "bvlc_googlenet.caffemodel"}

# Peris et al. (2016), "Objects + Scenes + BLSTM": the full model.
PRESET: peris_objects_blstm
FEATURE_NAMES: [googlenet_objects, googlenet_miniplaces]  # or googlenet_scenes, if BACKBONE_WEIGHTS has it

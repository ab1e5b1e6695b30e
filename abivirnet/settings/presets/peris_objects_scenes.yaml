# Peris et al. (2016), "Objects + Scenes".
PRESET: peris_objects
FEATURE_NAMES: [googlenet_objects, googlenet_miniplaces]  # or googlenet_scenes, if BACKBONE_WEIGHTS has it

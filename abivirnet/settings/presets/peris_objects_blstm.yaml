# Peris et al. (2016), "Objects + BLSTM".
PRESET: peris_objects
ENCODER_LAYERS: 1
BIDIRECTIONAL_ENCODER: true
ENCODER_HIDDEN_SIZE: 717
TUNE_SPACE:
  TARGET_TEXT_EMBEDDING_SIZE: {low: 300, high: 700}
  DECODER_HIDDEN_SIZE: {low: 1000, high: 3000}
  ENCODER_HIDDEN_SIZE: {low: 50, high: 1050}  # the paper's 100 to 2,100 counts both directions

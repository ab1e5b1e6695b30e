# MSR-VTT's raw clips through GoogLeNet. Set DATA_ROOT_PATH to the folder that holds msrvtt/ and googlenet/.
# It is meant to go over one of the papers' presets, and only makes that preset's layers small enough for a CPU.
VIDEOS: msrvtt/videos
CAPTIONS: [msrvtt/train_val_videodatainfo.json, msrvtt/test_videodatainfo.json]
BACKBONE_WEIGHTS: {googlenet_objects: googlenet/imagenet.caffemodel}
VOCABULARY_SIZE: 3000
ENCODER_HIDDEN_SIZE: 64
DECODER_HIDDEN_SIZE: 192
TARGET_TEXT_EMBEDDING_SIZE: 128
ATTENTION_SIZE: 64

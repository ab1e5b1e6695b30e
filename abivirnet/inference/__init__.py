"""A trained model on raw video. Keras loads only when a model does."""

"""A run's folder, from choosing it to its scores. Keras loads only when a model does."""

"""Keras functions as LiteRT graphs with int8 weights: making them, keeping them, and running them without Keras."""

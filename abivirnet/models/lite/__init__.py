"""A trained captioner on LiteRT: its conversion, and stepping the result without Keras."""

"""Video-language models from the Hugging Face Hub, as captioners. They need the `label` extra."""

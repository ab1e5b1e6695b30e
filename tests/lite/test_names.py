"""Files under a name that native code cannot open, as on Windows any that is not ASCII."""

import io
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from safetensors.numpy import save

from abivirnet.backbones.siglip import text
from abivirnet.lite.convert import convert
from abivirnet.lite.graph import Graph


@pytest.fixture
def home():
    """On Linux, it takes a name that is not UTF-8."""
    folder = Path(os.fsdecode(b"Jos\xe9") if sys.platform == "linux" else "José")
    folder.mkdir()
    return folder


def test_a_graph_runs(home):
    convert(lambda x: {"y": 2 * x}, {"x": ((3,), "float32")}, [], home / "twice.tflite", "float32")
    assert Graph(home / "twice.tflite")({"x": np.arange(3, dtype="float32")})["y"].tolist() == [0, 2, 4]


def test_the_tokenizer_is_read(home):
    model = io.BytesIO()
    options = {"model_type": "word", "vocab_size": 5, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(["dog dog runs"]), model_writer=model, **options)
    (home / "spiece.model").write_bytes(model.getvalue())
    (home / "model.safetensors").write_bytes(save({"text_model.embeddings.position_embedding.weight": np.ones(1)}))
    assert text.TextTower(home)._tokenizer.encode("runs dog") == [4, 3]

"""Token merging, on a small random tower."""

from itertools import islice

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.testing import assert_allclose

from abivirnet.backbones.siglip.stages import MERGED, image_stages, merging_stages
from abivirnet.lite.convert import convert_shortcuts, convert_stages
from abivirnet.lite.graph import Graph
from tests.support import array

WIDTH = 64
RANDOM = np.random.default_rng(0)


def tower():
    shapes = {"embeddings.patch_embedding.weight": (WIDTH, 3, 16, 16), "embeddings.patch_embedding.bias": (WIDTH,)}
    shapes["embeddings.position_embedding.weight"] = 196, WIDTH
    for block in (f"encoder.layers.{depth}." for depth in range(3)):
        for name in (*(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")), "mlp.fc1", "mlp.fc2"):
            shapes |= {f"{block}{name}.weight": (WIDTH, WIDTH), f"{block}{name}.bias": (WIDTH,)}
        shapes |= {f"{block}layer_norm{number}.{part}": (WIDTH,) for number in (1, 2) for part in ("weight", "bias")}
    return {name: RANDOM.normal(0, 0.3, shape).astype("float32") for name, shape in shapes.items()}


def test_a_merged_token_counts_as_that_many_equal_ones():
    stages = image_stages(tower())
    _, block = next(stages), next(stages)
    tokens = RANDOM.normal(size=(4, WIDTH)).astype("float32")
    sizes = np.array([1, 3, 1, 2])
    apart = array(block(np.pad(tokens.repeat(sizes, axis=0), ((0, 0), (0, 1)))[None]))[0]
    merged = array(block(np.column_stack([tokens, np.log(sizes)])[None]))[0]
    assert_allclose(merged[:, :-1].repeat(sizes, axis=0), apart[:, :-1], atol=1e-4)


def test_the_converted_graph_merges_the_closest_pairs_as_a_loop_does(tmp_path):
    tensors = tower()
    convert_shortcuts(merging_stages(tensors), tmp_path)
    tokens, sizes = RANDOM.normal(size=(196, WIDTH)), RANDOM.integers(1, 4, 196)
    inputs = np.column_stack([tokens, np.log(sizes)])[None].astype("float32")
    found = Graph(tmp_path / "shortcut-02.tflite")({"inputs": inputs})["outputs"][0]

    gain, bias = (tensors[f"encoder.layers.2.layer_norm1.{part}"] for part in ("weight", "bias"))
    seen = (tokens - tokens.mean(1, keepdims=True)) / tokens.std(1, keepdims=True) * gain + bias
    seen /= np.linalg.norm(seen, axis=1, keepdims=True)
    pairs = [max((seen[even] @ seen[odd], even, odd) for odd in range(1, 196, 2)) for even in range(0, 196, 2)]
    groups = {token: [token] for token in range(196)}
    for _, even, odd in sorted(pairs)[-MERGED[2] :]:
        groups[odd] += groups.pop(even)
    expected = [[*np.average(tokens[one], 0, sizes[one]), np.log(sizes[one].sum())] for one in groups.values()]
    assert_allclose(sorted(found.tolist()), sorted(expected), atol=1e-4)


def test_a_stage_takes_all_the_tokens_without_being_resized(tmp_path):
    convert_stages(islice(image_stages(tower()), 2), RANDOM.normal(size=(224, 224, 3)), tmp_path, "float32")
    interpreter = Interpreter(str(tmp_path / "stage-01.tflite"))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.ones((1, 196, WIDTH + 1), "float32"))
    interpreter.invoke()
    assert interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).shape == (1, 196, WIDTH + 1)

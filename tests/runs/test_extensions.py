"""Nothing that a user plugs in is passed over in silence."""

from pathlib import Path
from unittest import mock

import keras
import pytest

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.inference.video_captioner import captioner_loader
from abivirnet.metrics import Metric
from abivirnet.metrics.table import METRICS
from abivirnet.models import Captioner, Encoder
from abivirnet.models.encoders.table import ENCODERS
from abivirnet.runs.identity import find_run
from tests.support import ROOT, STORED, TINY, needs_java, toy_dataset, write_toy_corpus


@pytest.fixture(autouse=True)
def own_tables():
    with mock.patch.dict(METRICS), mock.patch.dict(ENCODERS):
        yield


def tiny(**changes):
    return load_settings(**write_toy_corpus(), PRESET="demo", MAX_UPDATES=1, BEAM_SIZE=1, **changes)


@pytest.mark.parametrize("name", ["cider", "BLEU_4", "loss", "update"])
def test_a_metric_cannot_take_a_name_that_means_something_else(name):
    with pytest.raises(ValueError, match=f"has this name.*{name}"):
        type("Mine", (Metric,), {"name": name})


def test_an_encoder_that_would_be_left_out_is_refused():
    type("Mine", (Encoder,), {"name": "mine"})
    with pytest.raises(AbivirnetError, match="ENCODER_LAYERS is 0"):
        load_settings(PRESET="yao_attention", ENCODER="mine")
    with pytest.raises(AbivirnetError, match="INIT_MODEL has the lstm encoder, not mine"):
        abivirnet.train(tiny(ENCODER="mine", INIT_MODEL=STORED / "runs/captions"))


def test_the_manuals_encoder_works_as_a_config_file():
    code = (ROOT / "docs/extending.md").read_text().split("```python")[1].split("```")[0]
    Path("config.py").write_text(f"from keras.layers import GRU\n{code}")
    settings = load_settings("config.py")
    captioner = Captioner.create(toy_dataset(), encoder=settings.ENCODER, **TINY)
    assert any(isinstance(layer, keras.layers.Bidirectional) for layer in captioner.network.layers)
    Path("config.py").write_text("from abivirnet.models import Encoder\nSEED = 1")
    assert load_settings("config.py").ENCODER == "lstm"


def test_a_callback_that_cannot_set_the_rate_is_refused_before_training():
    with pytest.raises(AbivirnetError, match='ReduceLROnPlateau needs LR_SCHEDULE="constant"'):
        abivirnet.train(tiny(), callbacks=keras.callbacks.ReduceLROnPlateau())


def test_a_workers_captioner_needs_none_of_the_users_files():
    Path("mine.py").write_text("from abivirnet.models import Encoder\nclass Mine(Encoder):\n    name = 'mine'\n")
    load = captioner_loader(STORED / "runs/captions", {"encoder": "mine.py"})
    Path("mine.py").unlink()
    assert "mine" in ENCODERS and load().num_frames


@needs_java
def test_extra_metrics_are_reported_and_the_run_outlives_their_class(caplog):
    type("Mine", (Metric,), {"name": "words", "score": lambda self, captions, references: [1] * len(captions)})
    abivirnet.train(tiny(EXTRA_METRICS=["words", "METEOR"]))
    assert {"words", "METEOR"} <= set(Path("runs/c-demo/history.csv").read_text().splitlines()[0].split(","))
    del METRICS["words"]
    assert find_run(tiny()) == Path("runs/c-demo")

    abivirnet.train(tiny(), callbacks=[keras.callbacks.TerminateOnNaN()])
    assert "the callbacks are not run" in caplog.text


def test_a_run_that_a_callback_stops_at_once_is_not_finished():
    class Stop(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            self.model.stop_training = True

    with pytest.raises(AbivirnetError, match="there is no model"):
        abivirnet.train(tiny(), callbacks=[Stop()])
    assert not Path("runs/c-demo/finished").exists()

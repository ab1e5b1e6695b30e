import csv
from pathlib import Path

import keras
import numpy as np
import pytest

from abivirnet import Settings
from abivirnet.models import Captioner
from abivirnet.search import END
from abivirnet.training.fit import fit
from abivirnet.training.plan import TrainingPlan
from abivirnet.training.self_critical import Reward, advantages
from tests.support import TINY, toy_dataset


def test_the_baseline_is_the_mean_of_the_other_draws():
    assert advantages(np.array([[1.0, 2.0, 6.0], [3.0, 3.0, 3.0]])).tolist() == [[-3, -1.5, 4.5], [0, 0, 0]]


def test_the_end_token_is_part_of_the_reward():
    reward = Reward({"a": [np.array([4, 5, 6, END])], "b": [np.array([7, 8, END])]})
    whole, unended, cut = reward("a", [[4, 5, 6, END], [4, 5, 6], [4, 5, END]])
    assert whole == pytest.approx(10) and whole > unended > cut


def test_the_reward_rises():
    keras.utils.set_random_seed(0)
    dataset = toy_dataset()
    dataset.max_length = 6
    plan = {"BATCH_SIZE": 192, "LR": 0.03, "MAX_UPDATES": 60, "EVAL_EACH": 20}
    settings = Settings(OBJECTIVE="self_critical", INIT_MODEL="unused", **plan)
    fit(Captioner.create(dataset, **TINY), dataset, settings.group(TrainingPlan), Path("run"))
    rewards = [-float(row["loss"]) for row in csv.DictReader(Path("run/history.csv").read_text().splitlines())]
    assert np.isnan(rewards[0]) and rewards[3] > 1.5 * rewards[1] > 0  # the first row validates the starting model

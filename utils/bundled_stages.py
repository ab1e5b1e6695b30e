"""The two stages of the bundled model's training, and each source's share of them."""

from typing import Any, NamedTuple


class Stage(NamedTuple):
    name: str
    shares: dict[str, float]  # of the captions that it sees, in hundredths
    most_frames: int  # a training clip shows a random few, which is cheaper and varies it
    settings: dict[str, Any]  # over the preset's


# Imagined scenes teach the names of things.
NAMING = Stage(
    "naming",
    {
        "clips": 9,
        "photos": 6,
        "scenes": 22,
        "screens": 0.4,
        "crowd": 6,
        "crowd text": 5,
        "clips detailed": 4,
        "photos detailed": 3,
        "scenes detailed": 7,
        "screens detailed": 0.2,
        "crowd detailed": 2.4,
        "msrvtt": 35,
    },
    most_frames=4,
    settings={},
)

# An imagined picture shows every detail of its text, and a real one does not. So details are learned from real ones.
LOOKING = Stage(
    "looking",
    {
        "clips": 5,
        "photos": 4,
        "scenes": 15,
        "screens": 0.3,
        "crowd": 2,
        "retold pictures": 7,
        "retold clips": 11,
        "clips detailed": 2.5,
        "photos detailed": 2,
        "scenes detailed": 3,
        "screens detailed": 0.2,
        "retold pictures detailed": 5,
        "msrvtt": 43,
    },
    most_frames=6,
    settings={"MAX_UPDATES": 2200, "EVAL_EACH": 1100, "LR": 0.002, "DROPOUT_P": 0.25, "WEIGHT_DECAY": 0.2},
)

"""ABiViRNet: describe a video clip in a sentence. Importing this package loads nothing until it is asked."""

from typing import TYPE_CHECKING

from abivirnet._lazy import lazy_exports

if TYPE_CHECKING:
    from abivirnet._errors import AbivirnetError
    from abivirnet.pipeline.captioning import VideoCaptioner, caption, explain
    from abivirnet.pipeline.collection import caption_all
    from abivirnet.pipeline.comparing import compare
    from abivirnet.pipeline.describing import describe
    from abivirnet.pipeline.loading import load_settings
    from abivirnet.pipeline.pretraining import pretrain_motion
    from abivirnet.pipeline.scoring import score
    from abivirnet.pipeline.settings import Settings
    from abivirnet.pipeline.steps import evaluate, extract, load_dataset, run, train
    from abivirnet.pipeline.tuning import tune

__version__ = "0.1.0"
__all__ = [
    "AbivirnetError",
    "Settings",
    "VideoCaptioner",
    "caption",
    "caption_all",
    "compare",
    "describe",
    "evaluate",
    "explain",
    "extract",
    "load_dataset",
    "load_settings",
    "pretrain_motion",
    "run",
    "score",
    "train",
    "tune",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "_errors": ["AbivirnetError"],
        "pipeline.captioning": ["VideoCaptioner", "caption", "explain"],
        "pipeline.collection": ["caption_all"],
        "pipeline.comparing": ["compare"],
        "pipeline.describing": ["describe"],
        "pipeline.loading": ["load_settings"],
        "pipeline.pretraining": ["pretrain_motion"],
        "pipeline.scoring": ["score"],
        "pipeline.settings": ["Settings"],
        "pipeline.steps": ["evaluate", "extract", "load_dataset", "run", "train"],
        "pipeline.tuning": ["tune"],
    },
)

from . import (
    backbones as backbones,
    cli as cli,
    data as data,
    layers as layers,
    metrics as metrics,
    models as models,
    search as search,
    video as video,
)
from .base.messages import AbivirnetError as AbivirnetError
from .commands.caption import caption as caption, caption_all as caption_all, explain as explain
from .commands.compare import compare as compare
from .commands.correct import correct as correct
from .commands.describe import describe as describe
from .commands.evaluate import evaluate as evaluate
from .commands.export import export as export
from .commands.extract import extract as extract, load_dataset as load_dataset
from .commands.find import find as find
from .commands.label import label as label
from .commands.narrate import narrate as narrate
from .commands.pretrain_motion import pretrain_motion as pretrain_motion
from .commands.run import run as run
from .commands.score import score as score
from .commands.train import train as train
from .commands.tune import tune as tune
from .inference.clip_caption import RatedCaption as RatedCaption
from .inference.video_captioner import VideoCaptioner as VideoCaptioner
from .settings import Settings as Settings, load_settings as load_settings

__version__: str

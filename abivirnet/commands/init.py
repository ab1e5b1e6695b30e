"""`abivirnet init`: a config.py for someone with no checkout."""

from pathlib import Path

from abivirnet.base.files import write_text
from abivirnet.base.messages import AbivirnetError
from abivirnet.settings.config_files import PRESETS, read_config

_HEAD = '''"""Edit this file, then run `abivirnet run` beside it. As it stands, it runs a demo on drawn clips."""

VIDEOS = None  # a folder of video files, such as "data/videos"
CAPTIONS = None  # a caption file, or a list of them: "clip id<TAB>caption" lines, CSV or JSON
STORE_PATH = None  # where the model and its scores go; None is under runs/, named after the data and the preset

# A preset fills in whatever is not set here. None is "recommended", or "demo" while no data is named. The presets:
{presets}
PRESET = None

# The recommended preset's values. Uncomment those that you change.
'''


def write_config(folder: Path) -> Path:
    path = folder / "config.py"
    presets = "\n".join(f"#   {file.stem}" for file in sorted(PRESETS.glob("*.yaml")))
    values = "".join(f"# {key} = {value!r}\n" for key, value in read_config(PRESETS / "recommended.yaml").items())
    if path.exists():
        raise AbivirnetError(f"{path} already exists. Edit it, or name another folder.")
    write_text(path, _HEAD.format(presets=presets) + values)
    return path

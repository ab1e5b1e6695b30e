"""Speech and on-screen text in; a timed script, a voice and a mix out. It needs the `narrate` extra."""

import os
from importlib.util import find_spec

from abivirnet.base.messages import AbivirnetError

# ONNX Runtime reports its use to its maker, unless it finds this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def check_extra(job: str) -> None:
    if not all(map(find_spec, ("onnxruntime", "piper", "rapidocr"))):
        raise AbivirnetError(f'{job} needs the extra `narrate`. In the checkout, run: pip install -e ".[narrate]"')

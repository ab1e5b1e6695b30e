"""Converts in a process of its own, so that the caller needs neither TensorFlow nor the converter's memory."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.runtime import configure_tensorflow

_USERS_FAULT = 3  # exit statuses
_CANNOT_WRITE = 4


class CannotConvert(AbivirnetError):
    """The Keras network may serve instead."""

    @classmethod
    def for_want_of(cls, package: str) -> "CannotConvert":
        return cls(f"LiteRT graphs need {package}, which is not installed. Install it with pip.")


@contextmanager
def falling_back() -> Iterator[None]:
    """Leaves the block with a warning where it cannot convert, for the code after it to use Keras."""
    try:
        yield
    except CannotConvert as error:
        log.warning(f"{error} Until then, Keras serves, more slowly.")


def missing_package() -> str | None:
    packages = {"ai_edge_litert": "ai-edge-litert", "tensorflow": "tensorflow"}
    return next((package for module, package in packages.items() if not find_spec(module)), None)


def convert_in_child(maker: str, folder: Path, **arguments: Any) -> dict[str, Any]:
    """Calls `maker`, a `module:function` that writes graphs in `folder`, and returns the facts that it returns."""
    if package := missing_package():
        raise CannotConvert.for_want_of(package)
    environment = {"KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1", "PYTHONPATH": os.pathsep.join(sys.path)}
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=json.dumps([maker, folder, arguments], default=os.fspath),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if child.returncode not in (0, _USERS_FAULT, _CANNOT_WRITE):
        last_line = child.stderr.strip().rpartition("\n")[2][:300]
        reason = "it was killed, perhaps for want of memory" if child.returncode < 0 else last_line
        raise CannotConvert(f"The conversion to LiteRT failed ({reason}). Remove that cause, and try again.")
    answer = json.loads(child.stdout)
    if child.returncode == _CANNOT_WRITE:
        raise OSError(*answer)
    if child.returncode:
        raise AbivirnetError(answer)
    return answer


def _main() -> int:
    maker, folder, arguments = json.load(sys.stdin)
    configure_tensorflow()
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # so that what libraries print is not taken for the answer
        try:
            json.dump(resolve_name(maker)(Path(folder), **arguments), answer)
        except AbivirnetError as error:
            json.dump(str(error), answer)
            return _USERS_FAULT
        except OSError as error:
            if not Path(str(error.filename)).is_relative_to(folder):
                raise
            json.dump([error.errno, error.strerror, str(error.filename)], answer)
            return _CANNOT_WRITE
    return 0


if __name__ == "__main__":
    sys.exit(_main())

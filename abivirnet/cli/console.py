"""Results to standard output; messages and errors, without tracebacks, to standard error."""

import errno
import io
import logging
import os
import sys
from collections.abc import Callable, Iterable

from tqdm import tqdm

from abivirnet.base.files import writing
from abivirnet.base.messages import AbivirnetError, log

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Messages(logging.Handler):
    """Writes above any progress bar, and remembers whether something failed."""

    failed = False

    def emit(self, record: logging.LogRecord) -> None:
        self.failed |= record.levelno >= logging.ERROR
        label = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        tqdm.write(label + record.getMessage(), sys.stderr)


def print_results(command: Callable[[], Iterable[str]]) -> int:
    """Prints the lines that `command` gives. Returns the exit status, which is 1 if any file was skipped."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # Windows would write a file or a pipe in its code page, and WebVTT, JSON and the pages must be UTF-8.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    messages = _Messages()
    before = log.level, log.propagate
    log.addHandler(messages)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        for line in command():
            with writing("Standard output"):
                tqdm.write(line, sys.stdout)
                sys.stdout.flush()
    except AbivirnetError as error:
        log.error(str(error))
    except UnicodeEncodeError as error:
        log.error(f"{error.object!a} cannot be written as {error.encoding}. Set PYTHONUTF8=1, and run it again.")
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        fix = " Make room, and run the same command again." if error.errno in _NO_ROOM else ""
        log.error(f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}.{fix}")
    except KeyboardInterrupt:
        log.error("Interrupted. The same command goes on from what was saved.")
        return 130
    finally:
        log.removeHandler(messages)
        log.setLevel(before[0])
        log.propagate = before[1]
    return int(messages.failed)

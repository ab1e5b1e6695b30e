"""Describes a library's uploads in turn. The queue is in the library, so it goes on after a restart."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

from abivirnet.base.messages import AbivirnetError, kept_warnings, log
from abivirnet.data.features.identity import frames_key
from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.inference.whole_video import Incomplete, describe_video
from abivirnet.library.database import Library
from abivirnet.library.uploads import Upload, change_state, list_uploads, uploads_folder
from abivirnet.library.videos import add_video, find_video, look_at, present_file
from abivirnet.server.turns import Turns

_CHECK_SECONDS = 0.5


class _Unwanted(Exception):
    """The upload was cancelled or removed, or the server is stopping."""


@dataclass
class UploadWorker:
    library: Library
    captioner: VideoCaptioner
    identity: str  # of the captioner
    turns: Turns
    is_stopping: Callable[[], bool]

    def __post_init__(self) -> None:
        self.shares: dict[int, float] = {}  # how much of an upload is done
        self.unsaved_faults: dict[int, str] = {}  # a full disk cannot be noted on that disk
        self.wake = threading.Event()

    def run(self) -> None:
        while not self.is_stopping():
            self.wake.clear()
            try:
                waiting = self._waiting()
            except (AbivirnetError, OSError):  # the pages' own requests report it
                waiting = []
            if waiting:
                self._finish(waiting[0])
            else:
                self.wake.wait(_CHECK_SECONDS)

    def _waiting(self) -> list[Upload]:
        with self.library.reading() as database:
            return [
                one for one in list_uploads(database) if one.state == "waiting" and one.id not in self.unsaved_faults
            ]

    def _finish(self, upload: Upload) -> None:
        path = uploads_folder(self.library) / upload.name
        try:
            with kept_warnings() as warnings:
                key = self._add(upload, path)
            detail = " ".join(warning.getMessage() for warning in warnings)
            change_state(self.library, upload.id, ("waiting",), "done", detail.replace(str(path), "It"), key)
        except _Unwanted:
            pass
        except Exception as error:  # whatever it is, the other uploads still get their turns
            self._fail(upload, str(error).replace(str(path), "It"))
        finally:
            self.shares.pop(upload.id, None)

    def _fail(self, upload: Upload, detail: str) -> None:
        log.warning(f"{upload.name}: {detail}")
        try:
            change_state(self.library, upload.id, ("waiting",), "failed", detail)
        except (AbivirnetError, OSError):
            self.unsaved_faults[upload.id] = detail

    def _add(self, upload: Upload, path: Path) -> str:
        """Returns its key."""
        file = look_at(self.library, path, PurePath(upload.name), frames_key)
        with self.library.reading() as database:
            known = find_video(database, file.key)
            known_file = known and present_file(database, known)
        if known and known_file:
            if known_file != path:
                log.warning(f"{path} is already in the library, as {known.name}.")
                path.unlink()
            return file.key
        checked = time.monotonic()

        def advance(seconds: float, length: float | None) -> None:
            nonlocal checked
            self.shares[upload.id] = min(seconds / length, 1) if length else 0
            self.turns.give_way()
            if time.monotonic() > checked + _CHECK_SECONDS:
                checked = time.monotonic()
                self._check_wanted(upload)

        with self.turns.taken():
            cues = describe_video(self.captioner, path, advance)
        if upload not in self._waiting():
            raise _Unwanted
        add_video(self.library, file, "" if isinstance(cues, Incomplete) else self.identity, cues)
        return file.key

    def _check_wanted(self, upload: Upload) -> None:
        if self.is_stopping() or upload not in self._waiting():
            raise _Unwanted

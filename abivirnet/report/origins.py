"""Whether what was written of a video is still current."""

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from abivirnet.base.files import digest
from abivirnet.base.messages import log
from abivirnet.base.outputs import Receipt
from abivirnet.data.features.identity import frames_key
from abivirnet.video.source_key import source_key


class Standing(Enum):
    DUE = auto()  # missing, or ours and outdated
    CURRENT = auto()
    USERS = auto()  # edited, or not ours


class Origin:
    """A video as it is before it is read, and the hash of the `captioner` that is to describe it."""

    def __init__(self, video: Path, captioner: str) -> None:
        self.video = video
        self._captioner = captioner
        self._stamp = _stamp(video)

    def receipt(self) -> Receipt:
        """A video that grew while it was read gets no hash, and so counts as changed."""
        content = _content(self.video) if _stamp(self.video) == self._stamp else None
        return {"stamp": self._stamp, "content": content, "captioner": self._captioner}

    def standing(self, what: str, written: str, receipts: Sequence[Receipt]) -> Standing:
        """Of an output with the hash `written`. A correction outlives its model, but not its video."""
        for receipt in reversed(receipts):
            if receipt["written"] == written:
                is_current = receipt.get("captioner") == self._captioner and self._is_video_of(receipt)
                return Standing.CURRENT if is_current else Standing.DUE
        if receipts and "stamp" in receipts[-1] and not self._is_video_of(receipts[-1]):
            log.error(
                f"{what} has been edited, and {self.video} has changed since. "
                "To have it made again, keep a copy and delete it. Skipped."
            )
        return Standing.USERS

    def _is_video_of(self, receipt: Receipt) -> bool:
        if receipt["stamp"] == self._stamp:
            return True
        return receipt["content"] is not None and receipt["content"] == _content(self.video)


def _stamp(video: Path) -> str | None:
    """Its place, size and time: while those hold, it need not be read."""
    with suppress(OSError):  # decoding then says why it cannot be read
        return digest(source_key(video))[:32]
    return None


def _content(video: Path) -> str | None:
    with suppress(OSError):
        return digest(frames_key(video))[:32]
    return None

"""Decoding video files and sampling their frames."""

from abivirnet.video.frames import read_frames

__all__ = ["read_frames"]

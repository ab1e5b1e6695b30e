"""Which clips earlier releases read otherwise, so that what they cached of them is made again."""

from itertools import pairwise
from pathlib import Path

import av

from abivirnet.base.messages import AbivirnetError
from abivirnet.video.alpha import has_alpha_beside
from abivirnet.video.aperture import hidden_margins
from abivirnet.video.clip import Clip
from abivirnet.video.container import first_tick, open_video, stored_size, video_streams
from abivirnet.video.display import has_alpha, is_mirrored, is_untagged_hd
from abivirnet.video.hdr import is_hdr
from abivirnet.video.mpeg import is_mpeg, keyframes_of
from abivirnet.video.packets import decode_all
from abivirnet.video.pictures import is_animated, is_picture_file, is_transparent, open_picture, pictures_in
from abivirnet.video.sizes import reduction, room_for

_SEEK_MARGIN = 15  # seconds before a span at which it looked for an MPEG stream's keyframe


def was_read_alike(clip: Clip, is_timed: bool = False) -> bool:
    """By release d9a357f. `is_timed` is for a whole video whose cached times matter, as a span's do."""
    try:
        if clip.path.is_dir() or is_picture_file(clip.path):
            return _pictures_alike(clip)
        with open_video(clip.path) as stream, room_for(*stored_size(stream)):
            return _times_alike(clip, stream, is_timed or bool(clip.span)) and _frames_alike(clip, stream)
    except AbivirnetError:
        return False


def was_left_as_stored(path: Path) -> bool:
    """Whether the first features to be named by content were of combed, uncropped or wrongly opaque frames."""
    if path.is_dir() or is_picture_file(path):
        return False
    try:
        with open_video(path) as stream, room_for(*stored_size(stream)):
            frame = next(decode_all(stream, Clip(path)), None)
            return frame is not None and _was_left_as_stored(stream, frame)
    except AbivirnetError:
        return False


def _was_left_as_stored(stream: av.VideoStream, frame: av.VideoFrame) -> bool:
    is_opaque_wrongly = has_alpha_beside(stream) or (is_hdr(frame) and has_alpha(frame))
    return frame.interlaced_frame or is_opaque_wrongly or any(hidden_margins(stream))


def _pictures_alike(clip: Clip) -> bool:
    for path in pictures_in(clip.path) if clip.path.is_dir() else [clip.path]:
        with open_picture(path) as picture:
            if (path == clip.path and is_animated(picture)) or reduction(*picture.size) > 1 or is_transparent(picture):
                return False
    return True


def _times_alike(clip: Clip, stream: av.VideoStream, is_timed: bool) -> bool:
    tick = stream.time_base or 0
    if is_timed and abs(first_tick(stream) - (stream.start_time or 0)) * tick >= 0.001:
        return False
    keyframes = keyframes_of(clip.path) if is_mpeg(stream) else []
    if any(keyframe.shift for keyframe in keyframes):
        return False
    gaps = [(later.time - earlier.time) * tick for earlier, later in pairwise(keyframes)]
    return not (is_timed and keyframes) or max(gaps, default=_SEEK_MARGIN) < _SEEK_MARGIN


def _frames_alike(clip: Clip, stream: av.VideoStream) -> bool:
    if stream is not video_streams(stream.container)[0] or reduction(*stored_size(stream)) > 1:
        return False
    frame = next(decode_all(stream, Clip(clip.path)), None)
    if frame is None or _was_left_as_stored(stream, frame):
        return False
    if is_hdr(frame) or is_mirrored(frame) or is_untagged_hd(frame):
        return False
    return not has_alpha(frame) or bool(frame.to_ndarray(format="rgba")[..., 3].min() == 255)

"""Interlaced frames, whose odd and even lines are of different moments."""

import av
from av.filter import Graph

_LEAST_SIDE = 8  # that the filter takes


def deinterlaced(frame: av.VideoFrame) -> av.VideoFrame:
    """From its first field alone, since the frames beside it may not have been decoded."""
    if not frame.interlaced_frame or min(frame.width, frame.height) < _LEAST_SIDE:
        return frame
    graph = Graph()
    graph.threads = 1
    layout = {"video_size": f"{frame.width}x{frame.height}", "pix_fmt": frame.format.name, "time_base": "1"}
    source = graph.add("buffer", **layout, colorspace=str(frame.colorspace), range=str(frame.color_range))
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink"))
    for _ in range(2):  # it gives a frame once it has the next, and makes its first from one field
        graph.vpush(frame)
    return graph.vpull()

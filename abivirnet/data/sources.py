"""The files of a corpus: its captions, its videos, and any precomputed features."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions import Annotations
from abivirnet.data.clip_ids import VideoIndex, by_their_ends, without_common_suffix
from abivirnet.data.features.precomputed import index_precomputed
from abivirnet.data.options import DataOptions, FeatureOptions
from abivirnet.video.clip import Clip, Span

_SPAN_IN_ID = re.compile(r"@[\d.]+-[\d.]+$")


class Sources:
    """Finds the files, and decodes none.

    Attributes:
        precomputed: Stream name to clip id to its file.
        extracted: The streams that a backbone makes from the videos.
        spans: Clip id to its video and times, for clips that are parts of a video. The captions give these.
        annotations: The captions, where they do not come from files.
    """

    def __init__(self, data: DataOptions, features: FeatureOptions, store: Path) -> None:
        self.data = data
        self.precomputed = {
            name: index_precomputed(name, [data.DATA_ROOT_PATH / path for path in paths], store)
            for name, paths in features.FEATURE_FILES.items()
            if name in features.FEATURE_NAMES
        }
        self.extracted = [name for name in features.FEATURE_NAMES if name not in self.precomputed]
        self.spans: dict[str, tuple[str, Span]] = {}
        self.annotations: Annotations | None = None
        self._videos: Mapping[str, Path] = {}
        try:
            self._videos = VideoIndex(data.DATA_ROOT_PATH / data.VIDEOS) if data.VIDEOS else {}
        except AbivirnetError:
            if self.extracted:  # otherwise the videos only illustrate the report
                raise

    def take(self, annotations: Annotations, videos: Mapping[str, Path]) -> None:
        """In place of CAPTIONS and VIDEOS."""
        self.annotations = annotations
        self.spans = annotations.spans
        self._videos = videos

    def has_file_like(self, clip: str) -> bool:
        """Whether a video or some features have this name, in whichever folder."""
        name = clip.rpartition("/")[2]
        return name in self._names or any(clip in files for files in self.precomputed.values())

    @cached_property
    def _names(self) -> set[str]:
        names = [name for files in (self._videos, *self.precomputed.values()) for name in files]
        return {name.rpartition("/")[2] for name in names}

    def match_loosely(self, clips: Collection[str]) -> None:
        """Finds the files of ids that name another machine's folders, and features whose names all have a suffix."""
        if isinstance(self._videos, VideoIndex):
            videos = set(map(self.video_id, clips))
            self._videos.regroup_pictures(videos)
            self._videos.find_moved(videos)
        for name, files in self.precomputed.items():
            files = without_common_suffix(files, clips)
            for clip, key in by_their_ends(set(clips) - files.keys(), files.keys() - set(clips)).items():
                files[clip] = files.pop(key)
            self.precomputed[name] = files

    def video_id(self, clip: str) -> str:
        return self.spans[clip][0] if clip in self.spans else clip

    def whole_videos(self, clips: Collection[str]) -> dict[str, str]:
        """Each clip's video, under one id however many ids and links lead to its file."""
        ids = {clip: _SPAN_IN_ID.sub("", self.video_id(clip)) for clip in clips}  # features may be named by span
        first_ids: dict[Path, str] = {}
        same_as = {}
        for video in sorted(set(ids.values())):
            with suppress(KeyError, AbivirnetError):
                same_as[video] = first_ids.setdefault(self._videos[video].resolve(), video)
        return {clip: same_as.get(video, video) for clip, video in ids.items()}

    def video(self, clip: str) -> Clip:
        return Clip(self._videos[self.video_id(clip)], self.spans[clip][1] if clip in self.spans else None)

    def videos_of(self, clips: Iterable[str]) -> dict[str, Clip]:
        videos = {}
        for clip in clips:
            with suppress(KeyError, AbivirnetError):
                videos[clip] = self.video(clip)
        return videos

    def files_of(self, clip: str) -> set[Path]:
        """By which two sources can be seen to share a video."""
        videos = {video.path.resolve() for video in self.videos_of([clip]).values()}
        return videos | {files[clip].resolve() for files in self.precomputed.values() if clip in files}

    def has(self, clip: str) -> bool:
        has_video = not self.extracted or self.video_id(clip) in self._videos
        return has_video and all(clip in files for files in self.precomputed.values())

    def clips(self, besides: Collection[str] = ()) -> list[str]:
        """One id for each file, apart from the files that the clips in `besides` use."""
        if not (self.extracted and isinstance(self._videos, VideoIndex)):
            return [clip for clip in next(iter(self.precomputed.values()), {}) if clip not in besides]
        taken = {self._videos[video] for video in map(self.video_id, besides) if video in self._videos}
        return [clip for clip, path in self._videos.by_path().items() if path not in taken]

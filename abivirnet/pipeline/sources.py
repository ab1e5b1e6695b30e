"""Where each stream's features come from: precomputed files, or a backbone on the videos."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from abivirnet._errors import AbivirnetError
from abivirnet.data.clip_ids import VideoIndex
from abivirnet.data.demo import draw_demo
from abivirnet.data.extraction import extract_features
from abivirnet.data.feature_store import StoredFeatures, Stream
from abivirnet.data.precomputed import check_precomputed, index_precomputed
from abivirnet.pipeline.extractor import Extractor
from abivirnet.pipeline.settings import Settings
from abivirnet.pipeline.spreading import spread
from abivirnet.video.clip import Clip, Span

_CLIPS_A_TASK = 4  # so that a worker decodes one while it embeds another


class Sources:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._cache = settings, settings.CACHE_PATH / "features"
        root, names = settings.DATA_ROOT_PATH, settings.FEATURE_NAMES
        self.caption_files = [root / path for path in settings.CAPTIONS or ()]
        folder = root / (settings.VIDEOS or "")
        if settings.is_demo:
            folder, captions = draw_demo(settings.CACHE_PATH / "demo")
            self.caption_files = [captions]
        self.precomputed = {
            name: index_precomputed(name, [root / path for path in paths], self._cache)
            for name, paths in settings.FEATURE_FILES.items()
            if name in names
        }
        self.extracted = [name for name in names if name not in self.precomputed]
        self._videos: Mapping[str, Path] = {}
        if self.extracted:
            self._videos = VideoIndex(folder)
        elif settings.VIDEOS:  # then they only illustrate the report
            with suppress(AbivirnetError):
                self._videos = VideoIndex(folder)
        self.spans: dict[str, tuple[str, Span]] = {}  # for the clips that are parts of a video

    def video_id(self, clip: str) -> str:
        return self.spans[clip][0] if clip in self.spans else clip

    def video(self, clip: str) -> Clip:
        return Clip(self._videos[self.video_id(clip)], self.spans[clip][1] if clip in self.spans else None)

    def videos_of(self, clips: Iterable[str]) -> dict[str, Clip]:
        videos = {}
        for clip in clips:
            with suppress(KeyError, AbivirnetError):
                videos[clip] = self.video(clip)
        return videos

    def has(self, clip: str) -> bool:
        has_video = not self.extracted or self.video_id(clip) in self._videos
        return has_video and all(clip in files for files in self.precomputed.values())

    def clips(self, besides: Collection[str] = ()) -> list[str]:
        """One id for each file, apart from the files that the clips in `besides` use."""
        if not (self.extracted and isinstance(self._videos, VideoIndex)):
            return [clip for clip in next(iter(self.precomputed.values())) if clip not in besides]
        taken = {self._videos[video] for video in map(self.video_id, besides) if video in self._videos}
        return [clip for clip, path in self._videos.by_path().items() if path not in taken]

    def features(self, clips: Sequence[str]) -> tuple[StoredFeatures, list[Stream]]:
        """Extracts what is not cached. A video that cannot be read is reported and left out."""
        settings = self._settings
        files = {name: {clip: found[clip] for clip in clips} for name, found in self.precomputed.items()}
        streams = {name: check_precomputed(name, found) for name, found in files.items()}
        if self.extracted:
            weights = {name: settings.weights_of(name) for name in self.extracted}
            extractor = Extractor(weights, settings.PRECISION, settings.JIT_COMPILE, settings.NUM_FRAMES, self._cache)
            for name, backbone in extractor.backbones.items():
                streams[name] = Stream(name, backbone.width, backbone.fingerprint, str(weights[name] or "") or None)
            videos = {clip: self.video(clip) for clip in clips}
            embed = partial(spread, extractor, scheduler=settings.SCHEDULER, per_task=_CLIPS_A_TASK)
            files |= extract_features(videos, extractor.backbones.values(), settings.NUM_FRAMES, self._cache, embed)
        names = settings.FEATURE_NAMES
        whole = [clip for clip in clips if all(clip in files[name] for name in names)]
        stacked = {clip: [files[name][clip] for name in names] for clip in whole}
        return StoredFeatures(stacked, settings.NUM_FRAMES), [streams[name] for name in names]

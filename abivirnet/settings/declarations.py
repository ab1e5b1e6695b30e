"""Gathers every group of options into one `Settings`, and checks them against each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import ValidationInfo, model_validator

from abivirnet.backbones.table import BACKBONES
from abivirnet.base.options import OptionGroup
from abivirnet.data.folders import is_library
from abivirnet.data.options import DataOptions, FeatureOptions, MixtureOptions, VocabularyOptions
from abivirnet.models.architecture import NetworkOptions
from abivirnet.models.encoders.table import ENCODERS
from abivirnet.search import SearchOptions
from abivirnet.settings.groups import HardwareOptions, NetworkSettings, RunOptions, SearchSettings, TuningOptions
from abivirnet.training.plan import TrainingPlan

Group = TypeVar("Group", bound=OptionGroup)
PRESET_APPLIED = "preset applied"  # the validation context of `load_settings`


class CorpusOptions(HardwareOptions, FeatureOptions, VocabularyOptions, MixtureOptions, DataOptions):
    """All that it takes to read a corpus and give it features."""

    @property
    def imagines_features(self) -> bool:
        return self.TEXT_ONLY_CLIPS or any(source.TEXT_ONLY_CLIPS for source in self.EXTRA_DATA.values())

    @property
    def is_demo(self) -> bool:
        return not (self.VIDEOS or self.CAPTIONS or self.FEATURE_FILES)

    def library_among(self, captions: Sequence[Path] | None) -> Path | None:
        """A library gives both captions and videos."""
        paths = (self.DATA_ROOT_PATH / path for path in captions or ())
        return next(filter(is_library, paths), None)

    def weights_of(self, name: str) -> Path | None:
        """A backbone's weights, where they are named: under DATA_ROOT_PATH, or else where a run here wrote them."""
        shared = BACKBONES[name].shares_weights_of if name in BACKBONES else ""
        path = self.BACKBONE_WEIGHTS.get(name) or self.BACKBONE_WEIGHTS.get(shared)
        if path and ((self.DATA_ROOT_PATH / path).exists() or not path.exists()):
            path = self.DATA_ROOT_PATH / path
        return path and path.absolute()


class Settings(TuningOptions, SearchSettings, TrainingPlan, NetworkSettings, CorpusOptions, RunOptions):
    """A checked, frozen set of settings, each an attribute. Make one with `load_settings`, which applies the preset."""

    @model_validator(mode="after")
    def _check_together(self, info: ValidationInfo) -> Self:
        if self.PRESET and info.context != PRESET_APPLIED:
            raise ValueError("A PRESET is applied by load_settings(PRESET=...), not by Settings(...).")
        if self.ENCODER not in ENCODERS:
            raise ValueError(
                f"ENCODER is {self.ENCODER!r}. Use {', '.join(ENCODERS)}, or define that one in config.py."
            )
        if self.ENCODER != "lstm" and not self.ENCODER_LAYERS:
            raise ValueError(f"ENCODER_LAYERS is 0, so the {self.ENCODER} encoder would be left out. Set it to 1.")
        backbones = ", ".join(BACKBONES)
        if len(set(self.FEATURE_NAMES)) < len(self.FEATURE_NAMES):
            raise ValueError(f"FEATURE_NAMES has a name twice: {list(self.FEATURE_NAMES)}. Give each once.")
        for captions in (self.CAPTIONS, *(source.CAPTIONS for source in self.EXTRA_DATA.values())):
            if captions and captions[1:] and self.library_among(captions):
                raise ValueError("CAPTIONS names a library and something else. Give one of them in EXTRA_DATA.")
        has_videos = self.VIDEOS or self.is_demo or self.library_among(self.CAPTIONS)
        for name in self.FEATURE_NAMES:
            if name not in BACKBONES and name not in self.FEATURE_FILES:
                raise ValueError(f"FEATURE_NAMES has {name!r}. Use one of {backbones}, or a key of FEATURE_FILES.")
            if name not in self.FEATURE_FILES and not has_videos:
                raise ValueError(f"Nothing gives the {name} features. Set VIDEOS to a folder, or set FEATURE_FILES.")
        if unknown := self.BACKBONE_WEIGHTS.keys() - BACKBONES.keys():
            raise ValueError(f"BACKBONE_WEIGHTS has {min(unknown)!r}, which is none of {backbones}.")
        if (self.SPLIT == "lists") != bool(self.SPLIT_LISTS) and self.SPLIT != "auto":
            raise ValueError('SPLIT = "lists" and SPLIT_LISTS go together. Set both, or leave SPLIT at "auto".')
        if self.SPLIT_BY_FILM and (self.SPLIT not in ("auto", "random") or self.SPLIT_LISTS):
            raise ValueError('SPLIT_BY_FILM draws its own split. Set SPLIT = "random", and no SPLIT_LISTS.')
        if self.VAL_FRACTION + self.TEST_FRACTION >= 1:
            raise ValueError("VAL_FRACTION and TEST_FRACTION leave no clips to train on. Lower them.")
        is_plain_siglip = self.NORMALIZE_FEATURES and list(self.FEATURE_NAMES) == ["siglip"]
        if (self.imagines_features or self.WORD_GROUNDING_SIZE) and not is_plain_siglip:
            raise ValueError('TEXT_ONLY_CLIPS and WORD_GROUNDING_SIZE need FEATURE_NAMES = ["siglip"], normalised.')
        if self.LR_DECAY and (self.LR_SCHEDULE != "constant" or self.WARMUP_UPDATES):
            raise ValueError('LR_DECAY is a schedule of its own. Set LR_SCHEDULE = "constant" and WARMUP_UPDATES = 0.')
        if self.WORD_COVERAGE and not self.WORD_GROUNDING_SIZE:
            raise ValueError("WORD_COVERAGE needs word grounding. Set WORD_GROUNDING_SIZE, such as to 256.")
        for name, source in self.EXTRA_DATA.items():
            if unused := source.FEATURE_FILES.keys() - set(self.FEATURE_NAMES):
                raise ValueError(f"EXTRA_DATA's {name} has {min(unused)} features, which FEATURE_NAMES lacks.")
            lacking = [one for one in self.FEATURE_NAMES if one not in source.FEATURE_FILES]
            has_videos = source.VIDEOS or self.library_among(source.CAPTIONS)
            if lacking and not (source.TEXT_ONLY_CLIPS or (has_videos and set(lacking) <= BACKBONES.keys())):
                raise ValueError(
                    f"Nothing gives the {lacking[0]} features of EXTRA_DATA's {name}. "
                    "Give it VIDEOS, FEATURE_FILES or TEXT_ONLY_CLIPS."
                )
        return self

    def group(self, kind: type[Group], **changes: Any) -> Group:
        """One group alone, for a stage that needs no more."""
        return kind.model_construct(**{name: getattr(self, name) for name in kind.model_fields} | changes)

    def network_options(self) -> NetworkOptions:
        return NetworkOptions(**self.group(NetworkSettings).model_dump(by_alias=True))

    def search_options(self) -> SearchOptions:
        chosen = self.group(SearchSettings).model_dump(by_alias=True)
        return SearchOptions(**chosen, max_length=self.MAX_CAPTION_LENGTH, seed=self.SEED)

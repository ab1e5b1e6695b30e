"""Gathers every group of options into one `Settings`, and checks them against each other."""

from pathlib import Path
from typing import Any, Self

from pydantic import ValidationInfo, create_model, model_validator

from abivirnet._options import CHECKED, Group, settings_of
from abivirnet.backbones.table import BACKBONES
from abivirnet.data.options import DataOptions, FeatureOptions, MixtureOptions, VocabularyOptions
from abivirnet.models.architecture import NetworkOptions
from abivirnet.models.encoders.table import ENCODERS
from abivirnet.search import SearchOptions
from abivirnet.settings.options import RunOptions, TuningOptions
from abivirnet.training.plan import TrainingPlan

GROUPS: dict[str, Any] = {
    "Run": RunOptions,
    "Data": DataOptions,
    "More data": MixtureOptions,
    "Vocabulary": VocabularyOptions,
    "Features": FeatureOptions,
    "Model": NetworkOptions,
    "Training": TrainingPlan,
    "Search": SearchOptions,
    "Tuning": TuningOptions,
}

PRESET_APPLIED = "preset applied"  # the validation context of `load_settings`

_FIELDS: dict[str, Any] = {
    name: (field.type, field) for group in GROUPS.values() for name, field in settings_of(group).items()
}
_Declared: Any = create_model("_Declared", __config__=CHECKED | {"frozen": True}, **_FIELDS)


class Settings(_Declared):
    """A checked, frozen set of settings. Make one with `load_settings`, which also applies the preset."""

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
        for name in self.FEATURE_NAMES:
            if name not in BACKBONES and name not in self.FEATURE_FILES:
                raise ValueError(f"FEATURE_NAMES has {name!r}. Use one of {backbones}, or a key of FEATURE_FILES.")
            if name not in self.FEATURE_FILES and self.VIDEOS is None and not self.is_demo:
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
        if self.WORD_COVERAGE and not self.WORD_GROUNDING_SIZE:
            raise ValueError("WORD_COVERAGE needs word grounding. Set WORD_GROUNDING_SIZE, such as to 256.")
        if self.OBJECTIVE == "self_critical" and not (self.INIT_MODEL and self.CAPTIONS_PER_CLIP > 1):
            raise ValueError("Self-critical training needs a trained INIT_MODEL, and CAPTIONS_PER_CLIP of 2 or more.")
        if self.OBJECTIVE == "self_critical" and self.DISTRIBUTE:
            raise ValueError("Self-critical training runs on one device. Set DISTRIBUTE = None.")
        asks_to_rehearse = "REHEARSAL" in self.model_fields_set and self.REHEARSAL
        if self.OBJECTIVE == "self_critical" and (self.EXTRA_DATA or asks_to_rehearse):
            raise ValueError("Self-critical training takes one source. Leave out EXTRA_DATA and REHEARSAL.")
        for name, source in self.EXTRA_DATA.items():
            if unused := source.FEATURE_FILES.keys() - set(self.FEATURE_NAMES):
                raise ValueError(f"EXTRA_DATA's {name} has {min(unused)} features, which FEATURE_NAMES lacks.")
            lacking = [one for one in self.FEATURE_NAMES if one not in source.FEATURE_FILES]
            if lacking and not (source.TEXT_ONLY_CLIPS or (source.VIDEOS and set(lacking) <= BACKBONES.keys())):
                raise ValueError(
                    f"Nothing gives the {lacking[0]} features of EXTRA_DATA's {name}. "
                    "Give it VIDEOS, FEATURE_FILES or TEXT_ONLY_CLIPS."
                )
        return self

    @property
    def imagines_features(self) -> bool:
        return self.TEXT_ONLY_CLIPS or any(source.TEXT_ONLY_CLIPS for source in self.EXTRA_DATA.values())

    @property
    def is_demo(self) -> bool:
        return not (self.VIDEOS or self.CAPTIONS or self.FEATURE_FILES)

    def weights_of(self, name: str) -> Path | None:
        """A backbone's weights, where they are named: under DATA_ROOT_PATH, or else where a run here wrote them."""
        shared = BACKBONES[name].shares_weights_of if name in BACKBONES else ""
        path = self.BACKBONE_WEIGHTS.get(name) or self.BACKBONE_WEIGHTS.get(shared)
        if path and ((self.DATA_ROOT_PATH / path).exists() or not path.exists()):
            path = self.DATA_ROOT_PATH / path
        return path and path.absolute()

    def group(self, kind: type[Group], **others: Any) -> Group:
        """One group of options, for the code that needs no more."""
        return kind(**{field.name: getattr(self, name) for name, field in settings_of(kind).items()} | others)

    def search_options(self) -> SearchOptions:
        return self.group(SearchOptions, seed=self.SEED)

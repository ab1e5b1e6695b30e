"""Where a corpus is, how it is split, and what is taken of its captions and its clips."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from abivirnet.base.options import (
    ANY_CASE,
    COMMAS,
    Count,
    OptionGroup,
    Share,
    UserPath,
    Whole,
    option,
    with_keys_of,
)
from abivirnet.data.captions.table import layout_name

Paths = Annotated[
    tuple[UserPath, ...], BeforeValidator(lambda value: [value] if isinstance(value, (str, Path)) else value)
]
StreamName = Annotated[str, Field(pattern=r"^[\w.-]+$")]
LayoutName = Annotated[str, AfterValidator(layout_name)]
ColumnRole = Annotated[Literal["id", "caption", "start", "end", "split", "language"], ANY_CASE]
ColumnNames = dict[ColumnRole, str | tuple[str, ...] | None]


class ExtraSource(BaseModel):
    """One entry of EXTRA_DATA. Its keys mean what the settings of those names do."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    CAPTIONS: Paths
    CAPTION_FORMAT: LayoutName | None = None
    CAPTION_COLUMNS: ColumnNames = {}
    VIDEOS: UserPath | None = None
    FEATURE_FILES: dict[StreamName, Paths] = {}
    ID_MAPPING: UserPath | None = None
    LANGUAGE: str | None = None
    TEXT_ONLY_CLIPS: bool = False
    WEIGHT: Annotated[float, Field(gt=0, le=1000)] = 1.0
    STYLE: Annotated[StreamName | None, ANY_CASE] = None

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        keys = with_keys_of(cls, given)
        if "CAPTIONS" not in keys:
            raise ValueError("A source needs CAPTIONS")
        return keys


class DataOptions(OptionGroup):
    """Which clips there are, and their splits. [Data](data.md) gives the layouts and the rules."""

    DATA_ROOT_PATH: UserPath = option(Path(), "The folder that data, feature and weight paths are relative to")
    VIDEOS: UserPath | None = option(None, "A folder of videos")
    CAPTIONS: Paths | None = option(
        None, "A caption file or folder, a list of them, or a [library](library.md#fine-tuning)"
    )
    CAPTION_FORMAT: LayoutName | None = option(None, "The captions' [layout](data.md#captions). None detects it")
    CAPTION_COLUMNS: ColumnNames = option(
        {}, 'Your own [columns or keys](data.md#columns), as in `{"id": "asset", "caption": "blurb"}`'
    )
    ID_MAPPING: UserPath | None = option(None, "A file of `clip id<SPACE>alias` lines, for captions that use aliases")
    LANGUAGE: str | None = option(None, "The language to keep, if a file has several. None keeps English")
    SPLIT: Annotated[Literal["auto", "annotations", "lists", "msvd", "random"], ANY_CASE] = option(
        "auto", "The rule that splits the clips"
    )
    SPLIT_LISTS: dict[Literal["train", "val", "test"], UserPath] = option(
        {}, '`{"train": path, "val": path, "test": path}`, each a file of clip ids'
    )
    VAL_FRACTION: Annotated[float, Field(gt=0, lt=1)] = option(
        0.1, "The fraction of videos used for validation, unless your split has its own"
    )
    TEST_FRACTION: Share = option(0.1, "The fraction of videos used for testing, in a random split")
    SPLIT_SEED: Whole = option(0, "The seed for choosing those videos")
    SPLIT_BY_FILM: bool = option(False, "Keep each [film](motion.md#movie-descriptions) in one split")
    CHARACTER_NAMES: UserPath | None = option(None, "A file of names that become SOMEONE in the captions")


class MixtureOptions(OptionGroup):
    """Data that is added to the train split. Weights are relative to the main data, which has weight 1."""

    EXTRA_DATA: dict[StreamName, ExtraSource] = option(
        {},
        '[More sources](training.md#several-sources), by name: `{"photos": {"CAPTIONS": ..., "VIDEOS": ...}}`',
    )
    REHEARSAL: Annotated[float, Field(ge=0, le=1000)] = option(
        3.0, "The weight of `INIT_MODEL`'s general clips, which [prevent forgetting](training.md#fine-tuning)"
    )


class VocabularyOptions(OptionGroup):
    """The vocabulary comes from the train split."""

    TOKENIZER: Annotated[Literal["auto", "wordpunct", "characters", "spaces", "icann"], ANY_CASE] = option(
        "auto", "`auto` chooses [`characters`](data.md#tokens) for a language that is written without spaces"
    )
    LOWERCASE: bool = option(True, "Lower-case the captions")
    MIN_WORD_COUNT: Count = option(1, "Words seen fewer times become the unknown token")
    VOCABULARY_SIZE: Count | None = option(None, "Keep this many of the most frequent words. None keeps all")
    MAX_CAPTION_LENGTH: Annotated[int, Field(ge=1, le=1000)] = option(
        30, "The most tokens per caption, both in training and in search"
    )
    WORD_VECTORS: UserPath | None = option(
        None,
        "A GloVe, word2vec or fastText text file, as wide as the embeddings, to initialise them. "
        "Words that it lacks in any letter case start at random",
    )


class FeatureOptions(OptionGroup):
    """A frame's features are the concatenation of one or more [streams](data.md#backbones)."""

    FEATURE_NAMES: Annotated[tuple[StreamName, ...], COMMAS, Field(min_length=1)] = option(
        ("siglip",), "The streams. If unset, and `FEATURE_FILES` has a stream that the preset lacks, its keys are used"
    )
    FEATURE_FILES: dict[StreamName, Paths] = option(
        {}, "Maps stream names to [precomputed features](data.md#precomputed-features)"
    )
    BACKBONE_WEIGHTS: dict[StreamName, UserPath] = option(
        {},
        "Maps backbone names to local weights, under `DATA_ROOT_PATH` or else the current folder",
    )
    NUM_FRAMES: Annotated[int, Field(ge=1, le=10_000)] = option(26, "Frames sampled per clip")
    TEXT_ONLY_CLIPS: bool = option(
        False, "Also train on [clips with captions and no video](training.md#text-only-clips). SigLIP only"
    )
    IMAGINE_FROM: Annotated[Literal["sentences", "words"], ANY_CASE] = option(
        "sentences", "What to embed for text-only clips. `words` is much faster for many clips"
    )

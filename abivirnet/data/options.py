"""Where a corpus is, how it is split, and what is taken of its captions and its clips."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.dataclasses import dataclass

from abivirnet._options import ANY_CASE, CHECKED, COMMAS, Count, Share, UserPath, Whole, option, with_keys_of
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


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class DataOptions:
    """Which clips there are, and their splits. [Data](data.md) gives the layouts and the rules."""

    data_root_path: UserPath = option(Path(), "What the paths of data, features and weights are relative to")
    videos: UserPath | None = option(None, "A folder of videos")
    captions: Paths | None = option(None, "A caption file or folder, or a list of them")
    caption_format: LayoutName | None = option(None, "The name of a [layout](data.md#captions), in place of the guess")
    caption_columns: ColumnNames = option(
        {}, 'Your own [columns or keys](data.md#columns), as in `{"id": "asset", "caption": "blurb"}`'
    )
    id_mapping: UserPath | None = option(None, "A file of `clip id<SPACE>alias` lines, for captions that use aliases")
    language: str | None = option(None, "Which captions to keep, where a file names several languages. None is English")
    split: Annotated[Literal["auto", "annotations", "lists", "msvd", "random"], ANY_CASE] = option(
        "auto", "The rule that splits the clips"
    )
    split_lists: dict[Literal["train", "val", "test"], UserPath] = option(
        {}, '`{"train": path, "val": path, "test": path}`, each a file of clip ids'
    )
    val_fraction: Annotated[float, Field(gt=0, lt=1)] = option(0.1, "For a random split")
    test_fraction: Share = option(0.1, "For a random split")
    split_seed: Whole = option(0, "For a random split")
    split_by_film: bool = option(False, "Keep each [film](motion.md#movie-descriptions) in one split")
    character_names: UserPath | None = option(None, "A file of names that become SOMEONE in the captions")


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class MixtureOptions:
    """What else training sees. A weight is relative to the train split's, which is 1."""

    extra_data: dict[StreamName, ExtraSource] = option(
        {},
        '[More sources](data.md#several-sources), by name: `{"photos": {"CAPTIONS": ..., "VIDEOS": ..., "WEIGHT": 2}}`',
    )
    rehearsal: Annotated[float, Field(ge=0, le=1000)] = option(
        3.0, "Weight of the general clips that come with `INIT_MODEL`, [against forgetting](quality.md#fine-tuning)"
    )


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class VocabularyOptions:
    """The vocabulary comes from the train split."""

    tokenizer: Annotated[Literal["auto", "wordpunct", "characters"], ANY_CASE] = option(
        "auto", "`auto` takes [`characters`](data.md#tokens) for a language that is written without spaces"
    )
    lowercase: bool = option(True, "Lower-case the captions")
    min_word_count: Count = option(1, "Rarer words are unknown")
    vocabulary_size: Count | None = option(None, "Keep this many of the most frequent words. None is all")
    word_vectors: UserPath | None = option(
        None,
        "A GloVe, word2vec or fastText text file, as wide as the embeddings, to start them from. "
        "A word that it lacks is looked for in other letter case, and else starts at random",
    )


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class FeatureOptions:
    """A frame's features are one or more [streams](data.md#backbones), side by side."""

    feature_names: Annotated[tuple[StreamName, ...], COMMAS, Field(min_length=1)] = option(
        ("siglip",), "The streams. If it is not set, keys of `FEATURE_FILES` that the preset lacks replace it"
    )
    feature_files: dict[StreamName, Paths] = option(
        {}, "Stream name to [precomputed features](data.md#precomputed-features)"
    )
    backbone_weights: dict[StreamName, UserPath] = option(
        {},
        "Backbone name to a weights path, in place of a download. One that `DATA_ROOT_PATH` lacks is looked for here",
    )
    num_frames: Annotated[int, Field(ge=1, le=10_000)] = option(26, "Frames a clip")
    text_only_clips: bool = option(
        False, "Also train on [clips with captions and no video](quality.md#text-only-clips). SigLIP only"
    )
    imagine_from: Annotated[Literal["sentences", "words"], ANY_CASE] = option(
        "sentences", "What is embedded of those clips' captions. `words` is far quicker for many clips"
    )

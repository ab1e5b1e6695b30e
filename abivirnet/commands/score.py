"""`abivirnet score`: a file of captions against a file of references."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log, on_one_line
from abivirnet.data.captions import Annotations, read_captions, read_id_mapping
from abivirnet.data.clip_ids import clip_id
from abivirnet.metrics.scorer import Scorer


def score(
    hypotheses: PathLike | Mapping[str, str],
    references: PathLike | Mapping[str, Sequence[str]],
    *,
    id_mapping: PathLike | None = None,
    subset: bool = False,
    language: str | None = None,
) -> dict[str, float]:
    """BLEU, METEOR, ROUGE-L and CIDEr of one caption per clip. Each side is a caption file or a dictionary.

    Args:
        id_mapping: A file like MSVD's `youtube_mapping.txt`.
        language: Which references to keep, where their file names several languages.
        subset: Ignore the references of clips that have no caption. Otherwise the ids must be the same.
    """
    aliases = read_id_mapping(id_mapping) if id_mapping else {}
    known = Annotations()
    if not isinstance(references, Mapping):
        known = read_captions([references], aliases, language=language)
        references = known.captions
    if not isinstance(hypotheses, Mapping):
        hypotheses = _read_hypotheses(hypotheses, aliases, references, known.image_ids)
    if subset and (kept := {clip: given for clip, given in references.items() if clip in hypotheses}):
        log.info(f"Scoring {len(kept):,} of the {len(references):,} clips that have references.")
        references = kept
    return Scorer(references)(hypotheses)


def _read_hypotheses(
    path: PathLike, aliases: dict[str, str], known: Mapping[str, object], image_ids: Mapping[str, int | str]
) -> dict[str, str]:
    results = read_captions([path], aliases, keep_empty=True)
    clip_with = {str(image_id): clip for clip, image_id in image_ids.items()}
    as_written = {clip_id(on_one_line(clip)): clip for clip in known if on_one_line(clip) != clip}
    hypotheses = {}
    for clip, captions in results.captions.items():
        clip = next((name for written, name in as_written.items() if f"/{clip}".endswith(f"/{written}")), clip)
        if clip in clip_with and (clip in results.image_ids or clip not in known):  # COCO's results give only its ids
            clip = clip_with[clip]
        elif clip not in known and PurePosixPath(clip).name in known:  # `abivirnet caption` writes whole paths
            clip = PurePosixPath(clip).name
        if len(captions) > 1 or clip in hypotheses:
            raise AbivirnetError(
                f"{path} has several captions for {clip}. Give the hypotheses first, with one caption a clip, "
                "each after its clip's id."
            )
        hypotheses[clip] = captions[0]
    return hypotheses

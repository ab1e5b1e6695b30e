"""Captions in the `Annotations` folder that was prepared for the original ABiViRNet."""

from collections.abc import Iterator
from pathlib import Path

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import Row
from abivirnet.data.clip_ids import clip_id
from abivirnet.data.corpora.original import deal, is_annotations, listed_clips, read_lines
from abivirnet.data.features.store import read_features


def matches(document: Document) -> bool:
    return is_annotations(document.path)


def rows(document: Document) -> Iterator[Row]:
    """Each split's captions from its descriptions and their counts or, where it has none, from `captions.id.en`."""
    folder = document.path
    by_id = _read_by_id(folder / "captions.id.en") if (folder / "captions.id.en").exists() else None
    for split, clips in listed_clips(folder):
        files = folder / f"{split}_descriptions.txt", folder / f"{split}_descriptions_counts.npy"
        if by_id is None or files[0].exists():
            counts = [int(count) for count in read_features(files[1]).ravel()]
            lines = read_text(files[0]).removesuffix("\n").split("\n")  # an empty description may be counted
            captions = deal(lines if len(lines) == sum(counts) else read_lines(files[0]), counts, clips, files)
        else:
            captions = [by_id.get(clip_id(clip), [""]) for clip in clips]
        for number, (clip, texts) in enumerate(zip(clips, captions, strict=True), 1):
            if by_id is not None and len(by_id.get(clip_id(clip), texts)) != len(texts):
                raise AbivirnetError(
                    f"{files[1]} counts {len(texts)} captions for {clip}, and captions.id.en has "
                    f"{len(by_id[clip_id(clip)])}. Make them agree."
                )
            if any("@@ " in text for text in texts):
                raise AbivirnetError(f"{folder} has captions in BPE pieces, as for {clip}. Give them as whole words.")
            yield from (Row(f"{split}_list.txt, clip {number}", clip, text, split) for text in texts)


def _read_by_id(path: Path) -> dict[str, list[str]]:
    captions: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        key, separator, caption = line.partition("----")
        while separator and "#" not in key:  # an id may itself hold dashes
            more, separator, caption = caption.partition("----")
            key += f"----{more}"
        if separator:
            captions.setdefault(clip_id(key.rpartition("#")[0]), []).append(caption)
        elif line.strip():
            raise AbivirnetError(f"{path}, line {number}: expected `id#n----caption`.")
    return captions

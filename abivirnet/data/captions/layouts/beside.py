"""A folder with a `.txt` file for each video, of the same name. Each line is a caption."""

from collections.abc import Iterator

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.prose import sign_of_prose
from abivirnet.data.captions.rows import Row
from abivirnet.data.clip_ids import list_files
from abivirnet.data.folders import walk

_ABOUT_THE_FOLDER = frozenset({"readme", "license", "licence", "copying"})


def matches(document: Document) -> bool:
    return any(path.suffix.lower() == ".txt" for path in walk(document.path).files)


def rows(document: Document) -> Iterator[Row]:
    texts = read_texts(document)
    if not (document.hints.layout or document.hints.ids_only):
        _refuse_prose(texts, document)
    for name, text in texts.items():
        lines = [line for line in text.split("\n") if line.strip()]
        yield from (Row(name, clip_of(name), line) for line in lines or [""])


def read_texts(document: Document) -> dict[str, str]:
    """Each file's text, by its path in the folder."""
    texts = {}
    for path in list_files(document.path, {".txt"}):
        if path.stem.lower() in _ABOUT_THE_FOLDER and not document.hints.is_clip(path.stem):
            log.info(f"Passed over {path}, which is no video's caption.")
        else:
            texts[path.relative_to(document.path).as_posix()] = read_text(path)
    return texts


def clip_of(name: str) -> str:
    return name.rpartition(".")[0]


def _refuse_prose(texts: dict[str, str], document: Document) -> None:
    of_clips = {name: text for name, text in texts.items() if document.hints.is_clip(clip_of(name))}
    if sign := sign_of_prose(of_clips or texts):
        raise AbivirnetError(
            f"In {document.path}, {sign}, so its lines may not be a caption each. "
            "Set CAPTION_FORMAT=paragraphs if each file is one caption, or CAPTION_FORMAT=beside if each line is."
        )

import textwrap
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.data.captions import read_captions
from abivirnet.data.captions.rows import Hints


def read(text, **hints):
    Path("v").mkdir(exist_ok=True)
    Path("v/cat.txt").write_text(text, "utf-8")
    return read_captions(["v"], hints=Hints(is_clip=lambda name: name == "cat", **hints)).captions


@pytest.mark.parametrize(
    ("text", "caption"),
    [
        (
            "**Scene:**\nA cat sits and\nplays.\n\n---\n\n## Camera\n- Static.\n",
            "Scene: A cat sits and plays. Camera Static.",
        ),
        ("A cat sits.\n\nThe camera is still.", "A cat sits. The camera is still."),
        ("A cat sits. It plays.\nThe camera is still.", "A cat sits. It plays. The camera is still."),
        ("a cat, a piano,\nindoors", "a cat, a piano, indoors"),
        ("1. A cat sits\n2. It plays", "1. A cat sits 2. It plays"),
        ("一只猫坐着。\n\n镜头不动。", "一只猫坐着。 镜头不动。"),
    ],
)
def test_prose_is_refused_until_the_format_decides(text, caption):
    with pytest.raises(AbivirnetError, match=r"cat\.txt, .*CAPTION_FORMAT=paragraphs .*CAPTION_FORMAT=beside"):
        read(text)
    assert read(text, layout="paragraphs") == {"cat": [caption]}
    assert read(text, layout="beside") == {"cat": list(filter(None, text.split("\n")))}
    assert list(read(text, ids_only=True)) == ["cat"]


words = st.lists(st.sampled_from(["cat", "sits", "by", "piano", "plays"]), min_size=8, max_size=20).map(" ".join)


@given(words, st.integers(10, 20))
def test_a_wrapped_sentence_is_never_read_as_several_captions(sentence, width):
    with pytest.raises(AbivirnetError, match="runs over a line's end"):
        read(textwrap.fill(f"A {sentence}.", width))


@given(st.lists(words, min_size=1, max_size=5), st.sampled_from(["{}", "A {}", "A {}.", "{}."]))
def test_plain_lines_are_a_caption_each(sentences, form):
    lines = list(map(form.format, sentences))
    assert read("\n".join(lines) + "\n\n") == {"cat": lines}


def test_a_readme_is_no_caption_and_subtitles_beside_texts_need_the_format():
    read("it sits")
    Path("v/README.txt").write_text("# My clips\nAll mine.")
    assert read("it sits") == {"cat": ["it sits"]}
    Path("v/cat.srt").write_text("00:00:00,000 --> 00:00:01,000\nmiaow")
    with pytest.raises(AbivirnetError, match=r"both subtitles and \.txt files .* CAPTION_FORMAT"):
        read("it sits")
    assert read("it sits", layout="subtitles") == {"cat@0-1": ["miaow"]}
    assert read("it sits", layout="beside") == {"cat": ["it sits"]}
    assert list(read("it sits", ids_only=True)) == ["cat", "cat@0-1"]

"""Models from the Hub in every command, through a stand-in."""

import json
import sys
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
from hypothesis import given, strategies as st

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.cli import main
from abivirnet.inference.hub import captioner, source
from abivirnet.inference.hub.network import Answer, Network
from abivirnet.inference.hub.options import DEFAULT_PROMPT
from abivirnet.inference.hub.sentences import first_sentence, whole_sentences
from tests.hub_stand_in import StandIn, said_of
from tests.support import numbered_frame, write_video

MODEL = "me/model"
BLACK = numbered_frame(0)


@pytest.fixture
def hub(monkeypatch):
    write_video("v/a.mp4", [numbered_frame(number) for number in range(1, 76)])
    return StandIn(monkeypatch)


def test_it_says_all_that_it_has_to_say_of_a_frame_a_second(hub, capsys):
    assert main(["caption", "v", "--model", MODEL, "--prompt", "What is it?", "--format", "jsonl"]) == 0
    row = json.loads(capsys.readouterr().out)
    assert (row["caption"], row["confidence"]) == (said_of(75), 0.75)
    assert hub.loaded == [(MODEL, hub.commit, "What is it?")] and hub.shown == [[1, 38, 75]]


def test_an_upload_is_read_as_its_file_is_and_frames_are_limited(hub):
    model = abivirnet.VideoCaptioner(MODEL)
    assert model.rate(Path("v/a.mp4").read_bytes()) == (said_of(75), 0.75)
    model.caption(np.stack([numbered_frame(number) for number in range(1, 16)]))
    assert hub.shown == [[1, 38, 75], [1, 3, 5, 7, 9, 11, 13, 15]]


def test_blank_frames_are_never_shown(hub):
    model = abivirnet.VideoCaptioner(MODEL)
    assert model.caption(write_video("black.mp4", [BLACK] * 50)) == "the video is blank" and hub.shown == []
    assert model.caption(write_video("fade.mp4", [numbered_frame(5)] * 30 + [BLACK] * 45)) == said_of(5)


def test_each_shot_is_described(hub):
    write_video("film.mp4", [numbered_frame(21)] * 50 + [BLACK] * 25 + [numbered_frame(42)] * 75)
    (cues,) = abivirnet.describe("film.mp4", model=MODEL).values()
    assert [(cue.text, cue.confidence) for cue in cues] == [(said_of(21), 0.21), (said_of(42), 0.42)]
    assert hub.shown == [[21] * 2, [42] * 3] and all(cue.thumbnail.startswith("data:image") for cue in cues)


@pytest.mark.parametrize(("limit", "caption"), [(9, 'The video shows a card with "75".'), (3, "The video shows")])
def test_a_limit_is_never_reached_in_silence(hub, limit, caption, caplog):
    assert abivirnet.caption("v/a.mp4", MODEL, max_length=limit) == caption
    assert f"a.mp4 was stopped at {limit} tokens" in caplog.text


@pytest.mark.parametrize("fault", [Answer(" \n", 1, False), ValueError("too narrow")])
def test_a_clip_that_the_model_fails_on_is_named_and_the_rest_is_done(hub, fault, capsys):
    write_video("v/b.mp4", [numbered_frame(9)])
    hub.answer = MagicMock(side_effect=[fault, Answer("A card.", 1, False)])
    assert main(["caption", "v", "--model", MODEL]) == 1
    printed = capsys.readouterr()
    assert printed.out == "v/b.mp4\tA card.\n" and "v/a.mp4" in printed.err


@pytest.mark.parametrize("command", ["caption v -o c.csv", "caption v --format txt", "describe v"])
def test_work_is_done_again_for_another_prompt_length_or_revision_only(hub, command):
    def is_done(*flags):
        hub.loaded.clear()
        assert main([*command.split(), "--model", MODEL, *flags]) == 0
        return bool(hub.loaded)

    assert is_done() and not is_done() and not is_done("--prompt", DEFAULT_PROMPT)
    hub.commit = "2" * 40
    assert is_done() and is_done("--max-length", "50")
    assert is_done("--prompt", "Why?") and not is_done("--prompt", "Why?")


def test_a_folder_is_known_by_its_content(hub):
    Path("mine").mkdir()
    Path("mine/config.json").write_text("{}")
    for weights in ("one", "one", "two"):
        Path("mine/model.safetensors").write_text(weights)
        assert main(["caption", "v", "--model", "mine", "-o", "c.csv"]) == 0
    assert hub.loaded == [("mine", None, DEFAULT_PROMPT)] * 2 and hub.looked_up == []


def test_the_default_teacher_is_pinned_and_no_code_or_pickle_is_loaded(hub, monkeypatch):
    transformers = MagicMock()
    monkeypatch.setitem(sys.modules, "transformers", transformers)
    monkeypatch.setitem(sys.modules, "torch", MagicMock())
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    monkeypatch.setattr(captioner, "Network", Network)
    with pytest.raises(AbivirnetError, match="it is quantized"):
        abivirnet.VideoCaptioner(source.DEFAULT_TEACHER)
    del transformers.AutoConfig.from_pretrained.return_value.quantization_config
    abivirnet.VideoCaptioner(source.DEFAULT_TEACHER)
    for loader in (transformers.AutoConfig, transformers.AutoProcessor, transformers.AutoModelForImageTextToText):
        keywords = loader.from_pretrained.call_args.kwargs
        assert keywords["revision"] == "9cda5c165b28c68a52e9bb542d2b89f0f6963709"
        assert keywords["trust_remote_code"] is False
    assert keywords["use_safetensors"] and hub.looked_up == []


@pytest.mark.parametrize("model", ["runs/dmeo", "v/dmeo", "./me/model", "me/model/model", "dmeo", Path(MODEL)])
def test_a_mistyped_path_is_not_sent_to_the_hub(hub, model):
    with pytest.raises(AbivirnetError, match=r"is not a folder\. Name a trained model's folder"):
        abivirnet.VideoCaptioner(model, prompt="What is it?")
    assert hub.looked_up == []


def test_a_name_that_may_be_either_is_explained_with_the_extra_and_without(hub, monkeypatch):
    with pytest.raises(AbivirnetError, match=r"old/demo is not a folder, and the .* \(404 Not Found\)"):
        abivirnet.VideoCaptioner("old/demo")
    monkeypatch.setattr(source, "find_spec", lambda package: None)
    with pytest.raises(AbivirnetError, match=r"new/demo is not a folder\..*\[label\]"):
        abivirnet.VideoCaptioner("new/demo")
    assert hub.looked_up == ["old/demo"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("caption v --style detailed --beam-size 2", "Leave out --style, --beam-size,"),
        ("caption v -o c.csv --explain look.png", "Leave out --explain,"),
        ("caption v --encoder gone.py", "Leave out --encoder,"),
        ("caption v --precision int8", "Leave out --precision int8,"),
        ("caption v --prompt=", "The prompt is empty"),
        ("caption v --max-length 0", "max_length cannot be 0"),
        ("caption v --model bundled", "An ensemble takes only"),
        ("describe v --guidance 0", "Leave out --guidance,"),
        ("serve --port 0 --weights siglip=here", "Leave out --weights,"),
    ],
)
def test_what_does_not_apply_is_refused_by_name(hub, command, message, capsys):
    assert main([*command.split(), "--model", MODEL]) == 1
    assert message in capsys.readouterr().err and hub.looked_up == hub.loaded == []


@pytest.mark.parametrize("command", ["caption v", "caption v -o c.csv", "describe v", "serve --port 0"])
def test_our_models_take_no_prompt(hub, command, capsys):
    assert main([*command.split(), "--prompt", "Why?"]) == 1 and "Leave out --prompt" in capsys.readouterr().err


def test_it_has_no_attention_to_explain(hub):
    with pytest.raises(AbivirnetError, match="Leave out --explain"):
        abivirnet.explain("v/a.mp4", MODEL)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (' A dog runs.\n\nIt says "woof!" Then it', 'A dog runs. It says "woof!"'),
        ("A man lifts. It weighs 2.", "A man lifts."),
        ("A dog runs.", "A dog runs."),
        ("\u72d7\u5728\u8dd1\u3002\u5b83", "\u72d7\u5728\u8dd1\u3002"),
    ],
)
def test_only_an_answer_that_was_cut_off_loses_its_unfinished_sentence(answer, expected):
    assert whole_sentences(answer, is_cut_off=True) == expected
    assert whole_sentences(answer, is_cut_off=False).split() == answer.split()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (" The video shows a dog running. It is brown.", "a dog running"),
        ("In this video, a man lifts 2.5 kg.", "a man lifts 2.5 kg"),
        ("A cat sleeps on a sofa, next to a", "A cat sleeps on a sofa"),
        ("In this video, a man plays a guitar", "a man plays a guitar"),
    ],
)
def test_only_the_first_whole_sentence_is_kept(answer, expected):
    assert first_sentence(answer, is_cut_off=True) == expected
    assert first_sentence("A dog runs, then jumps") == "A dog runs, then jumps"


@given(st.text())
def test_any_answer_gives_one_line_of_its_own_words(answer):
    assert first_sentence(answer) in " ".join(answer.split())

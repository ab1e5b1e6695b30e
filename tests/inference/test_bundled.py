"""The model in the package. The tests that use real data also download SigLIP."""

import copy
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import abivirnet
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.backbones.table import BACKBONES
from abivirnet.inference.trained_models import BUNDLED_FOLDER, search_with
from abivirnet.metrics.content_words import content_words, has_filler
from abivirnet.models import Captioner
from abivirnet.search import SearchOptions, greedy_search
from abivirnet.video.packets import index_packets
from tests.support import SHARED, needs_shared, run_python, texture, write_video


def test_it_is_small_and_names_no_local_path():
    assert sum(path.stat().st_size for path in BUNDLED_FOLDER.iterdir()) < 40e6
    assert [stream["weights"] for stream in json.loads((BUNDLED_FOLDER / "model.json").read_text())["streams"]] == [
        None
    ]


@pytest.fixture(scope="module")
def bundled():
    return Captioner.load(BUNDLED_FOLDER)


def clip_of(captioner, word):
    """Frames that lean from the mean frame towards a word's text embedding, so that no backbone is needed."""
    centre, _ = captioner.network.get_layer("normalization").get_weights()
    vector = np.array(captioner.network.get_layer("logits").vectors)[:, captioner.vocabulary.id_of(word)]
    direction = np.array(captioner.network.get_layer("grounding").basis) @ vector
    return (centre + 0.5 * direction + np.random.default_rng(0).normal(0, 0.01, (4, 768))).astype("float16")


WORDS = ["dog", "cat", "guitar", "car", "horse", "baby", "basketball", "piano", "train", "soccer", "fish", "makeup"]


def test_it_names_what_the_features_show_and_their_last_bit_changes_little(bundled):
    clips = [clip_of(bundled, word) for word in WORDS]
    captions = bundled.caption(clips)
    assert sum(word in caption for word, caption in zip(WORDS, captions, strict=True)) >= 10
    nudged = bundled.caption([np.nextafter(clip, np.float16(9)) for clip in clips])
    assert sum(one != other for one, other in zip(captions, nudged, strict=True)) <= 1


def test_a_beam_of_one_is_greedy_and_other_siglip_weights_are_refused(bundled, monkeypatch):
    clips = np.stack([clip_of(bundled, word) for word in WORDS[:6]])

    class StandIn(BACKBONES["pixels"]):
        width = 768
        fingerprint = bundled.description.streams[0].fingerprint

        def embed(self, frames):
            return clips[frames[0, 0, 0, 0]]

    monkeypatch.setitem(BACKBONES, "siglip", StandIn)
    for number in range(len(clips)):
        picture = Image.new("RGB", (8, 8), (number, 0, 0))
        picture.paste("white", (4, 4, 8, 8))  # so that it is not blank
        picture.save(f"{number}.png")
    greedily = {"sampling": "max_likelihood", "beam_size": 1, "guidance": 0, "repeat_words": True}
    found = abivirnet.caption_all([f"{n}.png" for n in range(len(clips))], precision="float32", **greedily)
    greedy = greedy_search(bundled, clips, np.ones(clips.shape[:2], bool), max_length=20)
    assert [caption for _, caption in found] == [bundled.vocabulary.decode(one.words) for one in greedy]
    StandIn.fingerprint = "other"
    with pytest.raises(abivirnet.AbivirnetError, match="other siglip weights"):
        abivirnet.caption("0.png")


def test_it_looks_at_fewer_frames_unless_told_and_describes_in_one_pass(bundled, monkeypatch):
    seen = []

    class StandIn(BACKBONES["pixels"]):
        width = 768
        fingerprint = bundled.description.streams[0].fingerprint

        def embed(self, frames):
            seen.append(len(frames))
            return clip_of(bundled, "dog")[:1].repeat(len(frames), axis=0)

    monkeypatch.setitem(BACKBONES, "siglip", StandIn)
    monkeypatch.setattr("abivirnet.inference.trained_captioner.load_searcher", lambda *_: bundled)
    pan = [np.roll(texture(1), step // 2, axis=1) for step in range(100)]
    abivirnet.caption(write_video("pan.mp4", pan))
    abivirnet.caption("pan.mp4", all_frames=True)
    assert seen == [3, 8]
    abivirnet.describe(write_video("film.mp4", pan + [frame // 3 for frame in pan]), frames_per_second=1.4)
    monkeypatch.delattr("abivirnet.video.frames.index_packets")  # so that nothing can be decoded again
    abivirnet.describe("film.mp4")
    assert seen[2:] == [6, 6, 3, 3]
    monkeypatch.setattr("abivirnet.video.frames.index_packets", index_packets, raising=False)
    (cues,) = abivirnet.describe("film.mp4", style="detailed").values()
    assert cues[0].text.endswith("The camera pans left.")


def test_an_ensemble_takes_all_the_frames_if_any_member_does(bundled):
    users = copy.copy(bundled)
    users.description = bundled.description.model_copy(update={"frame_sampling": "even"})
    samplings = [bundled.ensemble_with([other]).description.frame_sampling for other in (bundled, users)]
    assert samplings == ["by_need", "even"]


@pytest.mark.parametrize("sampling", ["max_likelihood", "beam_consensus", "consensus"])
@pytest.mark.parametrize("change", [{"seed": 1}, {"beam_size": 16}, {"beam_size": 1}, {"temperature": 0.5}])
def test_a_flag_changes_only_what_it_names(sampling, change):
    saved = SearchOptions(sampling=sampling, beam_size=16, guidance=0.2, repeat_words=False)
    assert vars(search_with(saved, change)) == vars(saved) | change


def test_it_seldom_says_a_word_twice_under_plain_beam_search(bundled):
    assert bundled.description.search == replace(bundled.description.search, guidance=0, repeat_words=True)
    assert bundled.description.search.sampling == "max_likelihood"
    captions = bundled.caption(list(bundled.rehearsal.features[:100]))
    said = [[stem for word in caption.split() for stem in content_words(word)] for caption in captions]
    assert sum(len(set(stems)) < len(stems) for stems in said) <= 3 and len(set(captions)) > 70


def test_it_writes_plainly_unless_asked_and_is_surer_of_a_clip_than_of_noise(bundled):
    clips = list(bundled.rehearsal.features[:12])  # those of `clip_of` are too unlike video for whole sentences
    plain = bundled.search(clips)
    captions = [bundled.vocabulary.decode(found[0].words) for found in plain]
    assert not any(has_filler(text.replace("video game", "game")) for text in captions)
    detailed = bundled.caption(clips, replace(bundled.description.search, style="detailed"))
    assert all(len(long.split()) > len(short.split()) for long, short in zip(detailed, captions, strict=True))
    assert bundled.caption(clips, replace(bundled.description.search, style="msrvtt")) != captions
    noise = list(bundled.average_frame + np.random.default_rng(0).normal(0, 0.03, (len(clips), 4, 768)))
    sure, unsure = (
        np.mean([bundled.confidences(*pair) for pair in zip(these, found, strict=True)])
        for these, found in ((clips, plain), (noise, bundled.search(noise)))
    )
    assert sure > unsure


@needs_shared
def test_it_describes_a_real_clip_from_any_folder():
    clip = SHARED / "msvd" / "clips" / "J---aiyznGQ_0_6.avi"
    result = run_python("-m", "abivirnet", "caption", clip)
    video, caption = result.stdout.removesuffix("\n").split("\t")
    assert [line for line in result.stderr.splitlines() if not line.startswith("Captioning")] == []
    assert (result.returncode, video) == (0, str(clip)) and "cat" in caption.split()


@needs_shared
def test_the_text_tower_tells_pictures_apart():
    colours, pictures = ["red", "green", "blue"], []
    for colour in colours:
        pictures.append(Image.new("RGB", (224, 224), "white"))
        ImageDraw.Draw(pictures[-1]).ellipse((40, 40, 184, 184), colour)
    texts = TextTower().embed([f"A {colour} circle." for colour in colours]).astype("float32")
    assert (texts @ BACKBONES["siglip"]().embed(np.stack(pictures)).T).argmax(axis=0).tolist() == [0, 1, 2]


@needs_shared
def test_fine_tuning_learns_a_new_word_and_keeps_the_old_ones():
    with np.load(SHARED / "msrvtt" / "siglip_train_val.npz") as stored:
        clips = {clip: stored[clip] for clip in list(stored)[:10]}
        others = [stored[clip] for clip in list(stored)[10:30]]
    np.savez("mine.npz", **clips)
    Path("mine.txt").write_text("".join(f"{clip}\ta quokka is digging\n" for clip in clips))
    data = {"CAPTIONS": "mine.txt", "FEATURE_FILES": {"siglip": "mine.npz"}}
    briefly = {"MAX_UPDATES": 60, "EVAL_EACH": 60, "LR": 0.003, "BATCH_SIZE": 64, "WARMUP_UPDATES": 10}
    settings = abivirnet.load_settings(INIT_MODEL="bundled", **data, **briefly)
    tuned, bundled = Captioner.load(abivirnet.train(settings)), Captioner.load(BUNDLED_FOLDER)
    assert (tuned.description.frame_sampling, bundled.description.frame_sampling) == ("even", "by_need")
    assert "quokka" not in bundled.vocabulary.words
    assert tuned.vocabulary.words[: len(bundled.vocabulary.words)] == bundled.vocabulary.words
    taught = [clips[clip] for clip in abivirnet.load_dataset(settings).splits["train"]]
    assert set(tuned.caption(taught, SearchOptions())) == {"a quokka is digging"}
    assert sum("quokka" in caption for caption in tuned.caption(others)) <= 2
    assert np.linalg.norm(tuned.network.get_layer("logits").vectors[:, -1]) == pytest.approx(1, abs=0.01)

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from abivirnet import AbivirnetError, load_dataset, load_settings
from abivirnet.backbones.pixels import Pixels
from abivirnet.data.clip_ids import VideoIndex
from abivirnet.data.features import identity
from abivirnet.data.features.extraction import Job, embed_videos, extract_features
from abivirnet.data.features.store import read_features, write_features
from abivirnet.data.features.streams import stack_streams
from abivirnet.video.clip import Clip
from tests.support import texture, write_video


class Counting(Pixels):
    def __init__(self, fail_after=None):
        super().__init__()
        self.calls, self.fail_after = 0, fail_after

    def embed(self, prepared):
        if self.calls == self.fail_after:
            raise KeyboardInterrupt
        self.calls += 1
        return super().embed(prepared)


def extracted(videos, backbone=None, frames=4, any_float=False):
    backbone = backbone or Counting()

    def embed(wanted):
        return enumerate(embed_videos(Job(missing.clip, [backbone], frames) for missing in wanted))

    files = extract_features(
        {clip: Clip(path) for clip, path in videos.items()}, [backbone], frames, Path("cache"), embed, any_float
    )
    return backbone.calls, files["pixels"]


def test_extraction_resumes_and_never_uses_stale_features():
    videos = {name: write_video(f"{name}.mp4", frames) for frames, name in enumerate("abc", 6)}
    with pytest.raises(KeyboardInterrupt):
        extracted(videos, Counting(fail_after=2))
    assert [extracted(videos)[0], extracted(videos)[0], extracted(videos, frames=5)[0]] == [1, 0, 3]
    other_weights = Counting()
    other_weights.fingerprint = "other"
    assert extracted(videos, other_weights)[0] == 3
    write_video("b.mp4", 2)
    calls, files = extracted(videos)
    assert calls == 1 and read_features(files["b"]).shape == (2, 192)
    assert isinstance(read_features(files["a"]), np.memmap)


def test_features_of_each_precision_are_kept_apart_and_auto_takes_either_float():
    def calls(precision, any_float=False):
        backbone = Counting()
        backbone.dtype = precision
        return extracted(videos, backbone, any_float=any_float)[0]

    videos = {"a": write_video("a.mp4", 6)}
    assert [calls("int8"), calls("int8"), calls("bfloat16", any_float=True)] == [1, 0, 1]
    assert [calls("float32", any_float=True), calls("float32"), calls("float32")] == [0, 1, 0]


def test_a_broken_video_is_named_and_the_rest_is_done(caplog):
    Path("bad.mp4").write_text("nothing")
    assert list(extracted({"bad": Path("bad.mp4"), "good": write_video("good.mp4", 3)})[1]) == ["good"]
    assert "bad.mp4" in caplog.text


def test_a_changed_picture_makes_its_folder_stale():
    Path("frames").mkdir()
    for shade in (0, 255):
        Image.new("RGB", (8, 8), (shade,) * 3).save("frames/1.png")
        assert read_features(extracted({"a": Path("frames")})[1]["a"]).mean() == shade / 255


def test_a_failed_write_leaves_the_old_file():
    write_features(Path("store/a.npy"), np.ones((1, 2)))
    with pytest.raises(ValueError, match="pickle"):
        write_features(Path("store/a.npy"), np.array([object()]))
    assert read_features(Path("store/a.npy")).tolist() == [[1, 1]] and len(list(Path("store").iterdir())) == 1


def load(**settings):
    Path("captions.txt").write_text("".join(f"{clip}\ta word\n" for clip in "abcd"))
    return load_dataset(load_settings(CAPTIONS="captions.txt", NUM_FRAMES=3, **settings))


def test_streams_from_files_and_videos_stack_per_frame(caplog):
    np.savez_compressed("one.npz", **{clip: np.arange(5.0)[:, None] for clip in "abcd"})
    for clip in "abce":
        write_features(Path(f"two/{clip}.avi.npy"), np.full((3, 2), 7))
        write_video(f"videos/inner/{clip}.MP4", [np.full((16, 16, 3), 255, "uint8")] * 9)
    caplog.set_level("INFO")
    dataset = load(VIDEOS="videos", FEATURE_FILES={"x": "one.npz", "y": "two"}, FEATURE_NAMES="x,y,pixels")
    assert [stream.width for stream in dataset.streams] == [1, 2, 192]
    np.testing.assert_allclose(dataset.features("a")[:, :4], [[0, 7, 7, 1], [2, 7, 7, 1], [4, 7, 7, 1]], atol=0.02)
    for message in ("1 clip(s) have no video or features", "1 clip(s) have no caption", "train: 1 clips, 1 captions"):
        assert message in caplog.text


@pytest.mark.parametrize(
    ("name", "odd", "message"),
    [
        ("x", np.ones((2, 5)), "5 wide, not 4"),
        ("x", np.full((2, 4), np.nan), "NaN"),
        ("x", np.ones((2, 2, 4)), r"\(frames, width\)"),
        ("x", np.array([{}]), "plain arrays"),
        ("siglip", np.ones((2, 4)), "4 wide, not 768"),
    ],
)
def test_bad_precomputed_features_are_refused(name, odd, message):
    np.savez("features.npz", a=np.ones((2, 4)), b=np.ones((2, 4)), c=np.ones((2, 4)), d=odd)
    with pytest.raises(AbivirnetError, match=message):
        load(FEATURE_FILES={name: "features.npz"}, SPLIT_LISTS={"train": write_list("abcd")})


def write_list(clips):
    Path("list.txt").write_text("\n".join(clips))
    return "list.txt"


def test_a_single_vector_joins_every_frame():
    assert stack_streams([np.arange(3)[:, None], np.array([[7]])], 26).tolist() == [[0, 7], [1, 7], [2, 7]]


def test_a_whole_path_wins_and_hidden_folders_are_passed_over():
    for path in ("v/a.mp4", "v/old/a.mp4", "v/new/b.mp4", "v/.trash/b.mp4"):
        write_video(path, 1)
    index = VideoIndex(Path("v"))
    assert [index[clip].as_posix() for clip in ("a", "old/a", "b")] == ["v/a.mp4", "v/old/a.mp4", "v/new/b.mp4"]


def test_an_id_that_fits_two_videos_is_refused():
    for path in ("videos/one/a.mp4", "videos/two/a.mp4"):
        write_video(path, 1)
    with pytest.raises(AbivirnetError, match="could be"):
        load(VIDEOS="videos", FEATURE_NAMES="pixels")


def test_a_small_edit_to_a_large_uncompressed_video_gives_another_key(monkeypatch):
    monkeypatch.setattr(identity, "_BLOCKS", 2)
    frames = [texture(seed) for seed in range(30)]
    keys = []
    for middle in frames[:2]:
        video = write_video("raw.avi", [*frames[:15], middle, *frames[15:]], "rawvideo")
        keys.append((identity.content_hash(video), identity.content_key(video, Path("cache"))))
    assert keys[0][0] == keys[1][0] and keys[0][1] != keys[1][1]

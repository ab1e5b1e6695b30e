"""An edited script into each kind of file, with a voice that whistles."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pyloudnorm
import pytest
from av.stream import Disposition

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.video.sound import Track
from tests.narrating import RATE, WHISTLE, Whistler, heard, sound_of, strength, tone, write_cues, write_film
from tests.support import frame_numbers

MUSIC = 300  # Hz, as is the next
BEEP = 800
FADES = np.minimum(1, 20 * np.minimum(np.arange(6 * RATE), np.arange(6 * RATE)[::-1]) / RATE)
FOUR_WORDS = "one two three four"  # 1.2 s


@pytest.fixture(autouse=True)
def whistling(monkeypatch):
    monkeypatch.setattr("abivirnet.commands.narrate.Voice", Whistler)


def music(level=0.1, channels=2):
    """Six seconds, with a beep from 4 to 4.5 s."""
    return np.tile(
        tone(MUSIC, 6, level) * FADES + np.pad(tone(BEEP, 0.5, level / 10), (4 * RATE, 3 * RATE // 2)), (channels, 1)
    )


def narrated(film, output, lines=((1, 2.2, FOUR_WORDS),), speech=((3, 3.5, "Hello."),), **options):
    abivirnet.narrate(
        film, output, script=write_cues("s.vtt", *lines), dialogue=write_cues("d.vtt", *speech), **options
    )
    return output


def packets(path, **stream):
    with av.open(str(path)) as film:
        return [bytes(packet) for packet in film.demux(**stream) if packet.size]


@pytest.mark.parametrize("name", ["out.mp4", "out.MKV", "out.mov", "out.wav", "out.m4a"])
def test_the_voice_is_at_its_time_and_the_programme_at_its_own(name):
    (left, _) = sound_of(narrated(write_film("f.mp4", sounds=[music()]), name))
    assert heard(left, WHISTLE) == pytest.approx([1, 2.2], abs=0.03)
    assert heard(left, BEEP)[:2] == pytest.approx([4, 4.5], abs=0.03)


@pytest.mark.parametrize("level", [0.03, 0.15])
def test_the_programme_is_lowered_smoothly_and_the_voice_is_as_loud_as_it_was(level):
    film = write_film("f.mp4", sounds=[music(level)])
    mixed = sound_of(narrated(film, "out.wav"))
    gains = strength(mixed[0], MUSIC) / level
    assert gains[20:75] == pytest.approx(1, abs=0.03) and gains[245:590] == pytest.approx(1, abs=0.03)
    assert gains[102:218] == pytest.approx(10 ** (-12 / 20), abs=0.03)
    assert abs(np.diff(gains[20:590])).max() < 0.08
    meter = pyloudnorm.Meter(RATE)
    assert meter.integrated_loudness(mixed[:, RATE : 2 * RATE].T) == pytest.approx(
        meter.integrated_loudness(music(level).T), abs=1
    )


def test_a_programme_at_full_scale_does_not_clip():
    assert 0.7 < abs(sound_of(narrated(write_film("f.mp4", sounds=[music(0.9)]), "out.m4a"))).max() < 0.95


@pytest.mark.parametrize(("extension", "subtitles"), [("mp4", "mov_text"), ("mkv", "subrip")])
@pytest.mark.parametrize("extended", [False, True])
def test_the_other_tracks_are_kept_and_the_description_is_the_default(extension, subtitles, extended):
    def prepare(film):
        film.metadata["title"] = "A film"
        film.streams.audio[1].disposition = Disposition.default
        film.streams.audio[1].metadata["language"] = "deu"
        film.streams.video[0].set_display_rotation(90)
        film.set_chapters(
            [
                {"id": 1, "start": 0, "end": 3, "time_base": Fraction(1), "metadata": {"title": "One"}},
                {"id": 2, "start": 3, "end": 6, "time_base": Fraction(1), "metadata": {"title": "Two"}},
            ]
        )
        packet = av.Packet(b"\0\2Hi" if extension == "mp4" else b"Hi")
        packet.stream = film.add_mux_stream(subtitles, time_base=Fraction(1, 1000))
        packet.pts, packet.dts, packet.duration, packet.time_base = 4000, 4000, 500, Fraction(1, 1000)
        return [packet]

    film = write_film(f"f.{extension}", sounds=[tone(500, 6)[None], music()], prepare=prepare)
    lines = [(1, 1.4 if extended else 2.2, FOUR_WORDS)]
    output = narrated(film, f"out.{extension}", lines, extended=extended)
    pause = 1 if extended else 0
    assert packets(output, video=0) == packets(film, video=0)
    assert extended or all(packets(output, audio=track + 1) == packets(film, audio=track) for track in (0, 1))
    for track in (0, 2):
        assert heard(sound_of(output, track)[0], BEEP)[:2] == pytest.approx([4 + pause, 4.5 + pause], abs=0.03)
    with av.open(output) as written:
        described, *others = written.streams.audio
        assert [bool(track.disposition & Disposition.default) for track in others] == [False, False]
        assert described.disposition & Disposition.default and described.disposition & Disposition.visual_impaired
        assert (others[1].language, described.language, written.metadata["title"]) == ("deu", "deu", "A film")
        starts = {one["metadata"]["title"]: one["start"] * one["time_base"] for one in written.chapters()}
        assert starts == pytest.approx({"One": 0, "Two": 3 + pause}, abs=0.03)
        (shown,) = (packet for packet in written.demux(subtitles=0) if b"Hi" in bytes(packet))
        assert float(shown.pts * shown.time_base) == pytest.approx(4 + pause, abs=0.03)
    with av.open(output) as written:
        frames = list(written.decode(video=0))
    assert frames[0].rotation == 90
    assert frame_numbers(frame.to_ndarray(format="rgb24") for frame in frames) == list(range(60))
    assert [frames[number].time for number in (13, 15, 59)] == pytest.approx([1.3, 1.5 + pause, 5.9 + pause], abs=0.03)


def test_a_video_with_no_sound_gets_the_voice_alone():
    (left, _) = sound_of(narrated(write_film("f.webm", codecs=("libvpx", None)), "out.webm"))
    assert heard(left, WHISTLE) == pytest.approx([1, 2.2], abs=0.03)
    assert len(left) / RATE == pytest.approx(6, abs=0.05)


def test_surround_sound_stays_so_with_the_voice_in_the_centre():
    surround = music(channels=6) * np.array([1, 1, 1, 0, 0, 1])[:, None]
    mixed = sound_of(narrated(write_film("f.mkv", sounds=[surround], codecs=("libx264", "ac3")), "out.mkv"))
    assert [strength(channel, WHISTLE).max() > 0.02 for channel in mixed] == [0, 0, 1, 0, 0, 0]
    assert [strength(channel, MUSIC).max() > 0.02 for channel in mixed] == [1, 1, 1, 0, 0, 1]


@pytest.mark.parametrize(("extension", "late"), [("mp4", 1.5), ("mkv", 0.07), ("ts", 1.5)])
def test_sound_that_starts_late_stays_in_step(extension, late):
    output = narrated(write_film(f"f.{extension}", 80, [music()], sound_starts=late), "out.mp4")
    with av.open(output) as written:
        first_frame = next(written.decode(video=0)).time
    for track in (0, 1):
        assert heard(sound_of(output, track)[0], BEEP)[0] - first_frame == pytest.approx(4 + late, abs=0.03)


@pytest.mark.parametrize("stretch", [0.98, 1.02])
def test_sound_whose_clock_drifts_follows_its_time_stamps(stretch):
    def drifting(film):
        track = film.add_stream("pcm_s16le", RATE, layout="mono")
        for number, piece in enumerate(music(channels=1).reshape(-1, 1, 960)):
            packet = av.Packet((piece * 32767).astype("<i2").tobytes())
            packet.stream, packet.time_base = track, Fraction(1, RATE)
            packet.pts = packet.dts = round(number * 960 * stretch)
            yield packet

    film = write_film("f.mkv", prepare=drifting)
    sound = np.hstack(list(Track(1, 1).samples(film, RATE, "mono")))[0]
    assert sound.size / RATE == pytest.approx(6 * stretch, abs=0.05)


def test_every_line_that_does_not_fit_is_named_and_nothing_is_written():
    lines = [
        (0, 1, FOUR_WORDS),
        (0.5, 1, "fine"),
        (2.5, 3, FOUR_WORDS),
        (3.2, 4, "over"),
        (5.5, 6, FOUR_WORDS),
        (7, 8, "late"),
        (4.5, 5, "\u4f60\u597d"),
    ]
    with pytest.raises(AbivirnetError) as refusal:
        narrated(write_film("f.mp4"), "out.mp4", lines)
    assert str(refusal.value).splitlines()[1:] == [
        f'  s.vtt, line 3 takes 1.2 s, but the next line starts after 0.5 s: "{FOUR_WORDS}"',
        f'  s.vtt, line 9 takes 1.2 s, but someone speaks after 0.5 s: "{FOUR_WORDS}"',
        '  s.vtt, line 12 takes 0.3 s, but someone speaks after 0.0 s: "over"',
        "  s.vtt, line 21 is in an alphabet that needs another --voice",
        f'  s.vtt, line 15 takes 1.2 s, but the video ends after 0.5 s: "{FOUR_WORDS}"',
        "  s.vtt, line 18 starts after the video's end at 00:00:06.000",
    ]
    assert not Path("out.mp4").exists()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("f.mp4", "also an input"),
        ("d.vtt", "also an input"),
        ("out.avi", "End its name"),
        ("out.webm", "End --output with .mkv"),
    ],
)
def test_a_wrong_output_is_refused_even_with_overwrite(output, message):
    before = write_film("f.mp4").read_bytes()
    with pytest.raises(AbivirnetError, match=message):
        narrated("f.mp4", output, overwrite=True)
    assert Path("f.mp4").read_bytes() == before


def test_extended_lines_that_touch_follow_each_other_and_the_last_frame_waits_too():
    lines = [(1, 1.2, FOUR_WORDS), (1.2, 1.4, FOUR_WORDS), (5.9, 5.95, FOUR_WORDS)]
    output = narrated(write_film("f.mp4"), "out.mp4", lines, extended=True)
    assert heard(sound_of(output)[0], WHISTLE) == pytest.approx([1, 2.2, 2.4, 3.6, 8.3, 9.5], abs=0.03)
    with av.open(output) as written:
        (picture,) = written.streams.video
        assert picture.duration * picture.time_base >= 9.5


def test_tags_that_are_not_utf_8_do_not_stop_it():
    film = write_film("f.mkv", prepare=lambda film: film.metadata.update(title="Caf#") or [])
    film.write_bytes(film.read_bytes().replace(b"Caf#", b"Caf\xe9"))
    with av.open(narrated(film, "out.mkv")) as written:
        assert len(written.streams.audio) == 1

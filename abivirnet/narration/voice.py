"""A Piper voice. It says each phrase once, and keeps the sound on the disk."""

import json
import re
import textwrap
from pathlib import Path

import numpy as np
import regex

from abivirnet.backbones.downloads import hub_file
from abivirnet.base.files import PathLike, reading, writing
from abivirnet.base.messages import AbivirnetError

REPOSITORY = "rhasspy/piper-voices"
DEFAULT_VOICE = "en_US-ljspeech-medium"

_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_BETWEEN_PHRASES = re.compile(r"(?<=^Text:) |(?<=[a-z]{4}[.!?]) ")  # and not after "Dr."
_CAPITALS = re.compile(r"\b[A-Z']{2,}(?: [A-Z']+)+\b|\b[A-Z]{5,}\b")  # which might be spelled out
_LONGEST_PHRASE = 300  # characters: the network's memory grows with the square
_PAUSE = 0.1  # seconds between two phrases
_FASTEST = 21  # letters a second, at the rate 1


class Voice:
    """A text always takes the same time, so a script that fitted once fits again."""

    def __init__(self, name: PathLike, rate: float, folder: Path) -> None:
        import onnxruntime
        from piper import PiperConfig, PiperVoice, SynthesisConfig

        if not 0.5 <= rate <= 2:
            raise AbivirnetError(f"--rate cannot be {rate:g}. Give a number from 0.5 to 2, where 1 is the voice's own.")
        network, settings = _files(name)
        fix = "A Piper voice is NAME.onnx, with NAME.onnx.json beside it."
        with reading(settings, fix):
            config = PiperConfig.from_dict(json.loads(settings.read_text("utf-8")))
        options = onnxruntime.SessionOptions()
        options.enable_cpu_mem_arena = False  # which would grow with each new length of phrase
        try:
            session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        except Exception:  # ONNX Runtime's errors have no class in common
            raise AbivirnetError(f"{network} is missing, damaged or not the right file. {fix}") from None
        self.sample_rate = config.sample_rate
        self._piper = PiperVoice(session, config)
        self._manner = SynthesisConfig(length_scale=config.length_scale / rate, noise_w_scale=0)
        self._rate = rate
        self._folder = folder
        self._files: dict[str, Path] = {}

    def can_read(self, text: str) -> bool:
        """An English voice would only name the letters of another alphabet."""
        is_english = self._piper.config.espeak_voice.startswith("en")
        return not is_english or 2 * len(regex.findall(r"\p{Latin}", text)) >= len(regex.findall(r"\p{L}", text))

    def fits(self, text: str, room: float) -> bool:
        could_fit = len(re.findall(r"\w", text)) <= room * _FASTEST * self._rate  # which saves saying it
        return could_fit and self.seconds(text) <= room

    def seconds(self, text: str) -> float:
        return len(self.say(text)) / self.sample_rate

    def say(self, text: str) -> np.ndarray:
        pause = np.zeros(round(_PAUSE * self.sample_rate), "float32")
        phrases = [part for one in _BETWEEN_PHRASES.split(text) for part in textwrap.wrap(one, _LONGEST_PHRASE)]
        sounds = [sound for phrase in phrases for sound in (self._phrase(phrase), pause)]
        return np.concatenate(sounds[:-1])

    def _phrase(self, phrase: str) -> np.ndarray:
        if phrase not in self._files:
            plain = _CAPITALS.sub(lambda words: words[0].lower(), phrase)
            plain = plain.replace("[", "(").replace("]", ")")  # Piper takes [[this]] for phonemes
            sounds = [chunk.audio_float_array for chunk in self._piper.synthesize(plain, self._manner)]
            file = self._folder / f"{len(self._files)}.npy"
            with writing(file):
                np.save(file, np.concatenate([np.zeros(1, "float32"), *sounds]))
            self._files[phrase] = file
        return np.load(self._files[phrase])


def _files(name: PathLike) -> tuple[Path, Path]:
    if Path(name).suffix.lower() == ".onnx":
        return Path(name), Path(f"{name}.json")
    listed = f"Choose one from https://huggingface.co/{REPOSITORY}, or give --voice the path of its .onnx file."
    if not (parts := _NAME.fullmatch(str(name))):
        raise AbivirnetError(f"{name} is not the name of a voice, as {DEFAULT_VOICE} is. {listed}")
    locale, language, speaker, quality = parts.groups()
    network = f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    settings = hub_file(REPOSITORY, f"{network}.json", listed)
    return hub_file(REPOSITORY, network, listed), settings

"""Stands in for the Hub and for its models' networks, so that the tests need no PyTorch and no connection."""

from pathlib import Path

import huggingface_hub

from abivirnet.inference.hub import captioner, source
from abivirnet.inference.hub.network import Answer
from tests.support import frame_numbers


class StandIn:
    """It reads `numbered_frame`s, a word a token. Its confidence is the last number, in hundredths."""

    def __init__(self, monkeypatch):
        self.commit = "1" * 40
        self.looked_up = []
        self.loaded = []
        self.shown = []
        monkeypatch.setattr(source, "find_spec", lambda package: True)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", self._download)
        monkeypatch.setattr(captioner, "Network", self._load)

    def _download(self, name, file):
        self.looked_up.append(name)
        if not name.startswith("me/"):
            raise OSError("404 Not Found")
        return str(Path("snapshots", self.commit, file))

    def _load(self, model, prompt, precision):
        self.loaded.append((model.name, model.revision(), prompt))
        return self

    def answer(self, frames, seconds, most_tokens, one_sentence):
        numbers = frame_numbers(frames)
        self.shown.append(numbers)
        words = f'The video shows a card with "{numbers[-1]}".\n\nIt has black and white bars.'.split(" ")
        return Answer(" ".join(words[:most_tokens]), min(numbers[-1] / 100, 1), len(words) > most_tokens)


def said_of(number):
    return f'The video shows a card with "{number}". It has black and white bars.'

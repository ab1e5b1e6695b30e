"""The speed baseline: this model as it is usually written in PyTorch. It prints its two rates as JSON.

python benchmarks/baseline.py CAPTIONS [--precision bfloat16]

CAPTIONS has `clip id<SPACE>caption` lines, of which only the lengths count. Features and words are random.
"""

import argparse
import itertools
import json
import time
from collections.abc import Callable
from pathlib import Path

import torch
from rows import ATTENTION, DECODER, EMBEDDING, ENCODER, FEATURES, FRAMES, VOCABULARY
from torch import Tensor, nn

ROWS = 64  # captions in a training batch, and clips in a search
BEAMS = 5
SEARCH_STEPS = 10
MOST_TOKENS = 31  # with the start and the end, as on our side
WARM_UPS = 2
TRAIN_BATCHES = 12
PAD = 0
START = 1

State = tuple[Tensor, Tensor]


class Baseline(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = FEATURES + 2 * ENCODER
        self.blstm = nn.LSTM(FEATURES, ENCODER, batch_first=True, bidirectional=True)
        self.first_state = nn.Linear(width, 2 * DECODER)
        self.key = nn.Linear(width, ATTENTION)
        self.query = nn.Linear(DECODER, ATTENTION, bias=False)
        self.energy = nn.Linear(ATTENTION, 1, bias=False)
        self.embedding = nn.Embedding(VOCABULARY, EMBEDDING)
        self.cell = nn.LSTMCell(EMBEDDING + width, DECODER)
        self.output = nn.Sequential(
            nn.Linear(DECODER + EMBEDDING + width, EMBEDDING), nn.Tanh(), nn.Linear(EMBEDDING, VOCABULARY)
        )

    def start(self, frames: Tensor) -> tuple[Tensor, Tensor, State]:
        """The values and keys of `(clips, frames, features)`, and the first state."""
        states = self.blstm(frames)[0]
        values = torch.cat([frames.to(states.dtype), states], -1)
        hidden, memory = self.first_state(values.mean(1)).tanh().chunk(2, -1)
        return values, self.key(values), (hidden, memory)

    def step(self, values: Tensor, keys: Tensor, state: State, embedded: Tensor) -> tuple[Tensor, State]:
        """One word for each row. A clip's rows are next to each other. Returns what the output layers read."""
        queries = self.query(state[0]).view(len(keys), -1, 1, ATTENTION)
        weights = self.energy((keys[:, None] + queries).tanh()).squeeze(-1).softmax(-1)
        context = torch.bmm(weights, values).flatten(0, 1)
        inputs = torch.cat([embedded.to(context.dtype), context], -1)
        state = self.cell(inputs, state)
        return torch.cat([state[0].to(inputs.dtype), inputs], -1), state

    def loss(self, frames: Tensor, words: Tensor) -> Tensor:
        values, keys, state = self.start(frames)
        readouts = []
        for embedded in self.embedding(words[:, :-1]).unbind(1):
            readout, state = self.step(values, keys, state, embedded)
            readouts.append(readout)
        logits = self.output(torch.stack(readouts, 1))
        return nn.functional.cross_entropy(logits.flatten(0, 1), words[:, 1:].flatten(), ignore_index=PAD)

    def search(self, frames: Tensor) -> Tensor:
        """No caption ends early, so the work is the same whatever the weights."""
        values, keys, state = self.start(frames)
        captions = torch.full((len(frames), 1), START)
        totals = torch.zeros(len(frames), 1)
        for _ in range(SEARCH_STEPS):
            readout, state = self.step(values, keys, state, self.embedding(captions[:, -1]))
            extended = totals.view(-1, 1) + self.output(readout).float().log_softmax(-1)
            first_rows = totals.shape[1] * torch.arange(len(frames))[:, None]
            totals, places = extended.view(len(frames), -1).topk(BEAMS)
            parents = (first_rows + places // VOCABULARY).flatten()
            captions = torch.cat([captions[parents], places.view(-1, 1) % VOCABULARY], 1)
            state = state[0][parents], state[1][parents]
        return captions[::BEAMS]


def rows_per_second(work: Callable[[], object], repeats: int) -> float:
    for _ in range(WARM_UPS):
        work()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return ROWS * repeats / (time.perf_counter() - started)


def typical_batches(lengths: Tensor) -> list[Tensor]:
    """Each timed batch's lengths. A batch costs as its longest caption, so a few random ones would vary."""
    drawn = lengths[torch.randint(len(lengths), (100 * TRAIN_BATCHES, ROWS, 1))].clamp(max=MOST_TOKENS)
    return sorted(drawn, key=lambda batch: int(batch.max()))[50::100]


def measure(captions: Path, precision: str) -> dict[str, float]:
    torch.manual_seed(0)
    lines = captions.read_text(encoding="utf-8").splitlines()
    lengths = torch.tensor([len(line.split()) + 1 for line in lines])  # less the id, with the start and end tokens
    batches = itertools.cycle(typical_batches(lengths))
    frames = torch.randn(ROWS, FRAMES, FEATURES)
    model = Baseline()
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    autocast = torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")

    def train() -> None:
        drawn = next(batches)
        words = torch.randint(START, VOCABULARY, (ROWS, int(drawn.max())))
        words[torch.arange(words.shape[1]) >= drawn] = PAD
        optimizer.zero_grad()
        with autocast:
            loss = model.loss(frames, words)
        loss.backward()
        optimizer.step()

    @torch.no_grad()
    def search() -> None:
        with autocast:
            model.search(frames)

    return {
        "train_captions_per_s": rows_per_second(train, TRAIN_BATCHES),
        "beam_clips_per_s": rows_per_second(search, 4),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    print(json.dumps(measure(**vars(parser.parse_args()))))

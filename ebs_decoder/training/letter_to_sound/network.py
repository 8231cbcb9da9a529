"""The network of `LetterToSound` in PyTorch, and its training."""

import random
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

from ...grammar.lexicon.letter_to_sound import LETTERS
from .examples import Example

_EMBEDDING, _READER, _SPEAKER = 64, 128, 256
_BATCH_LETTERS = 3000
_DROPOUT = 0.15
_RATE = 0.006


class Network(nn.Module):
    def __init__(self, sounds: int) -> None:
        super().__init__()
        self.letter = nn.Embedding(len(LETTERS), _EMBEDDING)
        self.reader = nn.LSTM(_EMBEDDING, _READER, num_layers=2, bidirectional=True)
        self.sound = nn.Embedding(sounds + 1, _EMBEDDING)  # the last row starts a word
        self.speaker = nn.LSTM(2 * _READER + _EMBEDDING, _SPEAKER)
        self.output = nn.Linear(_SPEAKER, sounds)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, letters: Tensor, sounds: Tensor) -> Tensor:
        """Both are (letters, words). Gives each letter's logits, knowing the true sounds before it."""
        context, _ = self.reader(self.letter(letters))
        before = torch.cat([torch.full_like(sounds[:1], self.output.out_features), sounds[:-1]])
        state, _ = self.speaker(torch.cat([self.dropout(context), self.sound(before)], dim=2))
        return self.output(self.dropout(state))


def fit(
    examples: Sequence[Example], sounds: Sequence[str], epochs: int, seed: int, report: Callable[[str], None]
) -> dict[str, np.ndarray]:
    """The trained weights, under PyTorch's names."""
    torch.manual_seed(seed)
    shuffler = random.Random(seed)
    network = Network(len(sounds))
    named = dict(network.named_parameters())
    matrices = [named.pop(name) for name in list(named) if ".weight_" in name]
    optimizers = [
        torch.optim.Muon(matrices, _RATE, weight_decay=0.1, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(named.values(), _RATE, weight_decay=0.01),
    ]
    groups = _by_length(examples, sounds)
    for epoch in range(epochs):
        batches = [
            (letters[:, chosen], said[:, chosen])
            for letters, said in groups
            for chosen in torch.randperm(letters.shape[1]).chunk(-(-letters.numel() // _BATCH_LETTERS))
        ]
        shuffler.shuffle(batches)
        total = 0.0
        for step, (letters, said) in enumerate(batches):
            done = (epoch + (step + 1) / len(batches)) / epochs
            with torch.autocast("cpu", torch.bfloat16):
                logits = network(letters, said)
            loss = nn.functional.cross_entropy(logits.float().flatten(0, 1), said.flatten(), reduction="sum")
            network.zero_grad()
            (loss / _BATCH_LETTERS).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = _RATE * min(done / 0.02, 1 - done)
                optimizer.step()
            total += loss.item()
        report(f"epoch {epoch + 1} of {epochs}: {total / len(examples):.3f} nats a word")
    return {name: weights.numpy() for name, weights in network.state_dict().items()}


def _by_length(examples: Sequence[Example], sounds: Sequence[str]) -> list[tuple[Tensor, Tensor]]:
    """Words of one length need no padding."""
    numbers = {sound: number for number, sound in enumerate(sounds)}
    groups = []
    for _, group in groupby(sorted(examples, key=lambda e: len(e.word)), key=lambda e: len(e.word)):
        words, said = zip(*group, strict=True)
        letters = torch.tensor([[LETTERS.index(letter) for letter in word] for word in words])
        groups.append((letters.T, torch.tensor([[numbers[sound] for sound in row] for row in said]).T))
    return groups

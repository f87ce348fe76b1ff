"""PyTorch, with its fused LSTM, attention and Adam. Each model has the layers and sizes of the lab's."""

import torch
from torch import nn
from torch.nn import functional

from benchmarks.peers import HEADS


def one_hot(ids):
    return functional.one_hot(ids, 10).float()


class EncoderDecoder(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.encoder, self.decoder = (nn.LSTM(10, work.hidden, batch_first=True) for _ in range(2))
        self.scores = nn.Linear(work.hidden, 10)

    def forward(self, source, fed):
        return self.scores(self.decoder(one_hot(fed), self.encoder(one_hot(source))[1])[0])


class Attention(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.encoder = nn.LSTM(10, work.hidden, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(10, work.hidden, batch_first=True)
        self.keys = nn.Linear(2 * work.hidden, work.hidden, bias=False)
        self.combine, self.scores = nn.Linear(3 * work.hidden, work.hidden), nn.Linear(work.hidden, 10)

    def forward(self, source, fed):
        values, last = self.encoder(one_hot(source))
        x, _ = self.decoder(one_hot(fed), tuple(part.sum(0, keepdim=True) for part in last))
        context = functional.scaled_dot_product_attention(x, self.keys(values), values)
        return self.scores(self.combine(torch.cat([x, context], -1)).tanh())


class Heads(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.queries, self.merge = (nn.Linear(work.hidden, work.hidden) for _ in range(2))
        self.keys_values = nn.Linear(work.hidden, 2 * work.hidden)

    def forward(self, x, other, turn=None, causal=False):
        parts = self.queries(x), *self.keys_values(other).chunk(2, -1)
        queries, keys, values = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        if turn:
            queries, keys = rotated(queries, *turn), rotated(keys, *turn)
        read = functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
        return self.merge(read.transpose(1, 2).flatten(2))


def rotated(x, cos, sin):
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


class Block(nn.Module):
    def __init__(self, work, widening, reads_source):
        super().__init__()
        hidden, wide = work.hidden, widening * work.hidden
        self.own, self.source = Heads(work), Heads(work) if reads_source else None
        self.norms = nn.ModuleList(nn.LayerNorm(hidden, bias=False) for _ in range(2 + reads_source))
        self.feed = nn.Sequential(nn.Linear(hidden, wide), nn.ReLU(), nn.Linear(wide, hidden))
        self.drop = nn.Dropout(work.noise)

    def forward(self, x, turn, causal, encoded):
        normed = self.norms[0](x)
        x = x + self.drop(self.own(normed, normed, turn, causal))
        if self.source:
            x = x + self.drop(self.source(self.norms[2](x), encoded))
        return x + self.drop(self.feed(self.norms[1](x)))


class Stack(nn.Module):
    """Sentences get rotary places. Digits get a fixed vector for each, which is the least work."""

    def __init__(self, work, length, widening, causal, reads_source=False):
        super().__init__()
        self.blocks = nn.ModuleList(Block(work, widening, reads_source) for _ in range(work.layers))
        self.norm, self.drop = nn.LayerNorm(work.hidden, bias=False), nn.Dropout(work.noise)
        pairs = work.hidden // HEADS // 2
        angle = torch.arange(length)[:, None] * 10_000.0 ** -(torch.arange(pairs) / pairs)
        self.turn = (angle.cos(), angle.sin()) if work.sentences else None
        self.places, self.causal = torch.randn(length, work.hidden), causal

    def forward(self, x, encoded=None):
        x = self.drop(x if self.turn else x + self.places)
        for block in self.blocks:
            x = block(x, self.turn, self.causal, encoded)
        return self.norm(x)


class Transformer(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.source, self.fed = (nn.Embedding(work.symbols, work.hidden) for _ in range(2))
        self.encoder, self.decoder = (
            Stack(work, work.length, 2, False),
            Stack(work, work.length, 2, True, True),
        )
        nn.init.normal_(self.fed.weight, std=0.03)  # larger tied scores would underflow, which is slow

    def forward(self, source, fed):
        return self.decoder(self.fed(fed), self.encoder(self.source(source))) @ self.fed.weight.T


class GPT(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.source, self.fed = (nn.Embedding(work.symbols, work.hidden) for _ in range(2))
        self.stack, self.scores = Stack(work, 2 * work.length, 4, True), nn.Linear(work.hidden, work.symbols)

    def forward(self, source, fed):
        return self.scores(self.stack(torch.cat([self.source(source), self.fed(fed)], 1))[:, -fed.shape[1] :])


MODELS = {"teacher-forced": EncoderDecoder, "attention": Attention, "transformer": Transformer, "gpt": GPT}


def eager(work, steps, wrap=lambda function: function):
    model = MODELS[work.model](work)
    optimiser = (torch.optim.AdamW if work.sentences else torch.optim.Adam)(model.parameters(), fused=True)
    examples = [*map(torch.from_numpy, work.examples(steps))]

    @wrap
    def loss(source, fed, target):
        logits = model(source, fed).flatten(0, 1)
        return functional.cross_entropy(logits, target.flatten(), label_smoothing=work.noise)

    def epoch():
        for rows in torch.randperm(steps * work.batch).split(work.batch):
            optimiser.zero_grad()
            loss(*(each[rows] for each in examples)).backward()
            if work.sentences:
                nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimiser.step()

    return epoch


def compiled(work, steps):
    return eager(work, steps, torch.compile)

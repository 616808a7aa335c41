"""The NRTR network: modality transform, self-attention encoder, autoregressive decoder."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nrtr_cli.alphabet import END
from nrtr_cli.config import Architecture, ModelConfig, Orientation


def sinusoids(positions: Tensor, size: int) -> Tensor:
    """The Transformer's positional encoding; positions need not be whole numbers."""
    exponents = torch.arange(size // 2, device=positions.device) / (size // 2)
    angles = positions[..., None].float() * 10000.0**-exponents
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def with_positions(sequence: Tensor) -> Tensor:
    _, length, size = sequence.shape
    positions = torch.arange(length, device=sequence.device)
    return sequence + sinusoids(positions, size).to(sequence.dtype)


def silent_linear(inputs: int, outputs: int) -> nn.Linear:
    """Starts at zero, so that a new block is the identity and needs little warm-up."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)
        self.residual = inputs == outputs and stride == (1, 1)

    def forward(self, maps: Tensor) -> Tensor:
        result = functional.relu(self.norm(self.conv(maps)), inplace=True)
        return maps + result if self.residual else result


class ModalityTransform(nn.Module):
    """Turns an image into a sequence, one token for each column of the last feature map."""

    def __init__(self, shape: Architecture, height: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        channels = 1
        for outputs, down, across in shape.convolutions:
            self.convolutions.append(Convolution(channels, outputs, (down, across)))
            channels, height = outputs, math.ceil(height / down)
        column = channels * height
        self.projection = (
            nn.Identity() if column == shape.d_model else nn.Linear(column, shape.d_model)
        )

    def forward(self, crops: Tensor) -> Tensor:
        maps = self.convolutions(crops[..., None].permute(0, 3, 1, 2))
        # Unlike a transpose, this keeps the gradient channels-last.
        rows = maps.permute(0, 2, 3, 1).unbind(1)
        tokens: Tensor = self.projection(torch.cat(rows, dim=-1))
        return tokens


class Attention(nn.Module):
    """Self-attention, or attention over `memory` where that is given."""

    def __init__(self, shape: Architecture, causal: bool = False) -> None:
        super().__init__()
        self.heads, self.causal = shape.heads, causal
        self.norm = nn.LayerNorm(shape.d_model)
        self.query = nn.Linear(shape.d_model, shape.d_model, bias=False)
        self.key = nn.Linear(shape.d_model, shape.d_model, bias=False)
        self.value = nn.Linear(shape.d_model, shape.d_model, bias=False)
        self.output = silent_linear(shape.d_model, shape.d_model)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, sequence: Tensor, memory: Tensor | None = None) -> Tensor:
        normed = self.norm(sequence)
        source = normed if memory is None else memory
        query, key, value = (
            projected.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for projected in (self.query(normed), self.key(source), self.value(source))
        )
        # On sequences this short, torch's fused attention trains five times slower on a CPU.
        scores = query @ key.transpose(2, 3) * query.shape[3] ** -0.5
        if self.causal:
            scores = scores + scores.new_full(scores.shape[2:], -math.inf).triu(1)
        mixed = scores.softmax(-1) @ value
        update: Tensor = self.dropout(self.output(mixed.transpose(1, 2).flatten(2)))
        return sequence + update


class FeedForward(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(shape.d_model)
        self.expand = nn.Linear(shape.d_model, shape.d_ff, bias=False)
        self.output = silent_linear(shape.d_ff, shape.d_model)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, sequence: Tensor) -> Tensor:
        hidden = functional.relu(self.expand(self.norm(sequence)))
        update: Tensor = self.dropout(self.output(hidden))
        return sequence + update


class EncoderBlock(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.attention = Attention(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, sequence: Tensor) -> Tensor:
        result: Tensor = self.feed_forward(self.attention(sequence))
        return result


class DecoderBlock(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.attention = Attention(shape, causal=True)
        self.cross_attention = Attention(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, sequence: Tensor, memory: Tensor) -> Tensor:
        result: Tensor = self.feed_forward(self.cross_attention(self.attention(sequence), memory))
        return result


def characters_so_far(ctc: Tensor) -> Tensor:
    """How many characters the CTC head expects to have begun, at each frame."""
    present = ctc.detach().exp()[..., END + 1 :]
    previous = functional.pad(present[:, :-1], (0, 0, 1, 0))
    return (present * (1 - previous)).sum(-1).cumsum(1)


class Encoded(NamedTuple):
    """The heads give log-probabilities; one that the model lacks gives None."""

    memory: Tensor  # crop, token, d_model
    ctc: Tensor | None  # crop, frame, class
    layout: Tensor | None  # crop, Orientation


class Nrtr(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        shape, classes = config.architecture, len(config.alphabet) + 1
        self.transform = ModalityTransform(shape, config.preprocessing.height)
        self.encoder = nn.Sequential(*(EncoderBlock(shape) for _ in range(shape.encoder_blocks)))
        self.encoder_norm = nn.LayerNorm(shape.d_model)
        self.ctc_head = (
            nn.Linear(shape.d_model, classes * shape.ctc_frames) if shape.ctc_frames else None
        )
        self.layout_head = nn.Linear(shape.d_model, len(Orientation)) if shape.layout_head else None
        self.embedding = nn.Embedding(classes, shape.d_model)
        self.decoder = nn.ModuleList(DecoderBlock(shape) for _ in range(shape.decoder_blocks))
        self.decoder_norm = nn.LayerNorm(shape.d_model)
        self.decoder_head = nn.Linear(shape.d_model, classes)

    def encode(self, crops: Tensor) -> Encoded:
        """`crops` holds standardized grey levels: crop, row, column."""
        memory = self.encoder_norm(self.encoder(with_positions(self.transform(crops))))
        layout = None
        if self.layout_head is not None:
            layout = self.layout_head(memory.mean(1)).float().log_softmax(-1)
        if self.ctc_head is None:
            return Encoded(with_positions(memory), None, layout)
        frames = self.config.architecture.ctc_frames
        logits = self.ctc_head(memory).unflatten(2, (-1, frames)).transpose(2, 3).flatten(1, 2)
        ctc = logits.float().log_softmax(-1)
        # Positions counted in characters match the decoder's own, so it keeps its
        # place in long lines and in runs of one digit.
        counts = torch.unflatten(characters_so_far(ctc), 1, (-1, frames)).mean(2)
        return Encoded(memory + sinusoids(counts, memory.shape[2]).to(memory.dtype), ctc, layout)

    def decode(self, memory: Tensor, tokens: Tensor) -> Tensor:
        """Log-probabilities of the class at each position, given the tokens before it."""
        before = functional.pad(tokens[:, :-1], (1, 0), value=END)
        sequence = with_positions(self.embedding(before).to(memory.dtype))
        for block in self.decoder:
            sequence = block(sequence, memory)
        logits: Tensor = self.decoder_head(self.decoder_norm(sequence))
        return logits.float().log_softmax(-1)

    def forward(self, crops: Tensor, tokens: Tensor) -> tuple[Encoded, Tensor]:
        """Decodes as many of the crops as `tokens` has rows."""
        encoded = self.encode(crops)
        return encoded, self.decode(encoded.memory[: len(tokens)], tokens)

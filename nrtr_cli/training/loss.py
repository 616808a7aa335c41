"""The training objective. Nothing in it waits for the device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nrtr_cli.alphabet import END, Alphabet
from nrtr_cli.arrays import Integers, Levels
from nrtr_cli.config import Orientation
from nrtr_cli.networks.network import Encoded
from nrtr_cli.recognition.windows import central_frames
from nrtr_cli.training.batches import Batch, Labels

_IMPOSSIBLE = -1e4
_ORIENTATION_WEIGHT = 0.3


def send(array: Integers | Levels, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    # Only a copy from pinned memory leaves the host free to go on.
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


class Objective(nn.Module):
    """Called with the network's outputs and the batch, it gives the loss."""

    def inputs(self, batch: Any, device: torch.device) -> tuple[Tensor, ...]:
        raise NotImplementedError


class Loss(Objective):
    """Cross-entropy of the decoder, CTC of the encoder and cross-entropy of the orientation head.

    A long line is read by the CTC head alone, so it teaches only that.
    """

    lower_case: Tensor
    is_punctuation: Tensor

    def __init__(
        self, alphabet: Alphabet, smoothing: float, ctc_weight: float, *, decodes: bool = True
    ) -> None:
        super().__init__()
        self._smoothing, self._ctc_weight, self._decoder_weight = smoothing, ctc_weight, decodes
        self._lower_case, self._space = alphabet.lower_case, alphabet.token_of.get(" ")
        punctuation = torch.from_numpy(alphabet.is_mark).clone()
        punctuation[self._space or END] = False
        self.register_buffer("lower_case", torch.from_numpy(alphabet.lower_case))
        self.register_buffer("is_punctuation", punctuation)

    def _send(self, array: Integers | Levels) -> Tensor:
        return send(array, self.lower_case.device)

    def _targets(self, labels: Labels) -> Tensor:
        tokens = labels.tokens.copy()
        tokens[labels.loose] = self._lower_case[tokens[labels.loose]]
        return self._send(tokens)

    def _forgiving(self, scores: Tensor, labels: Labels) -> Tensor:
        """For loose labels, merges the cases and ignores punctuation that the label lacks."""
        if not len(labels.loose):
            return scores
        rows, tokens = self._send(labels.loose), self._send(labels.tokens[labels.loose])
        loose = scores[rows]
        absent = self.is_punctuation.repeat(len(rows), 1).scatter(1, tokens, False)
        merged = torch.zeros_like(loose).index_add(2, self.lower_case, loose.exp())
        kept = (merged + 1e-30).log().masked_fill(absent[:, None], _IMPOSSIBLE)
        return scores.index_copy(0, rows, kept.log_softmax(-1))

    def _ctc_costs(self, scores: Tensor, labels: Labels, frame_counts: list[int]) -> Tensor:
        scores = self._forgiving(scores, labels)
        if self._space and len(labels.spaceless):
            rows = self._send(labels.spaceless)
            merged = scores[rows]
            merged[..., END] = merged[..., END].clone().logaddexp(merged[..., self._space].clone())
            merged[..., self._space] = _IMPOSSIBLE
            scores = scores.index_copy(0, rows, merged.log_softmax(-1))
        lengths = torch.tensor(frame_counts), torch.from_numpy(labels.lengths)
        return functional.ctc_loss(
            scores.transpose(0, 1), self._targets(labels), *lengths, END, "none", zero_infinity=True
        )

    def _line_costs(self, windows: Tensor, batch: Batch) -> Tensor:
        frames = central_frames(batch.window_counts, windows.shape[1])
        counts = list(map(len, frames))
        padded = np.stack([np.pad(line, (0, max(counts) - len(line))) for line in frames])
        return self._ctc_costs(windows.flatten(0, 1)[self._send(padded)], batch.lines, counts)

    def _decoder_cost(
        self, decoded: Tensor, ctc: Tensor | None, labels: Labels, counted: Tensor
    ) -> Tensor:
        if self._space and len(labels.spaceless) and ctc is not None:
            # A label without spaces is the true text only where the crop shows none.
            rows = self._send(labels.spaceless)
            unspaced = (1 - ctc.detach()[rows, :, self._space].exp()).prod(1, keepdim=True)
            counted = counted.index_copy(0, rows, counted[rows] * unspaced)
        likelihood = self._forgiving(decoded, labels).gather(2, self._targets(labels)[..., None])
        return -(torch.lerp(likelihood[..., 0], decoded.mean(2), self._smoothing) * counted).sum()

    def inputs(self, batch: Batch, device: torch.device) -> tuple[Tensor, ...]:
        pixels, (means, deviations) = send(batch.pixels, device), send(batch.moments, device)
        return (pixels - means) / deviations, send(batch.crops.tokens, device)

    def forward(self, outputs: tuple[Encoded, Tensor], batch: Batch) -> Tensor:
        encoded, decoded = outputs
        labels, whole = batch.crops, len(batch.crops.tokens)
        # Turned text and paragraphs teach only the orientation head.
        upright = batch.orientations[:whole] == Orientation.UPRIGHT
        counted = (np.arange(decoded.shape[1]) <= labels.lengths[:, None]) & upright[:, None]
        weights = self._send(counted.astype(np.float32))
        total = self._decoder_weight * self._decoder_cost(decoded, encoded.ctc, labels, weights)
        if encoded.ctc is not None and whole:
            costs = self._ctc_costs(encoded.ctc[:whole], labels, [encoded.ctc.shape[1]] * whole)
            weight = 1 + self._ctc_weight - self._decoder_weight
            total = total + weight * (costs * weights[:, 0]).sum()
        if encoded.ctc is not None and batch.window_counts:
            # One head bears the weight of both.
            costs = self._line_costs(encoded.ctc[whole:], batch)
            total = total + (1 + self._ctc_weight) * costs.sum()
        total = total / max(1, int(counted.sum() + batch.lines.lengths.sum()))
        if encoded.layout is not None:
            orientations = self._send(batch.orientations)
            total = total + _ORIENTATION_WEIGHT * functional.nll_loss(encoded.layout, orientations)
        return total

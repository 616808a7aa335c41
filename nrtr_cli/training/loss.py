"""The training objective."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nrtr_cli.alphabet import END, Alphabet
from nrtr_cli.config import Layout
from nrtr_cli.model.network import Encoded
from nrtr_cli.training.batches import Batch

_IMPOSSIBLE = -1e4
_LAYOUT_WEIGHT = 0.3


class Loss(nn.Module):
    """Cross-entropy of the decoder, CTC of the encoder and cross-entropy of the layout head."""

    lower_case: Tensor
    is_punctuation: Tensor

    def __init__(self, alphabet: Alphabet, smoothing: float, ctc_weight: float) -> None:
        super().__init__()
        self._smoothing, self._ctc_weight = smoothing, ctc_weight
        punctuation = torch.from_numpy(alphabet.is_mark).clone()
        punctuation[alphabet.token_of.get(" ", END)] = False
        self.register_buffer("lower_case", torch.from_numpy(alphabet.lower_case))
        self.register_buffer("is_punctuation", punctuation)

    def _forgiving(self, scores: Tensor, batch: Batch) -> Tensor:
        """For loose labels, merges the cases and ignores punctuation that the label lacks."""
        (rows,) = batch.loose_labels.nonzero(as_tuple=True)
        loose = scores[rows]
        absent = self.is_punctuation.repeat(len(rows), 1).scatter(1, batch.tokens[rows], False)
        merged = torch.zeros_like(loose).index_add(2, self.lower_case, loose.exp())
        kept = (merged + 1e-30).log().masked_fill(absent[:, None], _IMPOSSIBLE)
        return scores.index_copy(0, rows, kept.log_softmax(-1))

    def forward(self, encoded: Encoded, decoded: Tensor, batch: Batch) -> Tensor:
        # Turned text and paragraphs teach only the layout head.
        upright = batch.layouts == Layout.UPRIGHT
        positions = torch.arange(decoded.shape[1], device=decoded.device)
        counted = (positions <= batch.lengths[:, None]) & upright[:, None]
        count = counted.sum().clamp(min=1)
        folded = self.lower_case[batch.tokens]
        targets = torch.where(batch.loose_labels[:, None], folded, batch.tokens)

        likelihood = self._forgiving(decoded, batch).gather(2, targets[..., None])[..., 0]
        smoothed = torch.lerp(likelihood, decoded.mean(2), self._smoothing)
        total = -(smoothed * counted).sum() / count
        if encoded.ctc is not None:
            frames = self._forgiving(encoded.ctc, batch).transpose(0, 1)
            frame_counts = torch.full_like(batch.lengths, len(frames))
            costs = functional.ctc_loss(
                frames, targets, frame_counts, batch.lengths, END, "none", zero_infinity=True
            )
            total = total + self._ctc_weight * (costs * upright).sum() / count
        if encoded.layout is not None:
            total = total + _LAYOUT_WEIGHT * functional.nll_loss(encoded.layout, batch.layouts)
        return total

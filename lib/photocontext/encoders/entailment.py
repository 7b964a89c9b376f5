"""Natural language inference: does one sentence follow from another, or contradict it?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from photocontext.devices import device
from photocontext.encoders.hub import DEBERTA_ANLI, HubModel

RELATIONS = ("entailment", "neutral", "contradiction")
MAX_TOKENS = 256


def _near_positions_only(attention: Any, inputs: tuple[torch.Tensor, ...], options: dict[str, Any]) -> None:
    """Give DeBERTa's attention only the relative positions that these texts can have. No score changes.

    It would otherwise project and score all 512 in every layer, which for captions is a quarter of its work.
    """
    middle = len(options["rel_embeddings"]) // 2
    attention.pos_ebd_size = span = min(inputs[0].shape[1], middle)
    options["rel_embeddings"] = options["rel_embeddings"][middle - span : middle + span]


@dataclass(frozen=True)
class EntailmentModel:
    """A cross-encoder trained on people's judgements of pairs of sentences."""

    weights: HubModel = DEBERTA_ANLI

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import CrossEncoder

        folder, full = str(self.weights.folder()), {"dtype": torch.float32}
        model = CrossEncoder(folder, max_length=MAX_TOKENS, device=str(device()), model_kwargs=full)
        for layer in model.modules():
            if hasattr(layer, "pos_ebd_size"):
                layer.register_forward_pre_hook(_near_positions_only, with_kwargs=True)
        return model

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[np.ndarray]:
        """Return for each premise and hypothesis the log-probability of each of RELATIONS, (1, 3)."""
        order = np.argsort([len(first) + len(second) for first, second in pairs], kind="stable")  # Less padding.
        ordered = [pairs[index] for index in order]
        logits = self._model.predict(ordered, batch_size=4, convert_to_tensor=True, show_progress_bar=False)
        column = {name.lower(): number for number, name in self._model.config.id2label.items()}  # Models differ.
        chances = logits[:, [column[name] for name in RELATIONS]].log_softmax(dim=1).cpu().numpy()
        return list(chances[order.argsort(), None])

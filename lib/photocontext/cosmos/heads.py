"""Training a head on a corpus, and asking it where each text points."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device

from photocontext.core import training
from photocontext.core.boxes import Boxes
from photocontext.core.code import code_digest
from photocontext.core.profiles import CosmosSettings
from photocontext.cosmos.batches import EncodedCorpus

VALIDATION_TEXTS = 5  # for each photo

# A torch module with `forward` (losses), `point` (scores and boxes) and, to be stored, `settings` (its arguments).
type Head = Any
type MakeHead = Callable[[int, int], Head]  # From the widths of a region's vector and a text's.


class Trained(NamedTuple):
    """A head at its best epoch, and its learning curves."""

    head: Head
    history: pd.DataFrame


def train(
    make: MakeHead, corpus: EncodedCorpus, val: EncodedCorpus, settings: CosmosSettings, cache: Path
) -> dict[int, Trained]:
    """Train one head for each seed, or load it if the cache holds this very training."""
    schedule, trained = settings.schedule, {}

    def learning(rng: np.random.Generator) -> Any:
        return corpus.training_batches(rng, schedule.batch_size, settings.texts_per_visit)

    def validation() -> Any:
        # The same draws in every epoch and for every seed. Wrong texts from the batch need no second encoding.
        return val.training_batches(np.random.default_rng(0), schedule.batch_size, VALIDATION_TEXTS)

    for seed in settings.seeds:
        torch.manual_seed(seed)
        head = make(*corpus.dims)
        data = type(corpus), corpus.digest, val.digest, settings.texts_per_visit
        key = code_digest(head, head.state_dict(), train, training.VERSION, data, schedule, seed)
        checkpoint = cache / "heads" / f"{key}.pt" if key else None
        history = training.fit(head, learning, validation, schedule, seed, checkpoint)
        # Heads are stored in half precision, so measure the weights that will be stored.
        trained[seed] = Trained(head.half().float(), history)
    return trained


@torch.no_grad()
def locate(head: Head, corpus: EncodedCorpus, wrong: bool = False) -> tuple[np.ndarray, Boxes]:
    """Return each text's score and box on its photo, or with `wrong` those of its fixed wrong text on that photo."""
    texts = corpus.wrong_texts if wrong else np.arange(len(corpus.texts))
    scores, boxes = np.empty(len(texts)), np.empty((len(texts), 4), np.float32)
    for rows in corpus.chunks():
        batch = send_to_device(corpus.batch(corpus.owner[rows], texts[rows]), next(head.parameters()).device)
        scores[rows], boxes[rows] = (each.cpu().numpy() for each in head.eval().point(batch))
    return scores, boxes


def match_outcomes(head: Head, corpus: EncodedCorpus) -> pd.DataFrame:
    """Return for each text whether it outscored its wrong text (§C). A tie is a miss."""
    matched = locate(head, corpus)[0] > locate(head, corpus, wrong=True)[0]
    return pd.DataFrame({"dataset": corpus.name, "photo": corpus.photo_of_text, "match_accuracy": matched})

"""Is the thing in the photo at all? A phrase always has a best box, so a small regression judges how well any fits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from photocontext.cosmos.batches import EncodedCorpus
from photocontext.grounder.model import Grounder

SIGNS = ("learnt", "look", "contrast")  # The cues that can tell.
UNLIKE = 0.25  # "Of different things" means among this share of the photos whose phrases are least like one's own.


def unlike_photos(corpus: EncodedCorpus) -> np.ndarray:
    """Return for each text a random photo of different things than its own, judging by what people wrote of them."""
    vectors = pd.DataFrame(np.concatenate(list(corpus.vectors), dtype=np.float32))  # type: ignore[arg-type]
    about = vectors.groupby(corpus.owner).mean().to_numpy()
    about = about / np.linalg.norm(about, axis=1, keepdims=True)
    least_alike = (about @ about.T).argsort(axis=1)[:, : max(round(UNLIKE * len(about)), 1)]
    drawn = np.random.default_rng(0).integers(least_alike.shape[1], size=len(about))
    return least_alike[np.arange(len(about)), drawn][corpus.owner]


@torch.no_grad()
def signs(grounder: Grounder, corpus: EncodedCorpus) -> pd.DataFrame:
    """Return for each text the most that any box of its photo has of each sign."""
    parts = []
    for rows in corpus.chunks():
        batch = send_to_device(corpus.batch(corpus.owner[rows], rows), next(grounder.parameters()).device)
        cues, is_box = grounder.eval().cues(batch), batch.pairs.is_box[batch.pairs.photo]
        most = {cue: cues[cue].masked_fill(~is_box, -torch.inf).amax(dim=1).cpu().numpy() for cue in SIGNS}
        parts.append(pd.DataFrame(most, rows))
    return pd.concat(parts).sort_index()


def swapped_photos(corpus: EncodedCorpus) -> EncodedCorpus:
    """Ask each text of a photo of different things."""
    return replace(corpus, owner=unlike_photos(corpus))


def fit_presence(grounder: Grounder, corpus: EncodedCorpus) -> dict[str, float]:
    """Return the weights that tell phrases on their own photos from the same phrases on photos of different things."""
    both = pd.concat([signs(grounder, corpus), signs(grounder, swapped_photos(corpus))])
    scaler = StandardScaler().fit(both)
    model = LogisticRegression().fit(scaler.transform(both), np.repeat([True, False], len(corpus.texts)))
    weights = model.coef_[0] / scaler.scale_
    fitted = dict(zip(both, weights, strict=True)) | {"bias": model.intercept_[0] - weights @ scaler.mean_}
    return {name: round(float(weight), 3) for name, weight in fitted.items()}


def is_found(grounder: Grounder, corpus: EncodedCorpus) -> np.ndarray:
    """Say of each text whether what it means seems to be in its photo."""
    measured = signs(grounder, corpus).assign(bias=1.0)
    return (measured @ pd.Series(grounder.presence) > 0).to_numpy()

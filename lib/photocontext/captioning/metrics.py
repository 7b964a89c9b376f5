"""Scores of captions against one reference each (§5.1), and how varied the captions are.

"CIDEr" is CIDEr-D, as in the COCO evaluation code: it clips repeated phrases and penalises a difference in length.
"""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.spice import get_stanford_models as corenlp
from pycocoevalcap.spice.spice import Spice
from scipy.sparse.linalg import norm
from sklearn.feature_extraction.text import CountVectorizer
from tokenizers import Tokenizer

from photocontext.captioning.splits import english

if TYPE_CHECKING:
    from photocontext.encoders.words import WordSequences

METRICS = ("bleu1", "rouge_l", "cider", "spice", "semsim")
AUTHORS_METRICS = ("bleu1_authors", "rouge_l_authors", "cider_authors", "spice_authors")  # Their code has no SemSim.
OPENING = 3  # words
_REFERENCE_PIECES = 19  # The authors keep 20, of which the first is a start token.

_spice_obstacles: dict[str | None, str] = {}  # for each Java that has been tried


@lru_cache(maxsize=2**16)
def plain(caption: str) -> str:
    """Return a caption's words in lower case, without punctuation, as spaCy splits them.

    COCO's own tokenizer needs Java. It is much the same, but keeps brackets, and leaves "t-shirt" and "dont" whole.
    """
    tokens = english().tokenizer(caption.lower())
    return " ".join(token.text for token in tokens if not (token.is_punct or token.is_space))


def decoded(texts: Sequence[str], tokenizer: Tokenizer, pieces: int | None = None) -> list[str]:
    """Return each text's first word pieces as `BertTokenizer.decode` writes them, with punctuation stuck to words."""
    encoded = tokenizer.encode_batch(list(texts), add_special_tokens=False)
    joined = tokenizer.decode_batch([each.ids[:pieces] for each in encoded], skip_special_tokens=True)
    return [text.replace(" ' ", "'").replace(" n't", "n't") for text in joined]


def spice_obstacle() -> str:
    """Return why SPICE cannot be computed on this machine, or nothing if it has worked every time so far."""
    jars = [Path(corenlp.SPICEDIR, corenlp.SPICELIB, f"{corenlp.JAR}{part}.jar") for part in ("", "-models")]
    if not all(jar.exists() for jar in jars):  # Spice() would download them.
        return "not computed: Stanford CoreNLP 3.6.0 is not installed"
    if not (java := shutil.which("java")):
        return "not computed: Java is not installed"
    if java not in _spice_obstacles:
        _spice({0: ["a dog"]}, {0: ["a dog"]})
    return _spice_obstacles[java]


def _spice(meant: dict[int, list[str]], said: dict[int, list[str]]) -> dict[str, np.ndarray]:
    """Return SPICE's column or, if it fails in any way, no column. `spice_obstacle` then says so."""
    try:
        column, obstacle = {"spice": np.nan_to_num([s["All"]["f"] for s in Spice().compute_score(meant, said)[1]])}, ""
    except Exception as error:
        column, obstacle = {}, f"not computed: it needs Java 8, and failed here with {type(error).__name__}"
    _spice_obstacles[shutil.which("java")] = obstacle
    return column


def score(
    captions: Sequence[str], references: Sequence[str], vectors: Callable[[Sequence[str]], "WordSequences"]
) -> pd.DataFrame:
    """Return each caption's scores. Pass a whole test set: CIDEr weighs a phrase by its rarity among the references.

    BLEU-1 is not a mean over captions, so it comes as the three counts that it is made from.
    """
    said, meant = [plain(each) for each in captions], [plain(each) for each in references]
    semsim = (_directions(vectors(said)) * _directions(vectors(meant))).sum(axis=1)
    return _coco_scores(said, meant).assign(semsim=semsim)


def word_scores(captions: Sequence[str], references: Sequence[str]) -> pd.DataFrame:
    """Return the scores of `score` that need no word vectors."""
    return _coco_scores([plain(each) for each in captions], [plain(each) for each in references])


def cider_of_each(candidates: Sequence[Sequence[str]], references: Sequence[str]) -> list[np.ndarray]:
    """Return the CIDEr of several candidates for each reference, with rarities from the references, each once."""
    counts = list(map(len, candidates))
    said, meant = [plain(text) for each in candidates for text in each], list(map(plain, references))
    owner, total = np.repeat(range(len(counts)), counts), np.zeros(len(said))
    for size in range(1, 5):
        runs = CountVectorizer(ngram_range=(size, size), token_pattern=r"\S+").fit([*said, *meant, "a b c d"])
        theirs = runs.transform(meant)
        rarity = np.log(len(meant) / np.asarray((theirs > 0).sum(axis=0)).clip(1))
        ours, theirs = (each.multiply(rarity).tocsr() for each in (runs.transform(said), theirs[owner]))
        shared = np.asarray(ours.minimum(theirs).multiply(theirs).sum(axis=1)).ravel()
        total += shared / (norm(ours, axis=1) * norm(theirs, axis=1)).clip(1e-9)
    longer = np.array([text.count(" ") for text in said]) - np.array([text.count(" ") for text in meant])[owner]
    return np.split(2.5 * total * np.exp(-(longer**2) / 72), np.cumsum(counts)[:-1])


def score_as_authors(captions: Sequence[str], references: Sequence[str], tokenizer: Tokenizer) -> pd.DataFrame:
    """Score text prepared as in the authors' code: decoded by BERT, split at spaces, against references cut short.

    Only these scores can stand beside the paper's Table 1. The scorers are the usual ones: their own was not released.
    """
    said, meant = decoded(captions, tokenizer), decoded(references, tokenizer, _REFERENCE_PIECES)
    return _coco_scores(said, meant).add_suffix("_authors")


def _coco_scores(said: Sequence[str], meant: Sequence[str]) -> pd.DataFrame:
    coco = [{row: [text] for row, text in enumerate(side)} for side in (meant, said)]
    cooked = [cook_test(one, cook_refs([two], n=1), "closest", n=1) for one, two in zip(said, meant, strict=True)]
    counts = [(each["correct"][0], each["testlen"], each["reflen"]) for each in cooked]
    scores = pd.DataFrame(counts, columns=["words_right", "words_written", "words_meant"])
    scores["rouge_l"] = Rouge().compute_score(*coco)[1] * (scores.words_right > 0)  # It scores "" against "" as 1.
    scores["cider"] = Cider().compute_score(*coco)[1]
    return scores if spice_obstacle() else scores.assign(**_spice(*coco))


def _directions(texts: "WordSequences") -> np.ndarray:
    """Return each text's mean word vector at unit length, or zeros if it has no known word."""
    means = np.array([texts[index].mean(axis=0, dtype=np.float32) for index in range(len(texts))])
    return means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-9)


def openings(captions: Sequence[str]) -> pd.Series:
    """Return the share of captions that start with each run of three words, commonest first."""
    return pd.Series([" ".join(plain(each).split()[:OPENING]) for each in captions]).value_counts(normalize=True)


def diversity(captions: Sequence[str]) -> dict[str, float]:
    """Put numbers on Fig. 3. They grow with the test set, so compare them on one set only."""
    texts = Counter(map(plain, captions))
    return {
        "distinct_captions": len(texts) / len(captions),
        "distinct_words": len({word for text in texts for word in text.split()}),
        "commonest_opening": openings(captions).iloc[0],
    }


_WORD = re.compile(r"[^\W_]+")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,;] )[^\W\d_]{2,}")


def known_names(texts: Iterable[str]) -> set[str]:
    """Return the words that nearly always have a capital inside a sentence. So a name is known in lower case too."""
    words = pd.Series([word for text in texts for word in _INSIDE_A_SENTENCE.findall(text)], dtype=str)
    share = words.str[0].str.isupper().groupby(words.str.lower()).mean()
    return set(share.index[share > 0.8])


def unsupported(caption: str, paragraph: str, names: Collection[str] = ()) -> list[str]:
    """Return a caption's names and numbers that its paragraph lacks."""
    capitals = {word for word in _INSIDE_A_SENTENCE.findall(caption) if word[0].isupper()}
    held = set(_WORD.findall(paragraph.lower()))
    words = (word for word in _WORD.findall(caption) if word.lower() not in held)
    return [word for word in words if word in capitals or word.lower() in names or word[0].isdigit()]

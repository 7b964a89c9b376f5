"""Our captioner at work on a user's posts, and the tuning of its phrase picker on a user's own captions."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from photocontext.captioning import controls, drafts, folds, metrics
from photocontext.captioning.offers import Offer, make_offers
from photocontext.captioning.phrases import READ
from photocontext.captioning.picker import PICKER, Picker, cross_validated
from photocontext.collect.news import group_copies
from photocontext.core.cache import Cache
from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint, write_file
from photocontext.core.folders import default_cache
from photocontext.core.statistics import differences, summarise, with_interval
from photocontext.datasets.captions import is_english
from photocontext.datasets.pasted import clean_text
from photocontext.datasets.rows import Split
from photocontext.encoders.features import Features
from photocontext.tools.requests import Request
from photocontext.tools.shipped import ENCODERS, MODELS, in_order

FILE, SCORES = "picker.json", "scores.csv"
SHIPPED = "shipped picker"
RIVALS = ("first words", SHIPPED)
NOT_TUNED = "Tuning did not beat the shipped picker on these posts, so this is the shipped picker."
NO_CIDER = 0.0005  # prints as 0.000
POSTS_AT_ONCE, ALTERNATIVES = 8, 3
OFF_TOPIC = "The paragraph does not seem to be about this photo."
NOTHING_SAFE = "There is no caption, since nothing that could be said of this photo was safe."


def caption(requests: Sequence[Request], model: Path | None = None) -> Iterator[dict[str, Any]]:
    """Write each post's caption or, given the folder of a `model`, let that picker choose a phrase of the paragraph."""
    picker = Picker.load((model or MODELS) / FILE)

    def answer(features: Features, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
        paragraphs = [clean_text(texts[0], dateline=False) for texts in rows.texts]
        offers = make_offers(features, ENCODERS, rows.photo, paragraphs)
        if model:
            found = [_picked(picker, each) for each in offers]
        else:
            found = list(map(_written, drafts.write(features, ENCODERS, picker, rows.photo, offers)))
        for paragraph, (captions, warnings) in zip(paragraphs, found, strict=True):
            best, *others = captions[: 1 + ALTERNATIVES] or [""]
            yield {"caption": best, "alternatives": others, "warnings": warnings + _unread(paragraph)}

    return in_order(requests, answer)


def _written(choice: drafts.Choice) -> tuple[list[str], list[str]]:
    if not choice.drafts:
        return [], [NOTHING_SAFE] if choice.on_topic else [NOTHING_SAFE, OFF_TOPIC]
    return [each.text for each in choice.drafts], [] if choice.on_topic else [f"{OFF_TOPIC} It was not used."]


def _picked(picker: Picker, offer: Offer) -> tuple[list[str], list[str]]:
    if not (phrases := list(picker.ranked(offer).index.unique())):
        return [], [NOTHING_SAFE]
    warnings = [] if drafts.things_seen(offer) else [OFF_TOPIC]
    if offer.phrases.names.person_in(phrases[0]):
        warnings.append("The caption names a person, and nothing has checked who is in the photo.")
    return phrases, warnings


def _unread(paragraph: str) -> list[str]:
    said = [] if is_english(paragraph) else ["The paragraph does not seem to be in English."]
    if len(paragraph.split()) > READ:
        said.append(f"Only the first {READ} words of the paragraph were read.")
    return said


def outputs(out: Path) -> list[Path]:
    """Return the files that training writes."""
    return [out / FILE, out / SCORES]


def train(corpus: Split, out: Path) -> pd.DataFrame:
    """Tune the shipped picker on a corpus and save it in `out`. Return its cross-validated scores and the controls'.

    If tuning does not raise the CIDEr on those folds, the shipped picker is saved as it is.
    Nearly all the time goes on the frozen encoders. What they have said waits in the cache until the model is saved.
    """
    if out.resolve() == MODELS.resolve():
        raise StudyError(f"{out} holds the shipped models. Choose another folder for --out.")
    posts, shipped = folds.pooled([corpus], group_copies), Picker.load(MODELS / FILE)
    posts = posts.assign(paragraph=[clean_text(each, dateline=False) for each in posts.paragraph])
    folds.cross_validation(corpus.name, posts)  # Refuse too few posts before the slow part.
    out.mkdir(parents=True, exist_ok=True)  # And a folder that cannot be made.
    unfinished = default_cache() / f"unfinished-training-{fingerprint(str(out.resolve()))}"
    features, offers = Features(Cache(unfinished)), list[Offer]()
    with tqdm(total=len(posts), desc="Reading", unit=" posts") as bar:
        for _, some in posts.groupby(posts.index // POSTS_AT_ONCE):
            offers += make_offers(features, ENCODERS, list(some.image), list(some.paragraph))
            bar.update(len(some))
    scores = _cross_validated_scores(corpus.name, posts.assign(offer=pd.Series(offers, dtype=object)), shipped)
    is_better = _is_better(scores)
    if _cider(scores).low[PICKER if is_better else SHIPPED] < NO_CIDER:
        raise StudyError(
            f"No model was saved: its CIDEr on {corpus.name} cannot be told from zero. The picker copies a phrase of "
            'the paragraph, so it needs English captions that share words with theirs, unlike "Figure 1".'
        )
    picker = Picker.learn(offers, list(posts.caption), start=shipped) if is_better else shipped
    picker.save(out / FILE, label=f"Tuned on {len(posts)} posts." if is_better else NOT_TUNED)
    write_file(out / SCORES, scores.round(4).to_csv(index=False))
    shutil.rmtree(unfinished)
    return scores


def _cross_validated_scores(name: str, posts: pd.DataFrame, shipped: Picker) -> pd.DataFrame:
    tasks = folds.cross_validation(name, posts)
    written = [cross_validated(tasks, shipped), controls.as_rows(posts, {SHIPPED: shipped.captions(list(posts.offer))})]
    written += [controls.as_rows(task.test, controls.from_text(task.train, task.test)) for task in tasks]
    runs = [rows.reset_index(drop=True) for _, rows in pd.concat(written).groupby("variant", sort=False)]
    outcomes = pd.concat(rows.join(metrics.word_scores(list(rows.written), list(rows.caption))) for rows in runs)
    outcomes = outcomes.assign(dataset=name)
    gaps = differences(outcomes, [(PICKER, rival) for rival in RIVALS], ["cider"])
    return pd.concat([summarise(outcomes, ["cider", "rouge_l"]), gaps]).drop(columns=["x", "seed"])


def _cider(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores.metric == "cider"].set_index("variant")


def _is_better(scores: pd.DataFrame) -> bool:
    return bool(_cider(scores).value[PICKER] > _cider(scores).value[SHIPPED])


def train_command(corpus: Split, out: Path, as_json: bool, say: Callable[..., None]) -> None:
    """Train, and print the scores."""
    scores = train(corpus, out)
    cider = _cider(scores).value
    doubts = [] if _is_better(scores) else [NOT_TUNED]
    if max(cider[PICKER], cider[SHIPPED]) <= cider["first words"]:
        doubts.append('Its CIDEr is no higher than that of "first words".')
    if as_json:
        say(json.dumps({"model": str(out), "scores": scores.round(4).to_dict("records"), "warnings": doubts}))
        return
    cells = scores.assign(cell=list(map(with_interval, scores.itertuples()))).set_index(["variant", "metric"]).cell
    shown = cells.unstack(fill_value="").loc[scores.variant.unique()].set_axis(["CIDEr", "ROUGE-L"], axis=1)
    say(shown.rename_axis(None).to_string())
    say("Each post was captioned by a model that had not learnt from it here. Brackets hold 95% intervals.")
    say(" ".join([f"Saved the model in {out}. Use it with --model.", *doubts]))

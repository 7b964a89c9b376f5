"""The tasks that `score` sets: their rows, how an answer is judged, our answers and the controls. No torch."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from photocontext.checker.shortcuts import fixed_rules
from photocontext.core.boxes import WHOLE_IMAGE, iou
from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint, stored_json, write_file
from photocontext.datasets import twins
from photocontext.datasets.rows import Split, usable_photo
from photocontext.datasets.selection import Datasets
from photocontext.tools import cells

FORMAT_VERSION = 1
PART, FIRST_CAPTION = "test part", "learnt: caption 1 alone"
ANSWERED = "the rows that we answered"
DECIMALS = 4  # of a stored answer

type Said = Mapping[str, Any]  # each method's answers, row by row


@dataclass(frozen=True)
class Exam:
    """A task on one dataset. Each row has an `id`, a `photo`, its `inputs` and the truth.

    `readers` turn a cell of each column that may hold an answer into that answer, or raise a ValueError.
    `judge` gives the `metrics` of answers that are indexed like the rows. `ours` are such outcomes, of all the rows or
    of some. `slices` say which rows they keep. `pictures` writes the photos into a folder, if the dataset lacks them.
    """

    name: str
    rows: pd.DataFrame
    inputs: Sequence[str]
    readers: Mapping[str, Callable[[Any, Any], Any]]
    judge: Callable[[pd.Series], pd.DataFrame]
    metrics: Sequence[str]
    ours: Mapping[str, pd.DataFrame]
    slices: Mapping[str, pd.Series] = field(default_factory=dict)
    note: str = ""
    pictures: Callable[[Path], Split] | None = None


def row_ids(rows: pd.DataFrame, *texts: str) -> pd.Series:
    """Name each row by its photo's file and its texts, so that another copy of a dataset has the same ids.

    An id starts with a letter, or a spreadsheet could take it for a number.
    """
    files = rows.photo.map(lambda path: path.name)
    keys = pd.Series(map(fingerprint, files, *(rows[each] for each in texts)), rows.index)
    repeats = keys.groupby(keys).cumcount()
    return "r" + keys.str[:10] + repeats.map(lambda again: f"-{again + 1}" if again else "")


def store_answers(path: Path, ids: pd.Series, said: Said, note: str) -> None:
    """Write our methods' answers by id. They quote nothing of the dataset."""
    answers = {}
    for name, each in said.items():
        values = np.stack(list(each))
        answers[name] = (values.astype(int) if values.dtype == bool else values.astype(float).round(DECIMALS)).tolist()
    stored = {"format_version": FORMAT_VERSION, "note": note, "id": list(ids), "answers": answers}
    write_file(path, json.dumps(stored, separators=(",", ":")) + "\n")


def _stored(task: str, folders: Sequence[Path]) -> Iterator[tuple[pd.DataFrame, str]]:
    """Yield each folder's answers, with a row for each id and a column for each method, and their note."""
    for path in (folder / "answers" / f"{task}.json" for folder in folders):
        if path.exists():
            with stored_json(path, FORMAT_VERSION, "is damaged ({}). Restore it, or run its notebook again.") as stored:
                found = pd.DataFrame(stored["answers"], stored["id"]), stored["note"]
            yield found


def _for_rows(answers: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the stored answers to those of the rows that have one, indexed like the rows."""
    ids = rows.id[rows.id.isin(answers.index)]
    return answers.loc[ids].set_axis(ids.index)


def _our_answers(task: str, rows: pd.DataFrame, folders: Sequence[Path]) -> tuple[pd.DataFrame, int, str]:
    """Return our answers from the first folder that has most of these rows', how many it has in all, and a note."""
    found = [(_for_rows(answers, rows), len(answers), note) for answers, note in _stored(task, folders)]
    answers, in_all, note = max(found, key=lambda each: len(each[0]), default=(pd.DataFrame(), 0, ""))
    if answers.empty:
        return pd.DataFrame(), 0, "These are not the rows that we answered, so only the controls stand beside yours."
    if len(answers) < len(rows):
        note += f" We answered {len(answers):,} of these {len(rows):,} rows, and stand beside you only on those."
    return answers, in_all, note


def _answered(stored: pd.DataFrame, rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the slice that our answers cover, if they cover some of the rows but not all."""
    return {ANSWERED: rows.index.to_series().isin(stored.index)} if 0 < len(stored) < len(rows) else {}


def _judge_labels(truth: pd.Series, said: pd.Series) -> pd.DataFrame:
    label, predicted = truth.loc[said.index], said.astype(bool)
    return pd.DataFrame({"label": label, "predicted": predicted, "accuracy": predicted == label})


def _detection(data: Datasets, folders: Sequence[Path]) -> Exam:
    pairs = data.pairs(every=True)
    rows = pairs.rows.assign(id=row_ids(pairs.rows, "caption1", "caption2"))
    stored, _, note = _our_answers("detection", rows, folders)
    slices = _answered(stored, rows)
    if PART in stored:
        slices[PART] = stored.pop(PART).reindex(rows.index) > 0
    shortcuts = {f"shortcut: {name}": pd.Series(said, rows.index) for name, said in fixed_rules(pairs).items()}
    judge = partial(_judge_labels, rows.out_of_context)
    methods = {"constant answer: fair": pd.Series(False, rows.index), **stored, **shortcuts}
    ours = {name: judge(said) for name, said in methods.items()}
    misleading = {
        "the site": "shortcut: the site is Snopes",
        "wording": "shortcut: fact-checkers' wording in either caption",
        "caption 1": FIRST_CAPTION,
    }
    for cue, method in misleading.items():
        if method in ours:
            slices[f"where {cue} misleads"] = ~ours[method].accuracy.reindex(rows.index, fill_value=True)
    readers = {"out_of_context": cells.yes_or_no, "score": cells.above_half}
    metrics = ["accuracy", "precision", "recall"]
    return Exam(pairs.name, rows, ["caption1", "caption2"], readers, judge, metrics, ours, slices, note)


def _same_object(data: Datasets, folders: Sequence[Path]) -> Exam:
    """A sentence model built the test. Its stored ids pick the same pairs out of the annotations without one."""
    tests = [test for _, test in data.phrase_parts().values()] if data.profile.is_demo else [data.phrases("test")]
    for test in tests:
        phrases = test.rows.assign(phrase=test.rows.text.str.lower(), chain=test.rows.object)
        phrases = phrases.drop_duplicates(["photo", "phrase"])[["photo", "phrase", "chain"]]
        pairs = phrases.merge(phrases, on="photo", suffixes=("1", "2")).query("phrase1 < phrase2")
        pairs = pairs.assign(id=row_ids(pairs, "phrase1", "phrase2"), same=pairs.chain1 == pairs.chain2)
        for stored, note in _stored("same-object", folders):
            if stored.index.isin(pairs.id).all():
                rows = pairs[pairs.id.isin(stored.index)].reset_index(drop=True)
                judge = partial(_judge_labels, rows.same)
                methods = {"constant answer: one box": pd.Series(True, rows.index), **_for_rows(stored, rows)}
                ours = {name: judge(said) for name, said in methods.items()}
                readers = {"same": cells.yes_or_no}
                return Exam(test.name, rows, ["phrase1", "phrase2"], readers, judge, ["accuracy"], ours, note=note)
    raise StudyError(f"{data.root} lacks some phrases of the same-object test. `photocontext data` shows the layout.")


def _twins(data: Datasets, folders: Sequence[Path]) -> Exam:
    """Rows go in the order of their ids, since in a set's own order the answers would alternate."""
    test = data.twins("test")
    rows = test.rows.assign(id=row_ids(test.rows, "caption1", "caption2")).sort_values("id", ignore_index=True)
    rows = rows.assign(phrase1=rows.caption1, phrase2=rows.caption2)
    stored, _, note = _our_answers("twins", rows, folders)
    if 0 < len(stored) < len(rows):
        stored, note = pd.DataFrame(), "Your copy of the data gives other twins, so ours do not stand beside yours."
    judge = partial(twins.judge, rows)
    methods = {"constant answer: one box": pd.Series(True, rows.index), **stored}
    ours = {name: judge(said) for name, said in methods.items()}
    about_dogs = rows.kind.str.contains("dog")
    slices = {"people": ~about_dogs, "dogs": about_dogs} if about_dogs.any() else {}
    pictures = partial(twins.with_pictures, replace(test, rows=rows), refuse=True)
    inputs, metrics = ["phrase1", "phrase2"], ["accuracy", "all_four"]
    return Exam(test.name, rows, inputs, {"same": cells.yes_or_no}, judge, metrics, ours, slices, note, pictures)


def _grounding(data: Datasets, folders: Sequence[Path]) -> Exam:
    phrases = data.phrases("test")
    rows = phrases.rows.assign(id=row_ids(phrases.rows, "text"), phrase=phrases.rows.text)
    rows[["width", "height"]] = [usable_photo(photo) for photo in rows.photo]

    def judge(boxes: pd.Series) -> pd.DataFrame:
        overlap = iou(np.stack(list(boxes)), np.stack(list(rows.target.loc[boxes.index])))
        return pd.DataFrame({"accuracy": overlap >= 0.5, "mean_iou": overlap}, boxes.index)

    stored, _, note = _our_answers("grounding", rows, folders)
    methods = {"whole image": pd.Series([WHOLE_IMAGE[0]] * len(rows), rows.index), **stored}
    ours = {name: judge(boxes) for name, boxes in methods.items()}
    inputs, metrics = ["width", "height", "phrase"], ["accuracy", "mean_iou"]
    return Exam(phrases.name, rows, inputs, {"box": cells.box}, judge, metrics, ours, _answered(stored, rows), note)


def _captioning(data: Datasets, folders: Sequence[Path]) -> Exam:
    """We store our scores, since the captions themselves would quote the paragraphs."""
    from photocontext.captioning.metrics import word_scores
    from photocontext.tools.decoding import as_text

    corpora = [data.triples(name) for name in data.profile.sources("triples")]
    rows = pd.concat([each.rows.assign(corpus=each.name) for each in corpora], ignore_index=True)
    rows = rows.assign(id=row_ids(rows, "paragraph"))
    metrics = ["cider", "rouge_l"]

    def judge(captions: pd.Series) -> pd.DataFrame:
        texts = as_text(list(captions), list(rows.paragraph))
        return word_scores(texts, list(rows.caption))[metrics].round(DECIMALS)  # So that equal captions tie with ours.

    stored, in_all, note = _our_answers("captioning", rows, folders)
    ours = {name: pd.DataFrame(list(scores), stored.index, metrics) for name, scores in stored.items()}
    if not len(stored) == in_all == len(rows):
        from photocontext.captioning.controls import first_sentences

        if ours:
            note += f" CIDEr weighs a word by its rarity among the posts, and we were scored on {in_all:,}, not on"
            note += f" these {len(rows):,}. So our models have only their ROUGE-L, and the controls are scored afresh."
        ours = {name: scores[["rouge_l"]] for name, scores in ours.items()}
        ours["first 8 words"] = judge(rows.paragraph.str.split().str[:8].str.join(" "))
        ours["first sentence"] = judge(pd.Series(first_sentences(rows)))
    slices = _answered(stored, rows) | {each.name: rows.corpus == each.name for each in corpora}
    return Exam("both corpora", rows, ["paragraph"], {"caption": cells.text}, judge, metrics, ours, slices, note)


TASKS = {
    "detection": _detection,
    "twins": _twins,
    "same-object": _same_object,
    "grounding": _grounding,
    "captioning": _captioning,
}


def set_exam(task: str, data: Datasets, folders: Sequence[Path]) -> Exam:
    """Return a task's rows in the dataset's order, with our answers from the first of `folders` that has them."""
    if task not in TASKS:
        raise StudyError(f'There is no task "{task}". Choose one of {", ".join(TASKS)}.')
    return TASKS[task](data, folders)

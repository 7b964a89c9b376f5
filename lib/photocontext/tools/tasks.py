"""The four tasks that `score` sets: their rows, how an answer is read and judged, and the controls. No torch."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from photocontext.checker.shortcuts import fixed_rules
from photocontext.core.boxes import WHOLE_IMAGE, iou
from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint, stored_json, write_file
from photocontext.datasets.cosmos import LABELS
from photocontext.datasets.rows import Split, usable_photo
from photocontext.datasets.selection import Datasets

FORMAT_VERSION = 1
PART, FIRST_CAPTION = "test part", "learnt: caption 1 alone"
OVERHANG = 0.1  # of the photo: a box may lie so far outside it

type Said = Mapping[str, Any]  # each method's answers, row by row


@dataclass(frozen=True)
class Exam:
    """A task on one dataset. Each row has an `id`, a `photo`, its `inputs` and the truth.

    `readers` turn a cell of each column that may hold an answer into that answer, or raise a ValueError.
    `judge` gives the `metrics` of some answers. `ours` are stored outcomes, and `slices` say which rows they keep.
    """

    name: str
    rows: pd.DataFrame
    inputs: Sequence[str]
    readers: Mapping[str, Callable[[Any, Any], Any]]
    judge: Callable[[Any], pd.DataFrame]
    metrics: Sequence[str]
    ours: Mapping[str, pd.DataFrame]
    slices: Mapping[str, Any] = field(default_factory=dict)
    note: str = ""


def row_ids(rows: pd.DataFrame, *texts: str) -> pd.Series:
    """Name each row by its photo's file and its texts, so that another copy of a dataset has the same ids.

    An id starts with a letter, or a spreadsheet could take it for a number.
    """
    keys = pd.Series(
        map(fingerprint, rows.photo.map(lambda path: path.name), *(rows[each] for each in texts)), rows.index
    )
    return "r" + keys.str[:10] + keys.groupby(keys).cumcount().map(lambda again: f"-{again + 1}" * bool(again))


def store_answers(path: Path, ids: pd.Series, said: Said, note: str) -> None:
    """Write our methods' answers by id. They quote nothing of the dataset."""
    answers = {name: np.round(np.stack(list(each)).astype(float), 4).tolist() for name, each in said.items()}
    stored = {"format_version": FORMAT_VERSION, "note": note, "id": list(ids), "answers": answers}
    write_file(path, re.sub(r"\.0\b", "", json.dumps(stored, separators=(",", ":"))) + "\n")


def _stored(task: str, ids: pd.Series, folders: Sequence[Path], every: bool = True) -> tuple[pd.DataFrame, str]:
    """Return our answers to `every` one of these rows, or to some, from the first folder that has them."""
    for path in (folder / "answers" / f"{task}.json" for folder in folders):
        if path.exists():
            with stored_json(path, FORMAT_VERSION, "is damaged ({}). Restore it, or run 12b again.") as stored:
                answers = pd.DataFrame(stored["answers"], stored["id"])
                if ids.isin(answers.index).all() if every else answers.index.isin(ids).all():
                    return answers.loc[ids[ids.isin(answers.index)]].reset_index(drop=every), stored["note"]
    return pd.DataFrame(), "These are not the rows that we answered, so only the controls stand beside yours."


def _yes_or_no(cell: Any, _row: Any) -> bool:
    if (text := str(cell).strip().lower()) not in LABELS:
        raise ValueError("is not 1 or 0")
    return bool(LABELS[text])


def _above_half(cell: Any, _row: Any) -> bool:
    try:
        number = float(str(cell).replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise ValueError("is not a number from 0 to 1, where above 0.5 is out of context")
    return number > 0.5


def _box(cell: Any, row: Any) -> np.ndarray:
    numbers = np.array(re.findall(r"(?<![\w.])-?\d+\.?\d*(?:e-?\d+)?", str(cell)), float)
    if len(numbers) != 4 or (numbers[2:] < numbers[:2]).any():
        raise ValueError("is not the four pixel corners x1, y1, x2, y2")
    box = numbers / ([row.width, row.height] * 2)
    if abs(box - 0.5).max() > 0.5 + OVERHANG:
        raise ValueError("lies outside its photo, whose width and height are in the template")
    if 0 < numbers.max() <= 1:
        raise ValueError("is in fractions of the photo, not in pixels")
    return box.clip(0, 1)


def _binary(labels: pd.Series) -> Callable[[Any], pd.DataFrame]:
    def judge(said: Any) -> pd.DataFrame:
        predicted = np.broadcast_to(np.asarray(said, bool), len(labels))
        return pd.DataFrame({"label": labels, "predicted": predicted, "accuracy": predicted == labels})

    return judge


def _detection(data: Datasets, folders: Sequence[Path]) -> Exam:
    pairs = data.pairs()
    rows = pairs.rows.assign(id=row_ids(pairs.rows, "caption1", "caption2"))
    stored, note = _stored("detection", rows.id, folders)
    slices = {PART: stored.pop(PART) > 0} if PART in stored else {}
    said = {"constant answer: fair": False, **stored, **{f"shortcut: {n}": r for n, r in fixed_rules(pairs).items()}}
    ours = {name: _binary(rows.out_of_context)(each) for name, each in said.items()}
    for name, short in {"the site is Snopes": "the site", "fact-checkers' wording": "wording"}.items():
        slices |= {f"where {short} misleads": ~each.accuracy for full, each in ours.items() if name in full}
    slices |= {"where caption 1 misleads": ~ours[FIRST_CAPTION].accuracy} if FIRST_CAPTION in ours else {}
    readers = {"out_of_context": _yes_or_no, "score": _above_half}
    metrics = ["accuracy", "precision", "recall"]
    return Exam(
        pairs.name, rows, ["caption1", "caption2"], readers, _binary(rows.out_of_context), metrics, ours, slices, note
    )


def _same_object(data: Datasets, folders: Sequence[Path]) -> Exam:
    """A sentence model built the test. Its stored ids pick the same pairs out of the annotations without one."""
    for _, test in data.phrase_parts().values() if data.profile.is_demo else [(None, data.phrases("test"))]:
        rows = test.rows.rename(columns={"object": "chain"}).assign(phrase=test.rows.text.str.lower())
        rows = rows.drop_duplicates(["photo", "phrase"])[["photo", "phrase", "chain"]]
        rows = rows.merge(rows, on="photo", suffixes=("1", "2")).query("phrase1 < phrase2")
        rows = rows.assign(id=row_ids(rows, "phrase1", "phrase2"), same=rows.chain1 == rows.chain2)
        stored, note = _stored("same-object", rows.id, folders, every=False)
        if len(stored):
            rows = rows[rows.id.isin(stored.pop("index"))].reset_index(drop=True)
            judge = _binary(rows.same)
            ours = {name: judge(each) for name, each in {"constant answer: one box": True, **stored}.items()}
            return Exam(
                test.name, rows, ["phrase1", "phrase2"], {"same": _yes_or_no}, judge, ["accuracy"], ours, {}, note
            )
    raise StudyError(f"{data.root} lacks some phrases of the same-object test. `photocontext data` shows the layout.")


def _grounding(data: Datasets, folders: Sequence[Path]) -> Exam:
    phrases = data.phrases("test")
    rows = phrases.rows.assign(id=row_ids(phrases.rows, "text"), phrase=phrases.rows.text)
    rows[["width", "height"]] = [usable_photo(photo) for photo in rows.photo]

    def judge(boxes: Any) -> pd.DataFrame:
        overlap = iou(np.stack(list(boxes)), np.stack(rows.target))
        return pd.DataFrame({"accuracy": overlap >= 0.5, "mean_iou": overlap})

    stored, note = _stored("grounding", rows.id, folders)
    ours = {name: judge(each) for name, each in {"whole image": [*WHOLE_IMAGE] * len(rows), **stored}.items()}
    inputs, metrics = ["width", "height", "phrase"], ["accuracy", "mean_iou"]
    return Exam(phrases.name, rows, inputs, {"box": _box}, judge, metrics, ours, {}, note)


def _captioning(data: Datasets, folders: Sequence[Path]) -> Exam:
    from photocontext.captioning.metrics import word_scores

    corpora: list[Split] = [data.triples(name) for name in data.profile.sources("triples")]
    rows = pd.concat([each.rows.assign(corpus=each.name) for each in corpora], ignore_index=True)
    rows = rows.assign(id=row_ids(rows, "paragraph"))

    def judge(captions: Any) -> pd.DataFrame:
        return word_scores(list(captions), list(rows.caption))

    stored, note = _stored("captioning", rows.id, folders)  # Their scores: the captions themselves quote the texts.
    ours = {name: pd.DataFrame(list(each), columns=["cider", "rouge_l"]) for name, each in stored.items()}
    ours = ours or {"first 8 words": judge(rows.paragraph.str.split().str[:8].str.join(" "))}
    slices = {each.name: rows.corpus == each.name for each in corpora}
    readers = {"caption": lambda cell, _row: str(cell)}
    return Exam("both corpora", rows, ["paragraph"], readers, judge, ["cider", "rouge_l"], ours, slices, note)


TASKS = {"detection": _detection, "same-object": _same_object, "grounding": _grounding, "captioning": _captioning}


def set_exam(task: str, data: Datasets, folders: Sequence[Path]) -> Exam:
    """Return a task's rows in the dataset's order, with our answers from the first of `folders` that has them."""
    if task not in TASKS:
        raise StudyError(f'There is no task "{task}". Choose one of {", ".join(TASKS)}.')
    return TASKS[task](data, folders)

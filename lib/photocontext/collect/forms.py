"""The notebooks' two forms: one to label pairs of captions, and one to rate captions."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import Any

import ipywidgets as widgets
import pandas as pd

from photocontext.collect.corpus import MARK, Labels, Pair
from photocontext.collect.news import stored_pairs
from photocontext.collect.ratings import RatingStudy
from photocontext.collect.sheets import SCALE
from photocontext.core.errors import StudyError
from photocontext.core.photos import small_jpeg


def as_text(text: str) -> widgets.HTML:
    """Return a widget that shows a text as it was typed. A Label would typeset what stands between dollar signs."""
    return widgets.HTML(f'<div style="line-height:1.5; max-width:50em; padding:4px">{html.escape(text)}</div>')


def picture(path: Path) -> widgets.Widget:
    """Return a widget that shows a photo, or says that there is none."""
    if not path.exists():
        return as_text("(There is no photo.)")
    layout = {"max_height": "320px", "max_width": "100%", "object_fit": "contain", "align_self": "flex-start"}
    return widgets.Image(value=small_jpeg(path), format="jpeg", layout=layout)


class Pager(widgets.VBox):
    """Shows one page at a time, starting at the first that is not done."""

    def __init__(self, noun: str, page: Callable[[int], list[widgets.Widget]], done: Callable[[], list[bool]]) -> None:
        self.noun, self.page, self.done = noun, page, done
        self.back, self.next = widgets.Button(description="Back"), widgets.Button(description="Next")
        self.status, self.body = widgets.HTML(layout={"flex": "1"}), widgets.VBox()
        self.back.on_click(lambda _: self.show(self.index - 1))
        self.next.on_click(lambda _: self.show(self.index + 1))
        # A page can be taller than the window, so the status is at both ends.
        super().__init__([widgets.HBox([self.back, self.next, self.status]), self.body, widgets.HBox([self.status])])
        self.show(next((index for index, finished in enumerate(done()) if not finished), 0))

    def show(self, index: int) -> None:
        """Turn to a page."""
        with self._telling("", f"{self.noun} {index + 1} cannot be shown."):
            last = len(self.done()) - 1
            self.index, self.body.children = min(max(index, 0), last), []
            self.back.disabled, self.next.disabled = self.index == 0, self.index == last
            self.body.children = self.page(self.index)

    def saving(self, save: Callable[..., None], *answer: object, what: str = "your answer") -> None:
        """Save an answer and say which, so that the words stay true if the kernel dies."""
        with self._telling(f"Saved {what}.", f"NOT saved: {what}."):
            save(*answer)

    @contextmanager
    def _telling(self, success: str, failure: str) -> Iterator[None]:
        """Say how a step went. A widget's errors are otherwise shown to nobody."""
        try:
            yield
            done = self.done()
            self.status.value = html.escape(f"{self.noun} {self.index + 1} of {len(done)}. {sum(done)} done. {success}")
        except Exception as error:
            cause = str(error) if isinstance(error, StudyError | OSError) else repr(error)
            self.status.value = f'<b style="color:#d55e00">{html.escape(failure)}</b> {html.escape(cause)}'


class _Answers:
    """A form's answers on disk, and the rows of buttons that show them. `options` gives each button's answer."""

    def __init__(
        self,
        options: Mapping[Any, int | None],
        read: Callable[[], Mapping[Any, int | None]],
        write: Callable[[Any, Any], None],
        files: Sequence[Path],
    ) -> None:
        self._options, self._read, self._write, self._files = options, read, write, files
        self._seen: set[Path] = set()
        self._rows: dict[Any, widgets.ToggleButtons] = {}
        self._drawing = False

    def read(self) -> Mapping[Any, int | None]:
        """Return each question's answer. If one of `files` was there and is gone, this is no longer the same folder."""
        present = {path for path in self._files if path.exists()}
        if gone := self._seen - present:
            raise StudyError(f"{min(gone)} was moved or removed. Put it back, or run the notebook again.")
        self._seen = present
        return self._read()

    def ask(self, questions: Mapping[Any, str], form: Callable[[], Pager], width: str) -> list[widgets.ToggleButtons]:
        """Return a row of buttons for each of a page's questions, which come with their names."""
        self._rows = {}
        for question, name in questions.items():
            row = self._rows[question] = widgets.ToggleButtons(options=list(self._options), value=None)
            row.style.button_width, row.layout.flex = width, "none"
            row.observe(partial(self._changed, form, question, name), "value")
            row.on_msg(self._clicked)
        self._draw()
        return list(self._rows.values())

    def _changed(self, form: Callable[[], Pager], question: Any, name: str, change: Any) -> None:
        if not self._drawing:
            form().saving(self._save, question, self._options[change.new], what=f"{change.new} for {name}")
            self._draw()

    def _clicked(self, row: widgets.ToggleButtons, *_: object) -> None:
        """A click on the button that is down changes no value, yet another form may have changed the answer."""
        if (wanted := row.value) is not None:
            self._draw()
            row.value = wanted

    def _save(self, question: Any, answer: int | None) -> None:
        self.read()
        self._write(question, answer)

    def _draw(self) -> None:
        """Press and tick what is on disk. A browser presses a button even if the kernel is dead, but ticks none."""
        down = {}
        with suppress(Exception):  # The status gives the cause.
            answers, options = self.read(), {answer: option for option, answer in self._options.items()}
            down = {question: options.get(answers.get(question)) for question in self._rows}
        self._drawing = True
        for question, row in self._rows.items():
            row.value = down.get(question)
            is_answered = self._options.get(row.value) is not None
            row.icons = ["check" if is_answered and option == row.value else "" for option in self._options]
        self._drawing = False


def rating_form(study: RatingStudy, rater: str) -> Pager:
    """Return a form that shows one post at a time, saves each click, and opens at the rater's first unrated post."""
    if not rater.strip():
        raise StudyError("The form needs a rater's name, to keep raters apart. Any nickname will do.")
    posts, files = [rows for _, rows in study.blinded.groupby("post")], [study.folder, study.form_file(rater)]
    answers = _Answers({n: n for n in SCALE}, partial(study.answers_of, rater), partial(study.save, rater), files)

    def done() -> list[bool]:
        given = answers.read()
        return [all(item in given for item in rows.item) for rows in posts]

    def page(index: int) -> list[widgets.Widget]:
        rows = posts[index]
        names = {row.item: f"caption {n}, “{shorten(row.caption, 28)}”" for n, row in enumerate(rows.itertuples(), 1)}
        parts = [picture(study.photo(rows.post.iloc[0])), as_text(rows.paragraph.iloc[0])]
        parts.append(widgets.HTML("<b>How relevant is each caption, from 1 (irrelevant) to 5 (highly relevant)?</b>"))
        buttons = answers.ask(names, lambda: form, "4em")
        return parts + [widgets.HBox(row) for row in zip(buttons, map(as_text, rows.caption), strict=True)]

    form = Pager("Post", page, done)
    return form


ANSWERS = {"Out of context": 1, "Fair": 0, "No answer": None}

QUESTION = "<b>Do the captions speak of the same thing in the photo, yet say things that cannot both be true?</b>"


def labelling_form(root: Path, pairs: pd.DataFrame) -> Pager:
    """Return a form that shows one pair at a time, saves each click, and opens at the first pair with no label."""
    labels, rows = Labels(root), list[Pair](pairs.to_dict("records"))
    if not rows:
        raise StudyError("There are no pairs to label. Save more pages: a pair needs one photo on two of them.")

    photos = [root / "cosmos" / pair["img_local_path"] for pair in rows]
    absent = {pair["img_local_path"] for pair, photo in zip(rows, photos, strict=True) if not photo.exists()}
    if absent and (foreign := absent - set(stored_pairs(root).img_local_path)):
        raise StudyError(f"The corpus {root} has no photo {min(foreign)}. Give the folder that these pairs came from.")
    files = [root / "cosmos" / MARK, labels.path, *set(photos)]

    def save(index: int, label: int | None) -> None:
        labels.save(rows[index], label)

    answers = _Answers(ANSWERS, lambda: dict(enumerate(labels.of(rows))), save, files)

    def page(index: int) -> list[widgets.Widget]:
        captions = [as_text(f"{number}. {rows[index][f'caption{number}']}") for number in (1, 2)]
        buttons = answers.ask({index: f"pair {index + 1}"}, lambda: form, "11em")
        return [picture(photos[index]), *captions, widgets.HTML(QUESTION), *buttons]

    form = Pager("Pair", page, lambda: [label is not None for label in answers.read().values()])
    return form

"""The notebooks' two forms: one to label pairs of captions, and one to rate captions."""

import html
from collections.abc import Callable
from pathlib import Path

import ipywidgets as widgets
import pandas as pd

from photocontext.collect.corpus import Labels, Pair
from photocontext.collect.ratings import SCALE, RatingStudy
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
        self.status, self.body = widgets.HTML(), widgets.VBox()
        self.back.on_click(lambda _: self.show(self.index - 1))
        self.next.on_click(lambda _: self.show(self.index + 1))
        super().__init__([widgets.HBox([self.back, self.next, self.status]), self.body])
        self.show(next((index for index, finished in enumerate(done()) if not finished), 0))

    def show(self, index: int) -> None:
        """Turn to a page."""
        done = self.done()
        self.index = min(max(index, 0), len(done) - 1)
        self.back.disabled, self.next.disabled = self.index == 0, self.index == len(done) - 1
        self.body.children = self.page(self.index)
        self._say("")

    def saving(self, save: Callable[..., None], *answer: object) -> None:
        """Save an answer and say so. A widget's errors are otherwise shown to nobody."""
        try:
            save(*answer)
            self._say("Saved.")
        except (OSError, StudyError) as error:
            self.status.value = f"<b>NOT saved:</b> {html.escape(str(error))}"

    def _say(self, news: str) -> None:
        done = self.done()
        self.status.value = f"{self.noun} {self.index + 1} of {len(done)}. {sum(done)} done. {news}"


def rating_form(study: RatingStudy, rater: str) -> Pager:
    """Return a form that shows one post at a time, saves each click, and opens at the rater's first unrated post."""
    if not rater.strip():
        raise StudyError("The form needs a rater's name, to keep raters apart. Any nickname will do.")
    posts = [rows for _, rows in study.blinded.groupby("post")]

    def done() -> list[bool]:
        answers = study.answers_of(rater)
        return [all(item in answers for item in rows.item) for rows in posts]

    def page(index: int) -> list[widgets.Widget]:
        rows, answers = posts[index], study.answers_of(rater)
        parts = [picture(study.photo(rows.post.iloc[0])), as_text(rows.paragraph.iloc[0])]
        parts.append(widgets.HTML("<b>How relevant is each caption, from 1 (irrelevant) to 5 (highly relevant)?</b>"))
        for item, caption in zip(rows.item, rows.caption, strict=True):
            buttons = widgets.ToggleButtons(options=SCALE, value=answers.get(item), style={"button_width": "3em"})
            buttons.layout.flex = "none"
            buttons.observe(lambda change, item=item: form.saving(study.save, rater, item, change.new), "value")
            parts.append(widgets.HBox([buttons, as_text(caption)]))
        return parts

    form = Pager("Post", page, done)
    return form


ANSWERS = {"Out of context": 1, "Fair": 0, "No answer": None}

QUESTION = "<b>Do the captions speak of the same thing in the photo, yet say things that cannot both be true?</b>"


def labelling_form(root: Path, pairs: pd.DataFrame) -> Pager:
    """Return a form that shows one pair at a time, saves each click, and opens at the first pair with no label."""
    labels, rows = Labels(root), list[Pair](pairs.to_dict("records"))
    if not rows:
        raise StudyError("There are no pairs to label. Save more pages: a pair needs one photo on two of them.")

    def page(index: int) -> list[widgets.Widget]:
        pair = rows[index]
        (label,) = labels.of([pair])
        buttons = widgets.ToggleButtons(options=list(ANSWERS), index=list(ANSWERS.values()).index(label))
        buttons.observe(lambda change: form.saving(labels.save, pair, ANSWERS[change.new]), "value")
        captions = [as_text(f"{number}. {pair[f'caption{number}']}") for number in (1, 2)]
        return [picture(root / "cosmos" / pair["img_local_path"]), *captions, widgets.HTML(QUESTION), buttons]

    form = Pager("Pair", page, lambda: [label is not None for label in labels.of(rows)])
    return form

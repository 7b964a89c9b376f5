"""The rating form, for a notebook."""

import ipywidgets as widgets

from photocontext.captioning.ratings import SCALE, RatingStudy
from photocontext.errors import StudyError
from photocontext.forms import Pager, as_text, picture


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

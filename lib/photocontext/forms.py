"""What the notebooks' forms share: pages to step through, and people's text shown as text."""

import html
from collections.abc import Callable
from pathlib import Path

import ipywidgets as widgets

from photocontext.errors import StudyError
from photocontext.photos import small_jpeg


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

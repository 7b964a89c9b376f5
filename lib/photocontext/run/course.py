"""What makes the notebooks a course: the package's own code on the page, and a mark for each exercise."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from IPython.display import Markdown

RIGHT = "Right."


def source(*parts: Any) -> Markdown:
    """Show some functions or classes as the package has them, so that the page cannot drift from the code."""
    return Markdown("```python\n" + "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in parts) + "```")


def mark(answer: Any, tests: Mapping[str, Callable[[Any], Any]]) -> None:
    """Say whether an answer is right. Each test comes under the hint to give if it fails."""
    if answer is None:
        print("No answer yet. Set `answer` in the cell above, and run both cells.")
    elif not (hint := _first_hint(answer, tests)):
        print(RIGHT)
    elif isinstance(answer, Real) and not _first_hint(float(answer) / 100, tests):
        print("Nearly. That is the right number in percent: give it as a fraction.")
    else:
        print(f"Not yet. {hint}")


def _first_hint(answer: Any, tests: Mapping[str, Callable[[Any], Any]]) -> str:
    for hint, test in tests.items():
        try:
            if not test(answer):
                return hint
        except Exception as error:  # An answer can be anything at all.
            kind = f"Your answer is a {type(answer).__name__}, which cannot be marked"
            return f"{kind} ({type(error).__name__}: {error}). Your method may be right: see what form is asked for."
    return ""

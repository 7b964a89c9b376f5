"""What makes the notebooks a course: the package's own code on the page, and a mark for each exercise."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from IPython.display import Markdown

RIGHT = "Right."


def source(*parts: Any) -> Markdown:
    """Show some functions or classes as the package has them, so that the page cannot drift from the code."""
    return Markdown("```python\n" + "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in parts) + "```")


def mark(answer: Any, tests: Mapping[str, Callable[[Any], Any]]) -> None:
    """Say whether an answer is right. Each test comes under the hint to give if it fails."""
    if answer is None:
        return print("No answer yet. Set `answer` in the cell above, and run both cells.")
    for hint, test in tests.items():
        try:
            if not test(answer):
                return print(f"Not yet. {hint}")
        except Exception as error:  # An answer can be anything at all.
            return print(f"Not yet. {hint} (With your answer: {type(error).__name__}: {error})")
    return print(RIGHT)

"""The errors that a user can put right. Each message names the cause and the next step."""


class StudyError(Exception):
    """A problem with the input or the set-up, shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """Give IPython the message alone, so that a notebook shows no traceback either."""
        return [str(self)]


class MissingDataError(StudyError):
    """A dataset is absent. The runner leaves out what needs it and carries on."""

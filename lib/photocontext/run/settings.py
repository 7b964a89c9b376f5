"""The `settings.toml` in a data folder, which changes the `paper` profile."""

import tomllib
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from photocontext.core.errors import StudyError
from photocontext.core.profiles import SETTINGS_FILE, CaptioningSettings, CosmosSettings, PaperModels
from photocontext.datasets.rows import read_text


@dataclass(frozen=True)
class Settings:
    """The file's three tables. The defaults are the papers'."""

    weights: PaperModels = field(default_factory=PaperModels)
    cosmos: CosmosSettings = field(default_factory=CosmosSettings)
    captioning: CaptioningSettings = field(default_factory=CaptioningSettings)


def read_settings(folder: Path) -> Settings:
    """Return the defaults, changed by the folder's file if it has one."""
    path = folder / SETTINGS_FILE
    try:
        return _changed(Settings(), tomllib.loads(read_text(path)) if path.exists() else {}, f"{path}: ")
    except tomllib.TOMLDecodeError as error:
        raise StudyError(f"{path} is not valid TOML: {error}. Put paths in 'single quotes'.") from None


def _changed(defaults: Any, changes: Any, where: str) -> Any:
    names, values = [each.name for each in fields(defaults)], {}
    for name, value in changes.items():
        if name not in names:
            raise StudyError(f"{where}{name} is not a setting. Choose from {', '.join(names)}.")
        default = getattr(defaults, name)
        if wanted := _misfit(name, value, default):
            raise StudyError(f"{where}{name} is {value!r}, but must be {wanted}.")
        if is_dataclass(default):
            value = _changed(default, value, f"{where}{name}.")
        values[name] = tuple(value) if isinstance(value, list) else value
    return replace(defaults, **values)


def _misfit(name: str, value: Any, default: Any) -> str:
    """Return what a value should have been, or nothing if it will do."""
    if is_dataclass(default):
        return "" if isinstance(value, dict) else "a table"
    if isinstance(default, str):
        return "" if isinstance(value, str) else "text in quotes"
    if isinstance(default, tuple):
        whole = isinstance(value, list) and value and all(type(each) is int and each >= 0 for each in value)
        return "" if whole else "a list of whole numbers, such as [0, 1]"
    if isinstance(default, float):
        return "" if type(value) in (int, float) and value > 0 else "a number above 0"
    least = 0 if name in {"augmented_views", "min_count"} else 1
    return "" if type(value) is int and value >= least else f"a whole number, {least} or more"

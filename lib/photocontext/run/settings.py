"""The `settings.toml` in a data folder, which changes the `paper` profile."""

import tomllib
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from photocontext.core.errors import StudyError
from photocontext.core.profiles import SETTINGS_FILE, CaptioningSettings, CosmosSettings, PaperModels
from photocontext.datasets.rows import read_text

# What the file may say, and the same in words: by a setting's name or, failing that, by its declared type.
_COUNT = NonNegativeInt, "a whole number, 0 or more"
_SIZE = PositiveInt, "a whole number, 1 or more"
_RULES: dict[object, tuple[Any, str]] = {
    "augmented_views": _COUNT,
    "min_count": _COUNT,
    int: _SIZE,
    int | None: _SIZE,
    float: (Annotated[float, Field(gt=0, allow_inf_nan=False)], "a number above 0"),
    str: (str, "text in quotes"),
    tuple[int, ...]: (Annotated[list[NonNegativeInt], Field(min_length=1)], "a list of whole numbers, such as [0, 1]"),
}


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


def _changed(defaults: Any, changes: dict[str, Any], where: str) -> Any:
    types, values = {each.name: each.type for each in fields(defaults)}, {}
    for name, value in changes.items():
        if name not in types:
            raise StudyError(f"{where}{name} is not a setting. Choose from {', '.join(types)}.")
        default = getattr(defaults, name)
        rule, wanted = (dict, "a table") if is_dataclass(default) else _RULES.get(name) or _RULES[types[name]]
        try:
            TypeAdapter(rule).validate_python(value, strict=True)
        except ValidationError:
            raise StudyError(f"{where}{name} is {value!r}, but must be {wanted}.") from None
        if is_dataclass(default):
            value = _changed(default, value, f"{where}{name}.")
        values[name] = tuple(value) if isinstance(value, list) else value
    return replace(defaults, **values)

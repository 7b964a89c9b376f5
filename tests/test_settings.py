"""What settings.toml may say."""

import json
from dataclasses import asdict

import pytest

from photocontext.core.errors import StudyError
from photocontext.run.settings import Settings, read_settings


def lines(table, prefix=""):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from lines(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name} = {json.dumps(7 if value is None else value)}"


def test_every_setting_can_be_given(tmp_path):
    (tmp_path / "settings.toml").write_text("\n".join(given := list(lines(asdict(Settings())))))
    assert list(lines(asdict(read_settings(tmp_path)))) == given


def test_a_change_leaves_the_rest_of_its_own_table(tmp_path):
    (tmp_path / "settings.toml").write_text("cosmos.augmented_views = 0\ncaptioning.schedule.decay = 1")
    settings = read_settings(tmp_path)
    assert (settings.cosmos.augmented_views, settings.captioning.schedule.decay) == (0, 1)
    assert settings.captioning.schedule.batch_size == 16  # The captioner's, where a plain Schedule has 64.


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        *(("cosmos.schedule.decay", value, "a number above 0") for value in ("inf", "nan", "0", "true", "'1'")),
        *(("cosmos.ablation_photos", value, "a whole number, 1 or more") for value in ("0", "1.5", "true")),
        *(("cosmos.seeds", value, "a list of whole numbers") for value in ("[]", "[-1]", "[true]")),
        ("weights.use", "4", "text in quotes"),
    ],
)
def test_a_wrong_value_is_named_with_its_fix(tmp_path, name, value, fix):
    (tmp_path / "settings.toml").write_text(f"{name} = {value}")
    with pytest.raises(StudyError, match=f"{name} is .*, but must be {fix}"):
        read_settings(tmp_path)

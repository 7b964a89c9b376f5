"""Both forms, driven by the messages that a browser sends."""

import csv
import errno
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import ipywidgets as widgets
import pandas as pd
import pytest

from photocontext.collect.corpus import claim
from photocontext.collect.forms import labelling_form, rating_form
from photocontext.collect.ratings import RatingStudy


def rows(form):
    parts = [part.children[0] if isinstance(part, widgets.HBox) else part for part in form.body.children]
    return [part for part in parts if isinstance(part, widgets.ToggleButtons)]


def click(form, button, row=0):
    buttons = rows(form)[row]
    if buttons.index != button:
        buttons.set_state({"index": button})
    buttons._handle_custom_msg({"event": "click"}, [])
    return form.status.value


def ticked(form):
    """The first row's ticked button, which must be the one that is down."""
    buttons = rows(form)[0]
    tick = buttons.icons.index("check") if "check" in buttons.icons else None
    assert buttons.index == tick or (tick is None and buttons.value == "No answer")
    return tick


@pytest.fixture
def rating(tmp_path, make_photo):
    folder = tmp_path / "ratings"
    posts = pd.DataFrame({"id": ["1", "2"], "paragraph": "p", "image": make_photo("a.jpg")})

    def prepare(caption="<b>$x$"):
        return RatingStudy.prepare(folder, posts, {"a": [caption, "a"], "b": [f"{caption} too", "b"]})

    def stored():
        files = folder.glob("answers/*.csv")
        return [int(row[1]) - 1 for path in files for row in list(csv.reader(path.read_text().splitlines()))[1:]]

    return SimpleNamespace(folder=folder, prepare=prepare, open=lambda: rating_form(prepare(), "Ann"), stored=stored)


@pytest.fixture
def labelling(tmp_path, make_photo):
    folder = tmp_path / "corpus"

    def prepare(photo="a"):
        claim(folder / "cosmos")
        make_photo(f"corpus/cosmos/{photo}.jpg")
        return pd.DataFrame({"img_local_path": f"{photo}.jpg", "caption1": list("abcdef"), "caption2": "z"})

    def stored():
        files = folder.glob("cosmos/annotations/*")
        return [1 - json.loads(line)["context_label"] for path in files for line in path.read_text().splitlines()]

    return SimpleNamespace(
        folder=folder, prepare=prepare, open=lambda: labelling_form(folder, prepare()), stored=stored
    )


@pytest.fixture(params=["rating", "labelling"])
def kind(request):
    """A form's folder. `stored` gives the answers on disk, as the positions of their buttons."""
    return request.getfixturevalue(request.param)


def test_the_rating_form_names_each_click_and_resumes(rating):
    form, study = rating.open(), rating.prepare()
    assert all("&lt;b&gt;$x$" in row.children[1].value for row in form.body.children[-2:])
    assert "Saved 4 for caption 1, “&lt;b&gt;$x$" in click(form, 3)
    assert "Post 1 of 2. 1 done. Saved 2 for caption 2" in click(form, 1, row=1)
    assert study.answers_of("ann") == dict(zip(study.blinded.item, [4, 2], strict=False))
    assert "Post 2 of 2. 1 done." in rating_form(study, " ann").status.value
    assert "Post 1 of 2. 0 done." in rating_form(study, "Bo").status.value


def test_the_labelling_form_names_each_click_and_takes_one_back(labelling):
    form = labelling.open()
    assert "Saved Fair for pair 1." in click(form, 1)
    assert "Saved No answer for pair 1." in click(form, 2)
    assert (labelling.stored(), ticked(form)) == ([], None)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), PermissionError("in use"), KeyError("<odd>")])
def test_a_failed_save_says_so_shows_the_disk_and_can_be_clicked_again(kind, error, monkeypatch):
    def fail(*_):
        raise error

    click(form := kind.open(), 0)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail)
        said = click(form, 1)
    assert ("NOT saved" in said, "Saved" in said, "<odd>" in said) == (True, False, False)
    assert (kind.stored(), ticked(form)) == ([0], 0)
    assert "Saved" in click(form, 1)
    assert (kind.stored(), ticked(form)) == ([1], 1)


def test_a_damaged_mark_is_named(labelling):
    click(form := labelling.open(), 0)
    (labelling.folder / "cosmos/photocontext.json").write_text("")
    assert "photocontext.json is damaged" in click(form, 1)
    assert (labelling.stored(), ticked(form)) == ([0], 0)


@pytest.mark.parametrize("answered", [False, True])
def test_a_moved_folder_is_not_made_again_and_works_once_it_is_back(kind, answered, tmp_path):
    form = kind.open()
    if answered:
        click(form, 0)
    kind.folder.rename(tmp_path / "moved")
    assert "NOT saved" in click(form, 1)
    assert rows(form)[0].index is None
    form.next.click()
    assert "2 cannot be shown" in form.status.value
    assert not kind.folder.exists()
    (tmp_path / "moved").rename(kind.folder)
    assert "Saved" in click(form, 1)
    assert kind.stored() == [1]


@pytest.mark.parametrize("same", [False, True])
def test_a_replaced_folder_is_noticed(kind, same, tmp_path):
    form = kind.open()
    if same:
        click(form, 0)
    kind.folder.rename(tmp_path / "moved")
    kind.prepare(*[] if same else ["other"])
    assert "NOT saved" in click(form, 1)
    assert kind.stored() == []


def test_two_forms_lose_nothing(kind):
    one, other = kind.open(), kind.open()
    click(one, 0)
    click(other, 1)
    click(one, 0)  # It is still down there.
    other.next.click()
    click(other, 1)
    assert kind.stored() == [0, 1]


def test_labels_at_one_moment_lose_nothing(labelling):
    forms = [labelling.open() for _ in range(6)]
    for index, form in enumerate(forms):
        form.show(index)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(click, forms, [1] * 6))
    assert labelling.stored() == [1] * 6


def test_a_damaged_photo_costs_only_its_page(rating):
    form = rating.open()
    rating.prepare().photo(2).write_bytes(b"junk")
    form.next.click()
    assert ("002.jpg cannot be read" in form.status.value, rows(form)) == (True, [])
    form.back.click()
    assert "Saved" in click(form, 0)

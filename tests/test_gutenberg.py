"""Reading Project Gutenberg's books."""

import json

import pytest

from photocontext import StudyError
from photocontext.datasets import gutenberg

LONG = "Twenty words or more make a paragraph, so this one about Panama goes on until it has quite enough of them."
OTHER = LONG.replace("Panama", "Peru")


@pytest.fixture
def read(tmp_path, make_photo):
    def run(page, listed):
        """A last chapter with the figure d is added, since a reader refuses a single photo."""
        page, listed = f"{page}<h2>End</h2><p>{LONG}</p>{figure('d', 'The end.')}", listed + "d"
        (tmp_path / "book").mkdir()
        for name in "abcd":
            make_photo(f"book/{name}.jpg")
        (tmp_path / "book/page.htm").write_text(f'<meta charset="utf-8">{page}', encoding="utf-8")
        (tmp_path / "books.tsv").write_text("repository\tcommit\tpage\tunseen\nr\tc\tbook/page.htm\t1")
        (tmp_path / "photos.json").write_text(json.dumps({"book": [f"{name}.jpg" for name in listed]}))
        return gutenberg.read_gutenberg(tmp_path, tmp_path)

    return run


def figure(name, *lines):
    return f'<div class="any"><img src="{name}.jpg">{"".join(f"<p>{line}</p>" for line in lines)}</div>'


def test_a_figure_takes_its_own_chapters_nearest_paragraph(read):
    page = f'<p>{LONG}<span class="pagenum">[12]</span></p><p>Short.</p>{figure("a", "A lock.")}'
    rows = read(f"{page}<h2>II</h2>{figure('b', 'A dam.')}<p>{OTHER}</p>", "ab").rows[:2]
    assert rows[["caption", "paragraph"]].to_numpy().tolist() == [["A lock.", LONG], ["A dam.", OTHER]]
    assert rows.source.is_unique and rows.unseen.all() and not rows.in_legend.any()


@pytest.mark.parametrize(
    ("legend", "caption"),
    [
        (["Fig. 12.—A lock at Mt. Hope. It is deep."], "A lock at Mt. Hope."),
        (["Photo by A. Smith", "A lock"], "A lock"),
        (["A LOCK IN PANAMA"], "A lock in Panama"),
    ],
)
def test_a_caption_is_the_legends_first_sentence_without_number_credit_or_shouting(read, legend, caption):
    assert read(f"<p>{LONG}</p>{figure('a', *legend)}", "a").rows.caption[0] == caption


def test_a_long_legend_is_its_own_paragraph_and_never_holds_the_caption(read):
    row = read(f"<p>{LONG}</p>{figure('a', f'A dam. {OTHER}')}", "a").rows.iloc[0]
    assert (row.caption, row.paragraph, row.in_legend) == ("A dam.", OTHER, True)


def test_only_listed_photos_are_read_and_one_with_no_legend_is_counted(read):
    found = read(f'<p>{LONG}</p>{figure("a", "A lock.")}{figure("b", "A map.")}<div><img src="c.jpg"></div>', "ac")
    assert [photo.name for photo in found.rows.photo] == ["a.jpg", "d.jpg"]
    assert found.problems == {"photos with no legend": 1}


def test_a_missing_list_or_page_is_named(tmp_path):
    with pytest.raises(StudyError, match="neither our books"):
        gutenberg.read_gutenberg(tmp_path, tmp_path)
    with pytest.raises(StudyError, match=r"18333-h\.htm is missing"):
        gutenberg.read_gutenberg(tmp_path)


def test_every_listed_photo_is_of_a_listed_book():
    listed = json.loads((gutenberg.LISTS / "photos.json").read_text())
    assert set(listed) == {book.folder for book in gutenberg.books()}
    assert all(len(names) == len(set(names)) for names in listed.values())

import csv
import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from photocontext.core.errors import StudyError
from photocontext.datasets.tables import NotATableError, read_table
from photocontext.tools.requests import read_requests

COLUMNS = ["image", "phrase"]
ROW = {"image": "a.jpg", "phrase": "café, left; top"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'image,phrase\na.jpg,"café, left; top"\n'),
        ("t.csv", '\ufeffImage ;PHRASE;note\r\n\r\na.jpg;"café, left; top";x\r\n;;\r\n'),
        ("t.csv", 'My photos, May\n\nimage, phrase\na.jpg, "café, left; top"'),
        ("t.txt", "phrase\timage\ncafé, left; top\ta.jpg\n"),
        ("t.jsonl", '\n{"Image": "a.jpg", "phrase": "café, left; top", "id": 1}\r\n\n'),
        ("t.json", json.dumps([{"img_local_path": "a.jpg", "phrase": ROW["phrase"]}], indent=2)),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [record.values for record in read_table(tmp_path / name, COLUMNS)] == [ROW]


def test_excel_reads_the_same(tmp_path):
    pd.DataFrame([ROW]).to_excel(tmp_path / "t.xlsx", startrow=2, index=False)
    assert [record.values for record in read_table(tmp_path / "t.xlsx", COLUMNS)] == [ROW]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;\t"\n=é').map("x{}".format), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_any_separator(tmp_path, phrases, separator):
    with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([COLUMNS, *(["a.jpg", phrase] for phrase in phrases)])
    assert [record.values["phrase"] for record in read_table(tmp_path / "t.csv", COLUMNS)] == phrases


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"photo,text\na,b\n", "no header with the columns image, phrase"),
        (b"image,phrase,Phrase\na,b,c\n", "more than one column named phrase"),
        (b"image,phrase\n", "has no rows"),
        ("image,phrase\na,café\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(StudyError, match=cause):
        read_table(tmp_path / "t.csv", COLUMNS)


def test_a_bad_row_spoils_only_itself_and_names_its_line(tmp_path, make_photo):
    make_photo("sub/a.jpg")
    bad = {"sub/a.jpg,a dog, running": "more cells", "sub/a.jpg,": "phrase is empty", "b.jpg,dog": "no photo at"}
    bad |= {"sub/a.jpg,#NAME?": "failed formula", "sub/a.jpg," + "x" * 5001: "Shorten"}
    (tmp_path / "t.csv").write_text("\n".join(["image,phrase", *bad, "sub\\a.jpg, a  dog "]))
    *spoilt, good = read_requests(tmp_path / "t.csv", ["phrase"])
    for line, (request, cause) in enumerate(zip(spoilt, bad.values(), strict=True), 2):
        assert f"line {line}:" in request.error
        assert cause in request.error
    assert (good.size, good.texts, good.error) == ((40, 20), ("a dog",), "")


def test_every_tab_with_the_header_is_read_and_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame([ROW]).to_excel(book, sheet_name="Ann", index=False)
        pd.DataFrame([{"notes": "none"}]).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame([{"phrase": 5.0, "image": "b.jpg"}]).to_excel(book, sheet_name="Bo", startrow=1)
    assert read_table(tmp_path / "t.xlsx", COLUMNS) == [
        ('tab "Ann", row 2', ROW, ""),
        ('tab "Bo", row 3', {"image": "b.jpg", "phrase": "5"}, ""),
    ]


@pytest.mark.parametrize(
    ("name", "content", "is_table"),
    [
        ("Thumbs.db", b"\xd0\xcf\x11\xe0", False),
        ("notes.txt", b"Ask Ann for hers", False),
        ("notes.rtf", b"{\\rtf1 Ask Ann}", False),
        ("settings.json", b'{"theme": "dark"}', False),
        ("empty.csv", b"", False),
        ("t.xlsx", b"not a workbook", False),
        ("t.csv", b"image,phrase\n", True),
        ("t.csv", b"image,phrase\na,caf\xe9\n", True),
    ],
)
def test_a_stray_file_is_told_from_a_faulty_table(tmp_path, name, content, is_table):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StudyError, match=name) as refusal:
        read_table(tmp_path / name, COLUMNS)
    assert isinstance(refusal.value, NotATableError) != is_table

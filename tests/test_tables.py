import csv
import json
import unicodedata
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from photocontext.core.errors import StudyError
from photocontext.datasets.tables import NotATableError, read_table
from photocontext.tools.requests import read_requests

SAMPLES = Path(__file__).parent / "inputs/tables"
FERRY = ("A ferry", "A boat")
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
        ("notes.txt", b"Ask Ann for hers", False),
        ("notes.rtf", b"{\\rtf1 Ask Ann}", False),
        ("settings.json", b'{"theme": "dark"}', False),
        ("empty.csv", b"", False),
        ("t.xlsx", b"not a workbook", True),
        ("t.csv", b"image,phrase\n", True),
        ("t.csv", b"image,phrase\na,caf\xe9\n", True),
    ],
)
def test_a_stray_file_is_told_from_a_faulty_table(tmp_path, name, content, is_table):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StudyError, match=name) as refusal:
        read_table(tmp_path / name, COLUMNS)
    assert isinstance(refusal.value, NotATableError) != is_table


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("line_break.xlsx", [("A ferry leaves the pier. It is the last of the day.", "A boat at dusk")]),
        ("formula_error.xlsx", ["formula_error.xlsx, row 2: caption1 is #N/A", FERRY]),
        ("far_corner.xlsx", [("A ferry leaves the pier", "A boat at dusk")]),
        ("deep.jsonl", [FERRY, "deep.jsonl, line 2: This is not valid JSON (it is nested too deeply).", FERRY]),
        ("huge_integer.jsonl", [FERRY] * 3),
        ("../photos/batch.csv", [("Shapes on a wall", "A painted sign")] * 2 + [("A poster", "A flag")]),
    ],
)
def test_everyday_faults_cost_no_other_row(name, expected):
    requests = read_requests(SAMPLES / name, ["caption1", "caption2"])
    assert [each.texts or each.error.split(", which")[0].split(" Put")[0] for each in requests] == expected


def test_a_damaged_workbook_gets_one_message():
    with pytest.raises(StudyError, match="cannot be read as an Excel workbook") as refusal:
        read_table(SAMPLES / "damaged_sheet.xlsx", COLUMNS)
    assert not isinstance(refusal.value, NotATableError)


def test_a_workbooks_escapes_are_undone_once(tmp_path):
    """Excel keeps its texts in a part of their own, which openpyxl does not write."""
    (book := openpyxl.Workbook()).active.append(COLUMNS)
    book.active.append([0, 1, "a note beside the table"])
    book.save(tmp_path / "plain.xlsx")
    texts = "<si><t>a_x005F_x1080_b.jpg</t></si><si><t>caf_x00E9__x0009__xD83D__xDE00_</t></si>"
    part = (
        b'<Override PartName="/xl/texts.xml" ContentType="%s"/></Types>'
        % openpyxl.xml.constants.SHARED_STRINGS.encode()
    )
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as excel:
        for name in plain.namelist():
            excel.writestr(
                name, plain.read(name).replace(b't="n"', b't="s"').replace(b"<Override", part[:-8] + b"<Override", 1)
            )
        excel.writestr("xl/texts.xml", f'<sst xmlns="{openpyxl.xml.constants.SHEET_MAIN_NS}">{texts}</sst>')
    assert read_table(tmp_path / "t.xlsx", COLUMNS) == [("row 2", {"image": "a_x1080_b.jpg", "phrase": "café\t😀"}, "")]


@pytest.mark.parametrize(
    "cell", ["The logo is stored as\nlogo.png", "Two files:\nlogo.png\nicon.png\nare lost", "It is\nlogo.png, on disk"]
)
@pytest.mark.parametrize("header", [["image", "phrase", "note"], ["note", "phrase", "image"]])
def test_a_cell_of_several_lines_may_name_photos(tmp_path, header, cell):
    rows = [{"image": "a.jpg", "phrase": cell}, {"image": "b.jpg", "phrase": "a dog"}]
    pd.DataFrame(rows).assign(note="n")[header].to_csv(tmp_path / "t.csv", index=False)
    assert [record.values for record in read_table(tmp_path / "t.csv", COLUMNS)] == rows


def test_bare_quotes_are_text():
    lines = (SAMPLES / "bare_quote.tsv").read_text(encoding="utf-8").splitlines()
    records = read_table(SAMPLES / "bare_quote.tsv", lines[0].split("\t"))
    assert ["\t".join(record.values.values()) for record in records] == lines[1:]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(['"Open', 'a 12"', '"No" she said', "plain", 'a "b" c']), min_size=1),
    st.sampled_from(",\t"),
)
def test_a_stray_quote_swallows_no_rows(tmp_path, phrases, separator):
    (tmp_path / "t.csv").write_text("\n".join(map(separator.join, [COLUMNS, *(["a.jpg", each] for each in phrases)])))
    assert [record.values["phrase"] for record in read_table(tmp_path / "t.csv", COLUMNS)] == phrases


@pytest.mark.parametrize(
    ("folder", "file", "typed"), [("NFD", "NFD", "NFC"), ("NFC", "NFC", "NFD"), ("NFC", "NFD", "NFC")]
)
def test_a_photo_is_found_however_its_accents_are_stored(tmp_path, make_photo, folder, file, typed):
    make_photo(f"{unicodedata.normalize(folder, 'été')}/{unicodedata.normalize(file, 'café.jpg')}")
    (tmp_path / "t.csv").write_text(unicodedata.normalize(typed, "image,phrase\nété/café.jpg,café"), encoding="utf-8")
    assert [(each.size, each.texts) for each in read_requests(tmp_path / "t.csv", ["phrase"])] == [
        ((40, 20), ("café",))
    ]


def test_a_name_that_no_file_could_have_spoils_only_its_row(tmp_path, make_photo):
    names = ["é" * 5000, "a\0.jpg", "\ud83d.jpg", ".", make_photo("a.jpg").name]
    (tmp_path / "t.jsonl").write_text(
        "\n".join(["[1]", *(json.dumps({"image": each, "phrase": "x"}) for each in names)])
    )
    assert [bool(each.error.encode()) for each in read_requests(tmp_path / "t.jsonl", ["phrase"])] == [True] * 5 + [
        False
    ]

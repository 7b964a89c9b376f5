"""Text as people paste it. The examples are made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photocontext.datasets.pasted import clean_text
from photocontext.tools.requests import read_requests

PLAIN = "Crews fight a fire in New York."


@pytest.mark.parametrize(
    "pasted",
    [
        "Crews fight a fire in New York. https://example.com/x7Kq2?a=1",
        "Crews fight a fire in New York (https://example.com/a).",
        "Crews fight a fire in New York. pic.twitter.com/x7Kq2",
        "Crews fight a [fire](https://example.org/wiki/Fire_(event)) in **New York**.",
        "Crews fight a fire in&nbsp;New&#32;York.",
        "Crews fight a fi\u00adre in New\u200b York.",
        "Crews fight a fire in #NewYork.",
        "Crews fight a fire[unreliable medical source?] in New York.[1][2]",
        "Crews fight a fire in New York. (AP Photo/Jo Example)",
        "Crews fight a fire in New York. REUTERS/Jo Example NO RESALES. NO ARCHIVES",
        "NEW YORK, Feb 8 (Reuters) - Crews fight a fire.",
        "LONDON (AP) — Crews fight a fire in New York.",
    ],
)
def test_the_wrapping_goes_and_the_words_stay(pasted):
    assert clean_text(pasted) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "He [the mayor] holds shirt #7 at AT&T Park.",
        "“[T]he river rose,” said Ann_Lee, of 5 * 3 * 2 Street.",
        "NASA (the space agency) - and its rocket.",
        "https://example.com/nothing-else",
    ],
)
def test_what_only_looks_like_wrapping_stays(text):
    assert clean_text(text) == text


def test_a_paragraph_loses_its_whole_dateline():
    story = "A rocket waited. It flew."
    assert clean_text(f"CAPE CANAVERAL, Florida, Feb 8 (Reuters) - {story}", dateline=False) == story
    assert clean_text(f"NAIROBI (AP) - {story}") == "A rocket waited in Nairobi. It flew."


@given(st.lists(st.sampled_from([*"[]()*_#& .", "http://", "a", "A", "(AP) - ", "&nbsp;"]), min_size=1).map("".join))
def test_no_text_is_cleaned_to_nothing(text):
    assert clean_text(text)


@pytest.mark.parametrize("missing", ["NA", "NaN", "", "<NA>"])
def test_a_programs_word_for_an_empty_cell_is_no_third_caption(missing, make_photo, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        f"image,caption1,caption2,caption3\n{make_photo('a.jpg')},A cat.,A dog.,{missing}"
    )
    (request,) = read_requests(tmp_path / "pairs.csv", ["caption1", "caption2"], optional=["caption3"])
    assert request.texts == ("A cat.", "A dog.")

import pytest

from recognizer.corpus.tables.spreadsheets import spreadsheet_text
from recognizer.evaluation.report.text import percent
from recognizer.runtime.text import printable

CHANGED_BY_SPREADSHEETS = [
    *("=1+1", "-", "+", "@SUM(A1)", " =1", "＝1", "'quoted", "#N/A", "true"),
    *("01", "1.0", "1e5", "1/2", "12:30", "5%", "(1)", "Mar-1", "3 PM", "1234567890123456"),
]


@pytest.mark.parametrize("text", CHANGED_BY_SPREADSHEETS)
def test_what_a_spreadsheet_would_change_is_marked_as_text(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize(
    "text", ["0", "17", "yes", "may", "하나", "s01", "a1", "e1", "0_theo_1.wav"]
)
def test_other_text_is_left_alone(text):
    assert spreadsheet_text(text) == text


def test_only_what_cannot_be_seen_is_escaped():
    assert printable("\x1b[2J\n\u202e\udcff") == r"\x1b[2J\n\u202e\udcff"
    assert printable("می\u200cروم 하나") == "می\u200cروم 하나"


def test_rounding_hides_no_error():
    assert list(map(percent, (0, 1e-5, 0.5, 0.99999, 1))) == [
        *("0.0%", "0.1%", "50.0%", "99.9%", "100.0%")
    ]

import pytest

from s2s.export.tables import to_csv

DATES = [
    "March 5, 2024",
    "5-Mar",
    "SEPT2",
    "5. März 2024",
    "05.03.2024",
    "2024-03-05 09:07",
    "2024년 3월 5일",
]
NUMBERS = ["3:04 PM", "1 1/2", "50%", "$5", "1.50", "1,234", "(5)", "007", "123456789012", "1e5", "true"]


def written(text):
    return to_csv([[text]]).decode("utf-8-sig").strip()


@pytest.mark.parametrize("text", DATES + NUMBERS)
def test_what_a_spreadsheet_would_convert_is_kept_as_text(text):
    assert written(text) == f'"\'{text}"'


@pytest.mark.parametrize("text", ["May", "2 dogs", "12+34", "46", "0", "B OW1 T", "We met on 5 May.", "(()"])
def test_other_text_is_left_alone(text):
    assert written(text) == f'"{text}"'

"""A challenge's dates, share and rulings, as people write them."""

from datetime import date

import pytest

from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.config import Config
from spatialboard.board.records import parse_yaml
from spatialboard.errors import UserError


def benchmark(line):
    return parse_yaml(f"format: 1\ntitle: Cup\ntasks: {{quiz: {{}}}}\n{line}", "b", BenchmarkSpec)


@pytest.mark.parametrize("day", ["2027-5-1", "2027/05/01", "2027.5.1", "'2027-05-01 AoE'"])
def test_a_day_with_the_year_first_is_read(day):
    assert benchmark(f"closes: {day}").closes == date(2027, 5, 1)


@pytest.mark.parametrize(
    "day", ["05/06/2027", "May 31, 2027", "2027-06-31", "2027-05-31T00:00:00+08:00", "1811721600"]
)
def test_any_other_date_is_refused_with_the_form_to_use(day):
    with pytest.raises(UserError, match=r"closes: .*YYYY-MM-DD"):
        benchmark(f"closes: {day}")


def test_a_day_at_the_end_of_the_calendar_is_refused():
    with pytest.raises(UserError, match=r"closes: should be less than"):
        benchmark("closes: 9999-12-31")


@pytest.mark.parametrize(("text", "share"), [("70%", 0.7), ("1 %", 0.01), (".5", 0.5), ("1", 1)])
def test_a_share_may_be_a_percentage(text, share):
    assert benchmark(f"holdout: {text}").holdout == share


@pytest.mark.parametrize("text", ["50", "0,5", "1/2", "no", "nan", "150 %", "5%0"])
def test_any_other_share_is_refused_with_an_example(text):
    with pytest.raises(UserError, match=r"holdout: .*such as 0\.5 or 50 %"):
        benchmark(f"holdout: {text}")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("barred: [octocat]", "{owner: NAME, reason: TEXT}"),
        ("disqualified: {copycat: It copied.}", "{method: NAME, reason: TEXT}"),
        ("barred: [{owner: octocat, reason: ' '}]", "should be a reason"),
    ],
)
def test_a_ruling_in_another_form_is_refused_with_the_form_to_use(line, hint):
    with pytest.raises(UserError, match=hint):
        parse_yaml(f"format: 1\n{line}", "board.yml", Config)

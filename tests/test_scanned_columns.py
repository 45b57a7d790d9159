"""Which columns a scan may speak of, and that it reads them however they were saved."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import reportgen
from benchmarks.weak_tables import features, meets, with_labels
from tests.helpers import saved_text
from tests.test_slices import OLD_AT_TWO_SITES, scan, slices, table_with

ROWS = 4000
FIRST, LAST = "Ann Bo Cy Dee Eli Fay Gus Hal".split(), "Abe Cole Diaz Eng Fox".split()  # noqa: SIM905


def scored():
    random = np.random.default_rng(0)
    truth = random.random(ROWS) < 0.4
    score = expit(2.4 * truth - 1.4 + random.normal(0, 1.5, ROWS))
    return features(random, ROWS).with_columns(y_true=1 * truth, y_pred=1 * (score >= 0.5), p=score)


TRUTH, SAID, SCORE = pl.col("y_true"), pl.col("y_pred"), pl.col("p")
GIVEAWAYS = {
    "a renamed truth": (pl.when(TRUTH == 1).then(pl.lit("ward")).otherwise(pl.lit("home")), "truth"),
    "missing with the truth": (pl.when(TRUTH == 1).then("x3"), "truth"),
    "a number that the truth was cut from": (TRUTH + pl.col("x3"), "truth"),
    "a renamed prediction": (pl.when(SAID == 1).then(pl.lit("alert")).otherwise(pl.lit("quiet")), "prediction"),
    "a logit": ((SCORE / (1 - SCORE)).log(), "score"),
    "a rounded complement": (((1 - SCORE) * 10).round(), "score"),
    "a band": ((SCORE * 5).floor().cast(pl.String) + " band", "score"),
    "three uneven bands": (SCORE.cut([0.1, 0.8]).cast(pl.String), "score"),
    "an action that mostly follows": (((SAID == 1) ^ (pl.col("x3") < 0.03)).cast(pl.String), "prediction"),
    "a correction of some errors": (pl.when((TRUTH != SAID) & (pl.col("x3") < 0.6)).then(TRUTH), "errors"),
    "a margin": ((SCORE - 0.5).abs(), "score"),
    "a loss": ((SCORE - TRUTH) ** 2, "score"),
    "right or wrong": (TRUTH == SAID, "errors"),
    "the kind of error": ((TRUTH - SAID).replace_strict({0: "fine", 1: "miss", -1: "alarm"}), "errors"),
}


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_a_column_that_gives_the_answer_away_is_set_aside_and_named(name):
    column, reason = GIVEAWAYS[name]
    report = scan(scored().with_columns(extra=column), true="y_true", pred="y_pred", score="p")
    assert (report.results.scan.set_aside, slices(report)) == ({"extra": reason}, [])
    assert "`extra` was set aside" in saved_text(report, "report.md")


def test_a_column_that_only_helps_to_predict_is_searched():
    table = scored().with_columns(extra=TRUTH + pl.col("x1") / 2, other=SCORE + pl.col("x2") / 5)
    assert scan(table, score="p").results.scan.set_aside == {}


def test_two_columns_can_give_away_the_truth_or_the_score_together(real):
    report = scan(real / "nfl-elo" / "nfl_games.csv", true="result1", score="elo_prob1", ignore="0.5")
    assert report.results.scan.set_aside == {"elo1": "score", "elo2": "score", "score1": "truth", "score2": "truth"}


IDENTIFIERS = {
    "row": lambda case, row: row,
    "ref": lambda case, row: f"A{row * 7919:x}",
    "patient": lambda case, row: case,
    "user_id": lambda case, row: f"u{case}",
    "name": lambda case, row: (FIRST + LAST)[case % 13].lower(),
    "seen_by": lambda case, row: f"{FIRST[case % 8]} {LAST[case % 5]}",
    "contact": lambda case, row: f"person{case}@example.org",
    "source": lambda case, row: f"/data/scans/{case}/image.png",
    "meta.user.name": lambda case, row: f"k{case}",
    "WorkerId": lambda case, row: f"A{case}",
    "created_by": lambda case, row: FIRST[case % 8],
    "from": lambda case, row: f"{FIRST[case % 8]} <k{case}@example.org>",
    "who": lambda case, row: f"{FIRST[case % 8]} {LAST[case % 5]}".upper(),
    "tin": lambda case, row: f"123-45-67{case:02}",
    "home": lambda case, row: f"{case} Elm Street",
    "msisdn": lambda case, row: 4155500000 + case,
    "number": lambda case, row: f"+4415550{case:05}",
}


@pytest.mark.parametrize("column", IDENTIFIERS)
def test_no_slice_is_described_by_an_id_or_a_name(column):
    random, case = np.random.default_rng(0), np.arange(ROWS) // 100
    values = [IDENTIFIERS[column](int(own), row) for row, own in enumerate(case)]
    table = with_labels(random, features(random, ROWS), np.where(case == 3, 0.9, 0.05))
    report = scan(table.with_columns(pl.Series(column, values)))
    assert (report.results.scan.set_aside, slices(report)) == ({column: "identifier"}, [])


@pytest.mark.parametrize("word", ["secret ", "秘密"])
@pytest.mark.parametrize("is_repeated", [False, True])
def test_free_text_gives_only_its_length(word, is_repeated):
    random = np.random.default_rng(0)
    size = random.integers(6, 90, ROWS)
    texts = [f"{word * own}{'' if is_repeated else row}。" for row, own in enumerate(size)]
    table = with_labels(random, pl.DataFrame({"note": texts}), np.where(size > 80, 0.6, 0.1))
    (found,) = slices(report := scan(table))
    assert (found["conditions"][0]["measure"], meets(table, found["conditions"]).sum()) == ("length", found["n"])
    assert "characters long" in (page := saved_text(report, "report.md"))
    assert word.strip() not in page + saved_text(report, "results.json")


def test_a_small_slice_and_a_rare_value_are_not_named():
    random = np.random.default_rng(0)
    site = np.array(["tiny"] * 4 + ["small"] * 22 + ["a", "b"] * 2000)
    table = with_labels(random, pl.DataFrame({"site": site}), np.where(np.char.str_len(site) > 1, 1, 0.02))
    assert slices(scan(table)) == []
    assert slices(scan(table, min_group=10))[0]["conditions"] == [{"column": "site", "values": ["small"]}]


def test_a_value_stays_text_in_the_page():
    table = table_with(OLD_AT_TWO_SITES).with_columns(pl.col("site").replace({"s01": "<b>{{7*7}}", "s03": "$x$|"}))
    page = saved_text(scan(table.rename({"age": "<i>age"})), "report.html")
    assert "&lt;b&gt;{{7*7}}" in page
    assert "<i>age" not in page


WEAK = [
    {"column": "x3", "above": 0.5},
    {"column": "day", "above": "2025-05-31"},
    {"column": "member", "values": ["m00"]},
]
SAVED = {
    "csv": lambda table, path: table.write_csv(path),
    "NA for missing": lambda table, path: table.write_csv(path, null_value="NA"),
    "a question mark for missing": lambda table, path: table.write_csv(path, null_value="?"),
    "decimal commas": lambda table, path: table.write_csv(path, separator=";", decimal_comma=True),
    "day first": lambda table, path: table.write_csv(path, date_format="%d.%m.%Y"),
    "month names": lambda table, path: table.write_csv(path, date_format="%d %b %Y"),
    "padded": lambda table, path: path.write_text(table.write_csv().replace(",", ", ")),
    "other case": lambda table, path: path.write_text(table.write_csv().replace("m00", "M00", 50)),
    "json lines": lambda table, path: table.write_ndjson(path.with_suffix(".jsonl")),
    "parquet": lambda table, path: table.write_parquet(path.with_suffix(".parquet")),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_slices_of_the_frame_however_it_was_saved(form, tmp_path):
    table = table_with(WEAK).with_columns(pl.when(pl.col("x1") < 1.5).then(pl.col("x3").round(4)).alias("x3"))
    (folder := tmp_path / "saved").mkdir()
    SAVED[form](table, folder / "data.csv")
    assert slices(scan(next(folder.iterdir()))) == slices(scan(table)) != []


def test_a_column_that_turns_from_numbers_to_text_late_in_a_file_keeps_both(tmp_path):
    random = np.random.default_rng(0)
    ward = np.array(["1", "2"] * 300_000 + ["2", "annex"] * 500)
    table = with_labels(random, pl.DataFrame({"ward": ward}), np.where(ward == "annex", 0.6, 0.1))
    table.with_columns(filler=pl.lit("x" * 20)).write_csv(path := tmp_path / "data.csv")
    (found,) = slices(scan(path))
    assert (found["conditions"], found["n"]) == ([{"column": "ward", "values": ["annex"]}], 500)


@pytest.mark.parametrize(
    ("written", "bound", "unit"),
    [
        (lambda x: f"${50 * x:,.2f}", 4000, "$"),
        (lambda x: f"{x:.1f} kg", 80, "kg"),
        (lambda x: ">80" if x > 80 else f"{x:.1f}", 80, None),
        (lambda x: float("inf") if x > 80 else x, 80, None),
        (lambda x: timedelta(days=x), 80, "days"),
        (lambda x: f"{int(x // 10)}:{int(x % 10 * 6):02}", 8, "hours"),
    ],
)
def test_amounts_are_numbers(written, bound, unit):
    random = np.random.default_rng(0)
    amounts = random.uniform(0, 100, ROWS)
    table = with_labels(random, pl.DataFrame({"x": list(map(written, amounts))}), np.where(amounts > 80, 0.9, 0.05))
    for frame in (table, table.to_pandas()):
        (condition,) = slices(scan(frame))[0]["conditions"]
        assert (condition["above"], condition.get("unit")) == (pytest.approx(bound, rel=0.01), unit)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("python", ["3.10", "3.1", "3.9"]),
        ("app_version", ["1.20", "1.3", "1.4"]),
        ("app", ["1.2.0", "1.3.0", "2.0.1"]),
        ("group_name", ["Ann Arbor", "New York", "San Diego"]),
        ("x", ["Site A", "Site B", "Site C"]),
        ("has_phone", ["1", "0"]),
        ("owner", ["yes", "no"]),
        ("patient", ["inpatient", "outpatient"]),
        ("browser_version", ["120.0.6099.109", "121.0.6167.85"]),
        ("site_id", ["7", "8", "9"]),
    ],
)
def test_codes_and_the_names_of_things_are_categories(column, values, tmp_path):
    random = np.random.default_rng(0)
    cells = random.choice(values, ROWS)
    table = with_labels(random, pl.DataFrame({column: cells}), np.where(cells == values[0], 0.4, 0.05))
    table.write_csv(path := tmp_path / "data.csv")
    assert slices(scan(path))[0]["conditions"] == [{"column": column, "values": values[:1]}]


def test_a_feature_that_is_named_like_a_score_is_searched():
    table = table_with(OLD_AT_TWO_SITES).rename({"age": "credit_score"})
    assert slices(scan(table))[0]["conditions"][0] == {"column": "credit_score", "above": 70}
    assert "p_1" not in (used := scan(scored().rename({"p": "p_1"})).results.scan).columns + list(used.set_aside)


def test_a_category_that_decides_the_prediction_is_still_a_feature():
    random = np.random.default_rng(0)
    plan = random.choice(["basic", "plus", "pro"], ROWS)
    truth = random.random(ROWS) < np.select([plan == "basic", plan == "plus"], [0.48, 0.03], 0.97)
    report = reportgen.audit(
        truth, plan == "pro", score=0.3 + 0.4 * (plan == "pro") + 0.1 * (plan == "basic"), scan={"plan": plan}
    )
    assert "basic" in slices(report)[0]["conditions"][0]["values"]


@pytest.mark.parametrize("no_date", ["-", "9999-12-31", "0000-00-00"])
def test_what_stands_for_no_date_is_missing(no_date):
    table = table_with([{"column": "site", "values": ["s02"]}])
    table = table.select(
        "y_true", "y_pred", day=pl.when(site="s02").then(pl.lit(no_date)).otherwise(pl.col("day").cast(pl.String))
    )
    assert slices(scan(table))[0]["conditions"] == [{"column": "day", "values": [None]}]
    dated = sum(period.n for period in reportgen.audit(table, time="day", missing="-").results.audited.periods)
    assert dated == (table["day"] != no_date).sum()


def test_dates_that_can_be_read_in_two_ways_are_set_aside():
    table = table_with(OLD_AT_TWO_SITES).with_columns(day=pl.format("0{}/03/2024", pl.col("age") % 9 + 1))
    assert scan(table).results.scan.set_aside == {"day": "ambiguous"}


def test_the_columns_of_a_truth_file_are_searched(tmp_path):
    table = table_with(OLD_AT_TWO_SITES).with_row_index("id")
    table.drop("y_pred", "site").write_csv(truth := tmp_path / "truth.csv")
    table.select("id", "y_pred", "site").reverse().write_csv(said := tmp_path / "said.csv")
    (found,) = slices(reportgen.audit(said, truth_file=truth, id="id", scan=True))
    assert sorted(found["conditions"], key=str) == OLD_AT_TWO_SITES
    assert found["n"] == meets(table, OLD_AT_TWO_SITES).sum()

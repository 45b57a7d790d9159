"""Which columns a scan may speak of, and that it reads them however they were saved."""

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

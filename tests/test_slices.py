"""What a scan finds, and what it must not."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import reportgen
from benchmarks.slices import false_claims, recovery
from benchmarks.weak_tables import WITHOUT_A_SLICE, features, meets, with_labels
from reportgen.labels.cuts import binned_numbers
from reportgen.metrics.slices.conditions import Ranges, Sets
from reportgen.metrics.slices.tail import Trials
from reportgen.predictions import Feature
from tests.helpers import SAMPLES, findings, headline, model, refused, saved_text
from tests.pages import Page

OLD_AT_TWO_SITES = [{"column": "age", "above": 70}, {"column": "site", "values": ["s01", "s03"]}]


def table_with(conditions, rate=0.6, rows=6000, seed=0, usual=0.08):
    random = np.random.default_rng(seed)
    table = features(random, rows)
    return with_labels(random, table, np.where(meets(table, conditions), rate, usual))


def scan(table, **options):
    return reportgen.audit(table, scan=True, **options)


def slices(report):
    return report.to_dict()["models"][-1]["slices"]


def overlap(table, found, conditions):
    found, planted = meets(table, found["conditions"]), meets(table, conditions)
    return (found & planted).sum() / (found | planted).sum()


@pytest.mark.parametrize(
    "conditions",
    [
        OLD_AT_TWO_SITES,
        [{"column": "income", "values": [None]}],
        [{"column": "x3", "above": 0.4, "at_most": 0.5}],
        [{"column": "day", "above": "2024-05-31", "at_most": "2024-07-31"}],
        [{"column": "region", "values": ["r02", "r07", "r11"]}],
        [{"column": "visits", "values": ["1", "7"]}],
        [{"column": "age", "at_most": 40}, {"column": "x1", "above": 0}, {"column": "member", "values": ["m01"]}],
    ],
    ids=lambda conditions: "+".join(own["column"] for own in conditions),
)
def test_a_slice_of_each_kind_is_found_once(conditions):
    table = table_with(conditions)
    (found,) = slices(scan(table))
    assert [own["column"] for own in found["conditions"]] == [own["column"] for own in conditions]
    assert overlap(table, found, conditions) > 0.85


def recounted(table, found, weight=None):
    """A slice's figures, from the rows that its printed conditions select."""
    frame = table.with_columns(wrong=pl.col("y_true") != pl.col("y_pred"), w=pl.col(weight) if weight else 1.0)
    frame = frame.with_columns(chance=((pl.col("wrong") * pl.col("w")).sum() / pl.col("w").sum()).over("y_true"))
    asked = pl.lit(True) if found["label"] is None else pl.col("y_true").cast(pl.String) == found["label"]
    inside, rest = frame.filter(meets(table, found["conditions"])).filter(asked), frame.filter(asked)
    return {
        "n": len(inside),
        "errors": inside["wrong"].sum(),
        "rate": np.average(inside["wrong"], weights=inside["w"]),
        "expected": np.average(inside["chance"], weights=inside["w"]),
        "elsewhere": (rest.filter("wrong")["w"].sum() - inside.filter("wrong")["w"].sum())
        / (rest["w"].sum() - inside["w"].sum()),
        "share_of_errors": inside.filter("wrong")["w"].sum() / rest.filter("wrong")["w"].sum(),
    }


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([None, "w"]), st.sampled_from(["x1", "income", "age"]))
def test_the_figures_are_those_of_the_rows_that_the_conditions_select(seed, weight, column):
    random = np.random.default_rng(seed)
    table = features(random, 3000)
    truth, high = random.integers(0, 3, 3000), (table[column] > table[column].quantile(0.8)).fill_null(False).to_numpy()
    chance = 0.05 * (1 + truth) + 0.45 * high + 0.5 * (truth == 1) * (table["site"] == "s00").to_numpy()
    said = (truth + (random.random(3000) < chance)) % 3
    table = table.with_columns(y_true=truth, y_pred=said, w=random.uniform(0.2, 3, 3000))
    report = scan(table, weight=weight)
    (printed,) = [own for own in Page.of(report).tables if own.place.section == "slices"]
    assert slices(report)
    for found, record in zip(slices(report), printed.records, strict=True):
        wanted, rate = recounted(table, found, weight), found["error_rate"]
        assert {key: (found | {"rate": rate["value"]})[key] for key in wanted} == pytest.approx(wanted)
        assert found["expected"] < rate["low"] < rate["value"] <= rate["high"]
        assert [record[name].text for name in ("Rows", "Wrong")] == [f"{wanted[key]:,}" for key in ("n", "errors")]
        for name, key in {"Error rate": "rate", "Expected": "expected", "Share of errors": "share_of_errors"}.items():
            assert float(record[name].text.rstrip("%")) == pytest.approx(100 * wanted[key], abs=0.051)


@given(st.integers(30, 3000), st.floats(0.01, 0.8), st.floats(0.05, 0.9))
def test_the_tail_is_close_to_the_binomial_one(rows, chance, excess):
    wrong = math.ceil(rows * (chance + excess * (1 - chance)))
    trials = Trials.of(np.ones(1), np.array([chance]), np.array([float(rows)]), wrong, math.inf)
    exact = -float(binom.logsf(wrong - 1, rows, chance))
    if 3 < exact < 60:
        assert exact - 1.2 < trials.surprise() < exact + 0.5
    low, high = trials.limits(12)
    assert 11.5 < -binom.logsf(wrong - 1, rows, low) < 16
    assert wrong >= rows - 1 or 11.5 < -binom.logcdf(wrong, rows, high) < 16


def test_a_few_heavy_rows_are_no_strong_evidence():
    weight, repeat = np.array([1.0, 40.0]), np.array([1000.0, 3.0])
    trials = Trials.of(weight, np.full(2, 0.02), repeat, 20 + 120, math.inf)
    exact = sum(binom.pmf(heavy, 3, 0.02) * binom.sf(139 - 40 * heavy, 1000, 0.02) for heavy in range(4))
    assert trials.surprise() < -math.log(exact) + 1.5 < -binom.logsf(trials.wrong - 1, round(trials.total), 0.02)


@pytest.mark.parametrize("values", [2, 5, 40, 5000])
def test_the_shares_of_a_column_s_conditions_sum_to_at_most_one(values):
    codes = np.random.default_rng(0).integers(0, values, 20_000)
    ranges = Ranges([0], [binned_numbers("x", codes.astype(float), 5)])
    of_cuts = np.exp(-ranges.of_cuts[0])
    assert 0.85 < np.exp(-ranges.costs).sum() + 0.14 * (of_cuts.sum() ** 2 - of_cuts @ of_cuts) <= 1 + 1e-9
    size = min(values, 60)
    sets = Sets([0], [Feature.of("x", codes % size + 1, size + 1, values=list(map(str, range(size))))])
    assert sum(math.comb(size, k) * math.exp(-cost) for k, cost in enumerate(sets.costs[0], 1)) == pytest.approx(1)


@pytest.mark.parametrize("kind", WITHOUT_A_SLICE)
def test_few_slices_are_claimed_where_there_are_none(kind):
    assert false_claims(kind, seed=0, tables=6, rows=4000) <= 1


@pytest.mark.parametrize(("needs_a_set", "least"), [(False, 11), (True, 9)])
def test_most_planted_slices_are_recovered_and_their_limits_hold(needs_a_set, least):
    recovered, claimed, held = recovery(0, 12, needs_a_set)
    assert recovered >= least
    assert held >= claimed - 1


def test_more_misses_and_fewer_false_alarms_do_not_cancel():
    random = np.random.default_rng(0)
    table, truth = features(random, 6000), random.random(6000) < 0.5
    chance = np.where(table["site"] == "s02", np.where(truth, 0.02, 0.38), 0.2)
    report = scan(with_labels(random, table, chance, truth))
    (found,) = slices(report)
    assert (found["label"], found["conditions"]) == ("0", [{"column": "site", "values": ["s02"]}])
    assert f"misses {found['errors']} of {found['n']} cases of class 0" in findings(report)["weak-slice"].text


def test_a_grave_slice_inside_a_mild_one_is_found_and_comes_first():
    random = np.random.default_rng(0)
    table, inner = features(random, 20_000), [{"column": "x1", "above": 0}, {"column": "region", "values": ["r15"]}]
    chance = np.where(meets(table, inner), 0.6, np.where(table["x1"] > 0, 0.2, 0.05))
    first, second = slices(scan(with_labels(random, table, chance)))
    assert overlap(table, first, inner) > 0.8
    assert overlap(table, second, inner[:1]) > 0.9


def test_a_real_but_trifling_excess_is_not_reported():
    assert slices(scan(table_with([{"column": "x1", "above": 0}], 0.115, 300_000, usual=0.1))) == []


def test_a_large_table_is_tested_whole():
    table = table_with(OLD_AT_TWO_SITES, 0.2, 150_000)
    (found,) = slices(scan(table))
    assert (found["conditions"], found["n"]) == (OLD_AT_TWO_SITES, meets(table, OLD_AT_TWO_SITES).sum())


def test_repeated_rows_widen_the_limits_as_much_as_they_should():
    table = table_with(OLD_AT_TWO_SITES)
    (once,), report = slices(scan(table)), scan(pl.concat([table] * 4))
    (repeated,) = slices(report)
    assert repeated["n"] == 4 * once["n"]
    assert repeated["error_rate"] == pytest.approx(once["error_rate"], abs=0.005)
    assert "tend to go wrong together" in saved_text(report, "report.md")


def test_a_slice_among_few_categories_is_not_called_repetition():
    table = table_with([{"column": "site", "values": ["s02"]}]).select("site", "device", "y_true", "y_pred")
    assert scan(table).results.scan.repeats is None


def test_a_class_that_fails_in_one_slice_leads_the_verdict_although_accuracy_misleads():
    random = np.random.default_rng(0)
    table, truth = features(random, 6000), random.random(6000) < 0.1
    chance = np.where(truth, np.where(table["member"] == "m01", 0.85, 0.05), 0.02)
    report = scan(with_labels(random, table, chance, truth))
    assert "accuracy-misleads" in findings(report)
    assert headline(report).endswith("cases of class 1 where member is m01")


@pytest.mark.parametrize("is_blind", [False, True])
def test_misses_that_the_probabilities_foresee_are_no_blind_spot(is_blind):
    random = np.random.default_rng(0)
    table = features(random, 8000)
    is_hard = (table["site"] == "s01").to_numpy()
    risk = np.where(is_hard, 0.4, np.where(random.random(8000) < 0.4, 0.97, 0.02))
    stated = np.where(is_hard & is_blind, 0.02, risk)
    report = reportgen.audit(1 * (random.random(8000) < risk), 1 * (stated > 0.5), score=stated, scan=table)
    assert (slices(report)[0]["label"], slices(report)[0]["is_foreseen"]) == ("1", not is_blind)
    assert findings(report)["weak-slice"].severity == ("critical" if is_blind else "note")


def test_a_slice_may_begin_on_some_day_but_time_alone_is_no_slice():
    late = {"column": "day", "above": "2025-06-30"}
    table = table_with(planted := [late, {"column": "channel", "values": ["c01"]}], 0.4)
    assert overlap(table, slices(scan(table, time="day"))[0], planted) > 0.85
    report = scan(table_with([late], 0.3), time="day")
    assert (slices(report), "changed-over-time" in findings(report)) == ([], True)


def test_too_few_rows_or_clusters_give_no_all_clear():
    table = table_with(OLD_AT_TWO_SITES)
    for report in (scan(table.head(50)), scan(table, cluster="channel")):
        assert "too few independent cases to search" in report.verdict


def test_counts_are_as_many_rows():
    table = table_with([{"column": "site", "values": ["s02"]}], 0.3).select("site", "channel", "y_true", "y_pred")
    counted = table.group_by(table.columns, maintain_order=True).len("count")
    (own,), (other,) = slices(scan(table)), slices(scan(counted, count="count"))
    assert own.pop("error_rate") == pytest.approx(other.pop("error_rate"))
    assert own == other


def test_one_site_that_holds_every_error_is_a_slice():
    table = table_with([{"column": "site", "values": ["s02"]}], 1, usual=0).select("site", "member", "y_true", "y_pred")
    (found,) = slices(scan(table))
    assert (found["conditions"], found["error_rate"]["value"]) == ([{"column": "site", "values": ["s02"]}], 1)


def test_a_slice_among_clusters_is_found():
    random = np.random.default_rng(0)
    case = random.integers(0, 1500, 9000)
    table = features(random, 1500)[case]
    chance = np.where(meets(table, OLD_AT_TWO_SITES), 0.6, random.beta(0.5, 4.5, 1500)[case])
    table = with_labels(random, table, chance).with_columns(unit=case)
    assert overlap(table, slices(scan(table, cluster="unit"))[0], OLD_AT_TWO_SITES) > 0.8


@pytest.mark.parametrize(("kind", "has_it"), [("misses", True), ("false_alarms", False)])
def test_one_label_of_a_set_can_be_weak(kind, has_it):
    random = np.random.default_rng(0)
    table, has = features(random, 5000), random.random((5000, 8)) < 0.3
    chance = np.full(has.shape, 0.15)
    chance[(table["site"] == "s01").to_numpy() & (has[:, 3] == has_it), 3] = 0.55
    said = has ^ (random.random(has.shape) < chance)
    found = slices(reportgen.audit(has, said, scan=table))[0]
    inside = (table["site"] == "s01").to_numpy() & (has[:, 3] == has_it)
    assert (found["kind"], found["label"], found["n"]) == (kind, "3", inside.sum())
    assert found["errors"] == (said[inside, 3] != has_it).sum()


def test_a_better_model_can_have_got_worse_somewhere():
    table = table_with(OLD_AT_TWO_SITES, 0.45, usual=0.05)
    old = with_labels(np.random.default_rng(1), table, 0.12, table["y_true"].to_numpy() == 1)["y_pred"]
    report = scan(table.with_columns(old=old), pred=["old", "y_pred"])
    (comparison,) = report.to_dict()["comparisons"]
    (found,) = comparison["slices"]
    assert comparison["verdict"] == "better"
    assert overlap(table, found, OLD_AT_TWO_SITES) > 0.8
    assert found["expected"] == pytest.approx((old != table["y_true"]).filter(meets(table, found["conditions"])).mean())
    assert "— but y_pred is worse than old where age is over" in headline(report)


def test_a_slice_that_is_as_hard_for_both_models_did_not_get_worse():
    table = table_with(OLD_AT_TWO_SITES, 0.45)
    chance = np.where(meets(table, OLD_AT_TWO_SITES), 0.45, 0.2)
    old = with_labels(np.random.default_rng(1), table, chance, table["y_true"].to_numpy() == 1)["y_pred"]
    results = scan(table.with_columns(old=old), pred=["old", "y_pred"]).to_dict()
    assert results["models"][1]["slices"]
    assert results["comparisons"][0]["slices"] == []


@pytest.mark.parametrize(("rate", "severity"), [(0.35, "warning"), (0.7, "critical")])
def test_a_slice_reaches_the_verdict_and_a_grave_one_the_headline(rate, severity):
    report, where = scan(table_with(OLD_AT_TWO_SITES, rate, usual=0.02)), "age is over 70 and site is s01 or s03"
    assert findings(report)["weak-slice"].severity == severity
    assert (where in headline(report), where in report.verdict) == (
        severity == "critical",
        severity == "warning",
    )


def test_no_slice_is_said_and_promises_nothing():
    report = scan(table_with(OLD_AT_TWO_SITES, 0.08))
    assert "A search of 12 other columns found no clearly weak slice." in report.verdict
    assert "could have gone unseen" in saved_text(report, "report.md")


def test_a_plain_audit_says_in_one_line_that_it_could_scan():
    page = saved_text(reportgen.audit(table_with(OLD_AT_TWO_SITES)), "report.md")
    assert (page.count("scan"), "s01" in page) == (1, False)
    assert "--scan" not in saved_text(reportgen.audit(SAMPLES / "three_classes.csv"), "plain.md")


def test_a_scan_changes_no_other_figure():
    table = table_with(OLD_AT_TWO_SITES).with_columns(y_true=pl.when(pl.col("x1") < 2).then("y_true"))
    with_scan, plain = model(scan(table, by="member")), model(reportgen.audit(table, by="member"))
    assert (with_scan.metrics, with_scan.groups) == (plain.metrics, plain.groups)
    assert with_scan.slices[0].n == meets(table.drop_nulls("y_true"), OLD_AT_TWO_SITES).sum()


def test_skip_leaves_columns_out():
    table = table_with(OLD_AT_TWO_SITES)
    columns = scan(table, skip=["Age", "x*"]).results.scan.columns
    assert set(table.columns) - set(columns) == {"age", "x1", "x2", "x3", "y_true", "y_pred"}
    refused("--skip names the column 'agee'", scan, table, skip="agee")
    refused("add --scan", reportgen.audit, table, skip="age")
    refused("no column to search", scan, table.select("y_true", "y_pred"))


def test_features_beside_sequences_play_no_other_part():
    table = table_with(OLD_AT_TWO_SITES)
    given = table.drop("y_true", "y_pred").rename({"visits": "count", "x3": "score"})
    for frame in (given, given.to_pandas(), given.to_dict(as_series=False)):
        report = reportgen.audit(table["y_true"], table["y_pred"], scan=frame)
        assert (report.results.n, model(report).scores) == (6000, None)
        assert slices(report)[0]["conditions"] == OLD_AT_TWO_SITES
    matrix = reportgen.audit(table["y_true"], table["y_pred"], scan=table.select("x1", "age").to_numpy())
    assert slices(matrix)[0]["conditions"] == [{"column": "x[1]", "above": 70}]
    refused("differ in length", reportgen.audit, table["y_true"], table["y_pred"], scan=given.head(10))


def test_slices_are_in_every_format_and_are_verified(tmp_path):
    table_with(OLD_AT_TWO_SITES, 0.4).write_csv(data := tmp_path / "data.csv")
    report = scan(data)
    for name in ("r.html", "r.md", "r.ipynb", "r.eml"):
        assert "s03" in saved_text(report, name)
    (saved,) = report.save(tmp_path / "results.json")
    assert reportgen.load(saved).verify(data) == []
    saved.write_text(saved.read_text().replace('"above": 70', '"above": 80'))
    assert "slices[0].conditions[0].above: saved 80" in reportgen.load(saved).verify(data)[0]

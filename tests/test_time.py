"""The figures by period, and changes over time."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

import reportgen
from benchmarks.changes import CASES, outcomes
from tests.helpers import findings, headline, leaked_values, model, read_html, refused, saved_text, write

JULY = 182 / 366


def log(errors=lambda when, ill: 0.1, share=lambda when: 0.3, rows=12_000, seed=0):
    """A year of predictions in no order. `when` runs from 0 to 1."""
    random = np.random.default_rng(seed)
    when = random.random(rows)
    ill = random.random(rows) < share(when)
    flagged = ill ^ (random.random(rows) < errors(when, ill))
    stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta((when * 366 * 86_400).astype(int), unit="s")
    return pd.DataFrame(
        {"y_true": np.where(ill, "ill", "well"), "y_pred": np.where(flagged, "ill", "well"), "at": stamps}
    )


def worsening(when, ill):
    return np.where(when < JULY, 0.1, 0.25)


def changes(report):
    return [(change.what, change.shape) for change in model(report).changes]


@pytest.mark.parametrize(
    ("period", "code"), [("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")]
)
def test_periods_agree_with_pandas_and_scikit_learn(period, code):
    frame, random = log(rows=3000 if period != "day" else 12_000), np.random.default_rng(1)
    frame = frame[frame["at"] < "2024-01-20"] if period == "day" else frame
    frame = frame.assign(
        w=random.lognormal(size=len(frame)), s=(frame.y_pred == "ill") / 2 + random.random(len(frame)) / 2
    )
    report = reportgen.audit(frame, time="at", period=period, weight="w", score="s", positive="ill")
    for own, (span, rows) in zip(model(report).periods, frame.groupby(frame["at"].dt.to_period(code)), strict=True):
        assert (own.start, own.end, own.n) == (str(span.start_time.date()), str(span.end_time.date()), len(rows))
        if own.n >= 20:
            expected = [
                accuracy_score(rows.y_true, rows.y_pred, sample_weight=rows.w),
                f1_score(rows.y_true, rows.y_pred, pos_label="ill", sample_weight=rows.w),
                roc_auc_score(rows.y_true == "ill", rows.s, sample_weight=rows.w),
            ]
            assert [own.metrics[name].value for name in ("accuracy", "f1", "roc_auc")] == pytest.approx(expected)


@pytest.mark.parametrize(
    "written",
    [
        lambda at: at.dt.strftime("%d/%m/%Y %H:%M"),
        lambda at: at.dt.strftime("%b %d, %Y %I:%M %p"),
        lambda at: at.dt.strftime("%d.%m.%y"),
        lambda at: at.dt.strftime("%Y-%m-%dT%H:%M:%S+02:00"),
        lambda at: at.dt.strftime("%Y%m%d"),
        lambda at: at.dt.strftime("%Y%m%d%H"),
        lambda at: at.dt.strftime("%d%m%Y"),
        lambda at: at.dt.strftime("%Y%m%d_%H%M%S"),
        lambda at: at.dt.strftime("%Y%m%dT%H%M%SZ"),
        lambda at: at.dt.strftime("%d%b%Y:%H:%M:%S").str.upper(),
        lambda at: (at - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"),
        lambda at: at.dt.strftime("%Y%m%d%H%M%S"),
        lambda at: (at - pd.Timestamp(0)) // pd.Timedelta("1s"),
        lambda at: (at - pd.Timestamp(0)) // pd.Timedelta("1ms"),
    ],
)
def test_any_way_of_writing_the_dates_gives_one_result(written):
    frame = log(worsening, rows=3000).sort_values("at")
    frame.assign(date=written(frame["at"])).to_csv("log.csv", index=False)
    assert model(reportgen.audit("log.csv", time="date")) == model(reportgen.audit(frame, time="at"))


def test_arrays_workbooks_counts_and_joined_files_give_one_result():
    frame = log(worsening, rows=1500)
    expected = model(reportgen.audit(frame, time="at"))
    frame.to_excel("log.xlsx", index=False)
    frame[["y_true", "at"]].to_csv("truth.csv", index_label="id")
    frame[["y_pred"]][::-1].to_csv("said.csv", index_label="id")
    counts = frame.assign(at=frame["at"].dt.date).value_counts().reset_index()
    reports = [
        reportgen.audit("log.xlsx", time="at"),
        reportgen.audit("said.csv", truth_file="truth.csv", id="id", time="at"),
        reportgen.audit(counts, time="at"),
        *(reportgen.audit(frame.y_true, frame.y_pred, time=at) for at in (frame["at"], pl.from_pandas(frame["at"]))),
        *(reportgen.audit(frame.y_true, frame.y_pred, time=frame["at"].to_numpy(unit)) for unit in ("M8[ns]", "M8[D]")),
    ]
    for report in reports:
        assert (model(report).periods, model(report).changes) == (expected.periods, expected.changes)


def test_a_step_is_dated_within_its_period_and_leads_the_verdict():
    frame = log(worsening)
    report = reportgen.audit(frame, time="at", period="year")
    [change] = model(report).changes
    assert change.shape == "step" and "2024-06-15" < change.earliest <= "2024-07-01" <= change.latest < "2024-07-15"
    late = frame[frame["at"] >= change.at]
    assert f"overall, but only {100 * accuracy_score(late.y_true, late.y_pred):.1f}% from" in headline(report)
    assert findings(report)["changed-over-time"].severity == "warning"
    assert model(report).metrics == model(reportgen.audit(frame)).metrics


def test_an_improvement_is_a_note():
    report = reportgen.audit(log(lambda when, ill: worsening(1 - when, ill)), time="at")
    found = findings(report)["changed-over-time"]
    assert found.severity == "note" and "got better" in found.text and "but has risen to" in headline(report)


def test_a_change_of_mix_is_not_held_against_the_model():
    report = reportgen.audit(
        log(lambda when, ill: 0.05 + 0.35 * ill, lambda when: 0.1 + 0.3 * (when > JULY)), time="at"
    )
    assert changes(report) == [("class_mix", "step")] and "changed-over-time" not in findings(report)
    assert model(report).changes[0].by_mix == pytest.approx(-0.35 * 0.3, abs=0.015)
    assert "That alone lowered accuracy by" in findings(report)["class-mix-changed"].text
    assert "because the mix of classes changed" in report.verdict


def test_a_rare_class_that_fails_is_named():
    report = reportgen.audit(log(lambda when, ill: 0.1 + 0.6 * ill * (when > 0.7), lambda when: 0.02), time="at")
    assert headline(report).startswith("Recall for ill is") and model(report).changes[0].labels == ["ill"]


def test_a_bad_day_has_two_ends():
    report = reportgen.audit(log(lambda when, ill: 0.1 + 0.7 * (when * 366 // 1 == 182), rows=30_000), time="at")
    assert [change.at for change in model(report).changes] == ["2024-07-01", "2024-07-02"]
    assert headline(report).endswith("on 1 Jul 2024")


def test_two_steps_stay_two_and_a_drift_is_one():
    stairs = log(lambda when, ill: 0.05 + 0.15 * (3 * when // 1), rows=30_000)
    assert changes(reportgen.audit(stairs, time="at")) == [("errors", "step")] * 2
    report = reportgen.audit(log(lambda when, ill: 0.05 + 0.4 * when, rows=30_000), time="at")
    assert changes(report) == [("errors", "gradual")] and "gradually" in findings(report)["changed-over-time"].text


def test_plain_numbers_give_an_order():
    frame = log(worsening).sort_values("at").assign(n=range(12_000))
    report = reportgen.audit(frame, time="n")
    assert [(own.start, own.end, own.n) for own in model(report).periods[:2]] == [(0, 499, 500), (500, 999, 500)]
    assert model(report).changes[0].at == pytest.approx(12_000 * JULY, abs=200)
    refused("--period applies only to dates", reportgen.audit, frame, time="n", period="week")
    years = reportgen.audit(frame.assign(n=2020 + (frame["at"] >= "2024-07-01")), time="n", period="year")
    assert [change.at for change in model(years).changes] == [2021]


def test_label_sets_and_several_models():
    frame = log(worsening, rows=3000)
    sets = [[[label, "any"] for label in frame[column]] for column in ("y_true", "y_pred")]
    assert changes(reportgen.audit(*sets, multilabel=True, time=frame["at"]))[0][0] == "errors"
    report = reportgen.audit(frame.y_true, {"old": frame.y_true, "new": frame.y_pred}, time=frame["at"])
    assert [len(own.changes) for own in report.results.models] == [0, 1]
    assert "pooled figures for new are better than the latest" in report.verdict


def test_rows_with_no_date_stay_and_tiny_periods_are_not_described():
    frame = log(rows=500).astype({"at": str})
    frame.loc[:49, "at"], frame.loc[50, "at"] = "", "2025-06-01"
    report = reportgen.audit(frame, time="at", period="month")
    last = model(report).periods[-1]
    assert report.results.n == 500 and findings(report)["rows-without-time"].text.startswith("50 rows have")
    assert (last.start, last.n, last.metrics, last.classes) == ("2025-06-01", 1, {}, {})


def test_one_day_shows_no_change():
    page = saved_text(reportgen.audit(log(rows=100).assign(at="2024-03-04"), time="at"), "report.md")
    assert "no change over time can show" in page


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["03/04/2024", "04/04/2024"], "ambiguous"), (["2024-01-01", "soon"], "has 'soon'"), (["", ""], "is empty")],
)
def test_a_column_that_gives_no_order_stops(cells, message):
    refused(message, reportgen.audit, write("log.csv", "y_true,y_pred,at\na,a,{}\nb,a,{}\n".format(*cells)), time="at")


def test_options_that_cannot_apply_stop():
    refused("--period applies only to dates", reportgen.audit, [0, 1], [0, 1], period="day")
    days = np.datetime64("2000-01-01") + np.arange(3000)
    refused("makes 3,000 periods", reportgen.audit, [0, 1] * 1500, [0, 1] * 1500, time=days, period="day")


def test_every_format_shows_it_and_verify_covers_it():
    frame = log(worsening, lambda when: 0.1 + 0.3 * (when > 0.3), rows=4000).assign(fold=[*"abcd"] * 1000)
    frame.rename(columns={"at": "<b>at"}).to_csv("log.csv", index=False)
    report = reportgen.audit("log.csv", time="<b>at", fold="fold", period="quarter")
    for name in ("report.html", "report.md", "report.ipynb"):
        assert all(part in saved_text(report, name) for part in ("Over time", "Q3 2024", "No fold stands out"))
    page = saved_text(report, "report.html")
    assert not leaked_values(page) and "<b>at" not in page
    late = frame[frame["at"] >= "2024-10-01"]
    row = " ".join(read_html(page)[0].partition("Q4 2024")[2].split()[:3])
    assert row.startswith(
        f"{len(late):,} {(late.y_true == 'ill').mean():.1%} {accuracy_score(late.y_true, late.y_pred):.1%}"
    )
    saved = saved_text(report, "results.json")
    assert not reportgen.load("results.json").verify("log.csv")
    write("results.json", saved.replace(f'"at": "{model(report).changes[0].at}"', '"at": "2024-01-02"'))
    assert "changes[0].at" in " ".join(reportgen.load("results.json").verify("log.csv"))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.expected != "errors"])
def test_false_changes_are_rare(name):
    assert outcomes(CASES[name]._replace(rows=min(CASES[name].rows, 4000)), range(10))["false"] <= 1


def test_a_step_from_10_to_15_percent_is_found():
    counts = outcomes(CASES["Step from 10% to 15% errors"], range(20))
    assert counts["found"] >= 18 and counts["dated"] >= 17


def test_football_forecasts_got_worse(real):
    games = real / "nfl-elo/nfl_games.csv"
    report = reportgen.audit(games, true="result1", score="elo_prob1", ignore="0.5", time="date")
    assert "got worse" in findings(report)["changed-over-time"].text


def test_months_are_shown_as_months_and_stand_ins_are_no_dates():
    frame = log(rows=3000)
    months = [*frame["at"].dt.strftime("%Y-%m")[:-2], "9999-12-31", "0001-01-01"]
    report = reportgen.audit(frame.drop(columns="at"), time=months)
    assert report.results.period == "month" and [own.start[:4] for own in model(report).periods] == ["2024"] * 12


def test_a_step_within_a_day_is_no_drift():
    report = reportgen.audit(log(lambda when, ill: 0.05 + (when > 0.9)), time="at")
    assert changes(report) == [("errors", "step")]


def test_old_dates_in_an_array_are_dates():
    days = np.array(["1950-01-01", "1950-02-01"] * 10, "M8[ns]")
    assert model(reportgen.audit([0, 1] * 10, [0, 1] * 10, time=days)).periods[0].start == "1950-01-01"


def test_weekly_periods_of_pandas_are_their_first_days():
    frame = log(rows=1000)
    weeks = frame["at"].dt.to_period("W")
    assert model(reportgen.audit(frame, time=weeks)) == model(reportgen.audit(frame, time=weeks.dt.start_time))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.expected == "dips"])
def test_bad_times_do_not_hide_each_other(name):
    assert outcomes(CASES[name], range(5))["found"] == 5


def test_bad_weekends_lead_the_verdict_with_their_figures():
    frame = log(lambda when, ill: 0.08 + 0.3 * (when * 366 // 1 % 7 > 4))
    report, is_weekend = reportgen.audit(frame, time="at"), frame["at"].dt.day_of_week > 4
    rest, low = (f"{share:.1%}" for share in (frame.y_true == frame.y_pred).groupby(is_weekend).mean())
    assert headline(report).endswith(f"but was {low} on Saturdays and Sundays")
    assert f"against {rest} at other times" in findings(report)["uneven-over-time"].text
    assert "No change over time" not in saved_text(report, "report.md")


def test_months_that_all_differ_get_no_all_clear():
    rates = np.array([0.05, 0.4, 0.15, 0.5, 0.1, 0.3, 0.02, 0.45, 0.2, 0.35, 0.08, 0.25])
    frame = log(lambda when, ill: rates[(12 * when).astype(int)])
    report = reportgen.audit(frame, time=frame["at"].dt.strftime("%Y-%m"))
    assert "is uneven over time" in findings(report)["uneven-over-time"].text and "but was" in headline(report)


@pytest.mark.parametrize("order", [["old", "new"], ["new", "old"]])
def test_a_comparison_says_that_the_winner_has_fallen_behind(order):
    frame = log().rename(columns={"y_pred": "old"})
    frame["new"] = log(lambda when, ill: np.where(when > 0.85, 0.25, 0.02)).y_pred
    report = reportgen.audit(frame, pred=order, time="at")
    [change] = next(own for own in report.results.models if own.name == "new").changes
    late = frame[frame["at"] >= change.at]
    new, old = (f"{(late[name] == late.y_true).mean():.1%}" for name in ("new", "old"))
    assert headline(report).endswith(f"on, new has {new} accuracy and old {old}")
    assert order[-1] == "old" or findings(report)["changed-over-time"].text.startswith("new got worse")


def test_a_stretch_of_quarters_ends_with_its_last_day():
    quarter = np.repeat([f"{year}-Q{part}" for year in (2023, 2024) for part in range(1, 5)], 400)
    wrong = np.random.default_rng(0).random(3200) < np.where(quarter == "2024-Q4", 0.4, 0.05)
    truth = np.arange(3200) % 2
    (change,) = reportgen.audit(truth, truth ^ wrong, time=quarter).results.audited.changes
    assert (change.after.start, change.after.end) == ("2024-10-01", "2024-12-31")


def test_a_latest_fall_leads_though_an_earlier_gain_hides_it():
    report = reportgen.audit(log(lambda when, ill: np.select([when < 0.33, when < 0.8], [0.3, 0.05], 0.15)), time="at")
    assert "the latest change is a fall: accuracy fell from 9" in headline(report)


def test_a_figure_that_hardly_moved_is_not_said_to_fall():
    frame = log(lambda when, ill: np.where(when < JULY, 0.12, np.where(ill, 0.38, 0.01)), rows=60_000)
    assert "accuracy stayed at about" in findings(reportgen.audit(frame, time="at"))["changed-over-time"].text

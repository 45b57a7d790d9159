"""What a reviewer is told about groups."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.groups import group_headline, group_sentences
from reportgen.text import plain
from reportgen.wording.findings import sentences_for
from tests.helpers import SAMPLES, findings, model, notes, refused
from tests.pages import Page, number

SOUND = (180, 20, 40, 760)
OUTCOMES = [("disease", "disease"), ("disease", "healthy"), ("healthy", "disease"), ("healthy", "healthy")]


def sites(counts, **options):
    """Each site's TP, FN, FP and TN."""
    rows = [(*pair, site, n) for site, own in counts.items() for pair, n in zip(OUTCOMES, own, strict=True) if n]
    frame = pd.DataFrame(rows, columns=["y_true", "y_pred", "site", "n"])
    return reportgen.audit(frame, count="n", **{"by": "site", "positive": "disease", **options})


def words(report, part):
    d = Diagnosis(report.results)
    sentences = filter(None, [group_headline(d)]) if part == "headline" else group_sentences(d)
    return " ".join(plain(sentences_for(d).of("verdict")(said)) for said in sentences)


def gaps_found(report):
    return [finding for finding in report.results.findings if finding.id == "group-gap"]


def ratios(report):
    return {group.by["site"]: group.metrics["impact_ratio"] for group in model(report).groups}


def test_a_small_site_that_misses_every_case_fails():
    report = sites({"A": SOUND, "B": (0, 25, 0, 3)}, require="recall@*>=0.8")
    assert words(report, "headline") == "Accuracy is 91.7%, but the model misses all 25 disease cases where site = B"
    assert [finding.severity for finding in gaps_found(report)] == ["critical"]
    assert [rule.by for rule in report.results.unmet] == [{"site": "B"}]
    assert "too small to judge" not in Path(report.save("r.md")[0]).read_text(encoding="utf-8")


def test_a_small_site_fails_only_the_rules_in_which_its_evidence_is_decisive():
    report = sites({"A": SOUND, "B": (0, 25, 1, 2)}, require=["false_positive_rate@*<=0.1", "recall@site>=0.8"])
    assert [(rule.met, rule.certain) for rule in report.results.requirements] == [(True, False), (False, False)]


def test_one_unlucky_small_site_among_many_fails_nothing():
    counts = {"A": SOUND, "unlucky": (4, 6, 0, 10)}
    assert sites(counts, require="recall@*>=0.8").results.unmet
    crowd = sites(counts | {f"s{letter}": (9, 1, 0, 10) for letter in "abcdefghijklmnopqrst"}, require="recall@*>=0.8")
    assert not crowd.results.unmet and not gaps_found(crowd)


def test_nine_missed_cases_outrank_a_lower_false_positive_rate():
    (finding,) = gaps_found(sites({"A": SOUND, "B": (0, 9, 0, 191)}))
    assert finding.severity == "critical"
    assert finding.text.startswith("Where site = B, the model misses all 9 disease cases")


def test_every_failing_site_is_named_or_counted():
    (finding,) = gaps_found(sites({"A": SOUND} | dict.fromkeys("BCDEFG", (0, 12, 0, 100))))
    assert len(set(re.findall("site = [B-G]", finding.text))) == 3 and "and 3 more" in finding.text


def test_a_pool_of_tiny_groups_can_fail_and_stays_unnamed():
    report = sites({"A": SOUND} | dict.fromkeys(["Oslo", "Lima", "Kiev"], (0, 4, 0, 0)), require="recall@*>=0.8")
    assert report.results.unmet and "all 12 disease cases where site = (small groups)" in words(report, "headline")
    assert "Oslo" not in Path(report.save("r.json")[0]).read_text(encoding="utf-8")


@pytest.mark.parametrize("positive", ["disease", None])
@pytest.mark.parametrize(
    ("young", "old", "shares"),
    [
        ((140, 60, 190, 3610), (1400, 600, 100, 1900), "50.0% and 5.0%"),
        ((100, 0, 0, 900), (400, 0, 0, 600), None),
    ],
)
def test_base_rates_alone_raise_at_most_a_note(young, old, shares, positive):
    report = sites({"young": young, "old": old}, positive=positive)
    note = findings(report)["base-rates-differ"]
    assert not gaps_found(report) and note.severity == "note" and "Base rates explain that" in note.text
    assert (shares or "") in note.text and "fare alike" in words(report, "sentences")


def test_every_column_with_a_gap_is_named_and_four_are_not_crossed():
    random, size = np.random.default_rng(0), 6000
    by = {name: random.choice(["p", "q"], size) for name in ("sex", "age", "site", "race")}
    truth = random.integers(2, size=size)
    recall = 0.98 - sum(loss * (by[name] == "q") for name, loss in zip(by, (0.12, 0.12, 0.12, 0.4), strict=True))
    report = reportgen.audit(truth, truth * (random.random(size) < recall), by=by)
    named = [re.match(r"Where (\w+) = q", finding.text)[1] for finding in gaps_found(report)]
    assert named[0] == "race" and sorted(named) == sorted(by)
    assert all(name in words(report, "sentences") for name in by)
    assert [len(group.by) for group in model(report).groups] == [1] * 8


def test_the_missing_group_is_never_the_standard():
    counts = {"men": (180, 20, 20, 780), "women": (160, 40, 20, 780), None: (10, 0, 2, 28)}
    report = sites(counts)
    assert [ratios(report)[site].value for site in ("men", "women")] == pytest.approx([1, 0.9])
    assert all(gap.highest["site"] != "(missing)" for gap in model(report).gaps if gap.metric != "false_positive_rate")
    assert "site = (missing)" in words(sites(counts | {None: (0, 20, 0, 20)}), "headline")


def test_every_rate_has_a_gap_from_the_reference_group():
    report = sites({"A": SOUND, "B": (150, 50, 50, 750), "C": (100, 100, 20, 780)}, reference_group="Site=b")
    assert [own.value for own in ratios(report).values()] == pytest.approx([1.1, 1, 0.6])
    for gap in (gap for gap in model(report).gaps if gap.id != "equalised_odds"):
        assert any({"site": "B"} in (own.highest, own.lowest) for own in (gap, *gap.further))
    oracle = confint_proportions_2indep(220, 1000, 200, 1000, compare="ratio", method="score")
    assert (ratios(report)["A"].low, ratios(report)["A"].high) == pytest.approx(oracle, abs=0.005)
    assert "impact ratio = (selection rate) / (reference rate) = (0.12) / (0.2) = 0.600" in Page.of(report).formulas
    assert reportgen.load(report.save("r.json")[0]).results == report.results
    assert sites(
        {"A": SOUND, "B": (100, 100, 20, 780)}, reference_group="site=B", require="impact_ratio@*<=1.25"
    ).results.unmet


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("site", "must name a --by column and one of its values"),
        ("sex=f", "'sex' is not a --by column"),
        ("site=Z", "has no group 'Z'.*'A', 'B'\\.$"),
        ("site=tiny", "large enough to be named"),
        ("site=(missing)", "cannot be the reference"),
        (["site=A", "site=B"], "given twice"),
    ],
)
def test_a_wrong_reference_group_is_refused(spec, message):
    counts = {"A": SOUND, "B": SOUND, None: SOUND, "tiny": (1, 0, 0, 0)}
    refused(message, sites, counts, reference_group=spec)
    refused("add --by", sites, counts, reference_group=spec, by=None)


def test_the_gap_between_the_large_groups_is_shown_beside_a_small_group_s():
    counts = dict.fromkeys("ABCD", SOUND) | {"E": (150, 50, 40, 760), "F": (8, 8, 1, 15)}
    report = sites(counts)
    (gap,) = [gap for gap in model(report).gaps if gap.id == "equal_opportunity"]
    assert [(own.lowest["site"], own.pair) for own in (gap, *gap.further)] == [("F", "widest"), ("E", "large")]
    assert "site = E" in gaps_found(report)[0].text
    (table,) = [table for table in Page.of(report).tables if "Measure" in table.header]
    sizes = {record["Measure"].text: record["Gap"].text for record in table.records}
    assert sizes["Equal opportunity, between the large groups"] == "15.0 points"


def test_the_weakest_group_is_named_though_its_gap_is_unproven():
    report = reportgen.audit(SAMPLES / "diabetes.csv", config=SAMPLES / "diabetes.toml")
    assert re.search(
        r"sex = 1, age = under 40.* misses 14 of 19 fast.*9\.1–51\.2%.*gap from sex.*could be chance", report.verdict
    )


def test_one_gap_has_one_answer():
    """The wider gap, in recall, is unproven, and the narrower one is clear."""
    report = sites({"A": (9, 3, 20, 1980), "B": (6, 6, 200, 1800)})
    answers = {gap.id: gap.significant for gap in model(report).gaps}
    assert [answers[name] for name in ("equal_opportunity", "equalised_odds", "predictive_equality")] == [0, 0, 1]


def test_nothing_is_concluded_from_inverted_predictions():
    report = sites({"A": (20, 180, 760, 40), "B": (90, 110, 600, 200), "C": (1, 9, 9, 1)})
    assert not [name for name in findings(report) if "group" in name or "base-rates" in name]
    assert words(report, "headline") == words(report, "sentences") == ""
    assert not [table for table in Page.of(report).tables if "Beyond chance" in table.header]


def test_a_slight_gap_in_very_many_rows_is_a_note():
    (finding,) = gaps_found(sites({"A": (90_000, 10_000, 5000, 95_000), "B": (89_000, 11_000, 5000, 95_000)}))
    assert finding.severity == "note"


def test_a_group_is_not_said_to_fail_at_a_threshold_that_reportgen_chose_badly():
    random, group = np.random.default_rng(0), np.repeat(["A", "B"], 10_000)
    truth = (random.random(20_000) < 0.04).astype(int)
    score = 1 / (1 + np.exp(-(2 * truth + 0.5 * random.normal(size=20_000) - np.where(group == "A", 2.1, 3.2))))
    ours, theirs = (reportgen.audit(truth, score=score, by={"g": group}, threshold=cut) for cut in (None, 0.5))
    assert [gaps_found(report)[0].severity for report in (ours, theirs)] == ["warning", "critical"]


def test_a_group_that_is_flagged_more_in_both_classes_does_not_fail_badly():
    (finding,) = gaps_found(sites({"A": (770, 230, 520, 480), "B": (880, 120, 770, 230)}))
    assert finding.severity == "warning" and "recall for disease is 11.0 points higher where site = B" in finding.text


def many_classes(seed, classes):
    """The first half of the classes are hard, and are commoner in some groups."""
    random, size = np.random.default_rng(seed), 3000
    group, half = random.integers(3, size=size), classes // 2
    truth = random.integers(half, size=size) + half * (random.random(size) > 0.2 + 0.3 * group)
    said = np.where(random.random(size) < np.where(truth < half, 0.6, 0.95), truth, (truth + 1) % classes)
    return truth, said, group, random.random(size)


@pytest.mark.parametrize(("classes", "positive"), [(4, None), (4, 1), (30, None), (400, None)])
def test_among_many_classes_a_failure_is_found_and_a_mix_is_not(classes, positive):
    truth, said, group, luck = many_classes(1, classes)
    sound = reportgen.audit(truth, said, by={"g": group}, positive=positive)
    assert not gaps_found(sound) and "base-rates-differ" in findings(sound)
    broken = np.where((group == 0) & (luck < 0.15), (truth + 2) % classes, said)
    (finding,) = gaps_found(reportgen.audit(truth, broken, by={"g": group}, positive=positive))
    assert finding.text.startswith("Where g = 0")


def test_one_of_many_classes_that_one_group_loses_is_found():
    truth, said, group, _ = many_classes(2, 30)
    lost = (group == 0) & (truth == 20)
    report = reportgen.audit(truth, np.where(lost, 3, said), by={"g": group})
    assert f"misses all {lost.sum()} cases of class 20 where g = 0" in words(report, "headline")


@pytest.mark.parametrize("count", [4, 14])
def test_among_label_sets_a_failure_is_found_and_a_mix_is_not(count):
    random, size = np.random.default_rng(3), 3000
    group, is_hard = random.integers(3, size=(size, 1)), np.arange(count) < count // 2
    truth = random.random((size, count)) < np.where(is_hard, 0.1 + 0.2 * group, 0.2)
    said = truth ^ (random.random(truth.shape) < np.where(is_hard, 0.2, 0.02))

    def found(answers):
        return gaps_found(reportgen.audit(truth.astype(int), answers.astype(int), by={"g": group[:, 0]}))

    luck = (group == 1) & (random.random(truth.shape) < 0.2)
    assert not found(said)
    assert found(said & ~luck)[0].text.startswith("Where g = 1, the model misses")
    assert found(said | luck)[0].text.startswith("Where g = 1, the model wrongly adds")


def test_fractions_are_binned_by_quartiles_wherever_they_stand_in_the_file():
    values = np.concatenate([np.zeros(1100), np.sort(np.random.default_rng(0).lognormal(size=6900))])
    frame = pd.DataFrame({"y_true": np.arange(8000) % 2, "y_pred": 1, "dose": values})
    frame.to_csv("sorted.csv", index=False)
    report, shuffled = reportgen.audit("sorted.csv", by="dose"), reportgen.audit(frame.sample(frac=1), by="dose")
    assert model(report).groups == model(shuffled).groups and "quartiles" in notes(report)
    assert [group.n for group in model(report).groups] == pytest.approx([2000] * 4, abs=160)
    first = model(report).groups[0]
    assert first.n == np.sum(values < float(first.by["dose"].removeprefix("under ")))


@pytest.mark.parametrize("values", [[0.5, 1, 2.5], list(range(20))])
def test_few_fractions_and_whole_numbers_are_not_binned(values):
    report = reportgen.audit([0, 1] * 600, [0, 1] * 600, by={"g": np.resize(values, 1200).astype(float)})
    assert len(model(report).groups) == len(values)


_CLAIM = re.compile(
    r"Where site = (\w), the model (misses|wrongly flags) (?:all (\d+)|(\d+) of (\d+)) .*? is ([\d.]+%), "
    r"against ([\d.]+%) \((\d+ of \d+)\) where site = (\w), a gap of ([\d.]+ points)"
)


@pytest.mark.parametrize("seed", range(40))
def test_sentences_agree_with_the_counts(seed):
    random, counts = np.random.default_rng(seed), {}
    for site in "ABCDE"[: random.integers(2, 6)]:
        ill, well = random.choice([6, 25, 90, 400], 2)
        found, flagged = random.binomial([ill, well], [random.choice([0, 0.6, 0.9, 0.9]), random.choice([0.03, 0.2])])
        counts[site] = (found, ill - found, flagged, well - flagged)
    report = sites(counts)
    for finding in gaps_found(report):
        if "rows wrong" in finding.text:
            continue
        worse, verb, every, errors, cases, own, other, basis, better, size = _CLAIM.match(finding.text).groups()
        start = 0 if verb == "misses" else 2
        (a, b), (c, e) = (counts[site][start : start + 2] for site in (worse, better))
        assert (int(every or errors), int(every or cases)) == (b if verb == "misses" else a, a + b)
        assert (number(own), number(other)) == pytest.approx((a / (a + b), c / (c + e)), abs=0.00051)
        assert basis == f"{c} of {c + e}"
        assert number(size) == pytest.approx((number(other) - number(own)) * (1 if verb == "misses" else -1))
        low, high = confint_proportions_2indep(a, a + b, c, c + e, method="newcomb")
        assert low * high > 0
        assert bool(words(report, "headline")) == (finding.severity == "critical")
    assert ("beyond chance" in words(report, "sentences")) == bool(gaps_found(report))


@pytest.mark.parametrize("seed", range(12))
def test_a_reference_changes_neither_the_weakest_group_nor_the_findings(seed):
    random = np.random.default_rng(seed)
    ill = random.choice([20, 200, 1000], 4)
    found = random.binomial(ill, random.choice([0.55, 0.75, 0.98], 4))
    counts = {site: (hits, n - hits, 40, 760) for site, hits, n in zip("ABCD", found, ill, strict=True)}
    plainly, referred = sites(counts), sites(counts, reference_group="site=A")
    assert gaps_found(referred) == gaps_found(plainly)
    assert words(referred, "sentences").startswith(words(plainly, "sentences"))


def test_every_group_below_the_reference_is_named():
    recalls = {"A": 750, "B": 980, "C": 550, "D": 640, "E": 745}
    report = sites({site: (hits, 1000 - hits, 40, 760) for site, hits in recalls.items()}, reference_group="site=A")
    assert "The weakest group is site = C" in report.verdict
    assert "site = A, the model does clearly worse where site = C and where site = D." in report.verdict


def test_a_small_reference_hides_no_failure_between_the_others():
    report = sites({"A": (16, 4, 4, 76), "B": (190, 10, 40, 760), "C": (130, 70, 40, 760)}, reference_group="site=A")
    assert "(190 of 200) where site = B" in gaps_found(report)[0].text
    assert "The weakest group is site = C. Against the reference, site = A, no group is proven" in report.verdict


def test_the_weakest_group_need_not_have_the_clearest_gap():
    report = sites({"A": (750, 250, 40, 760), "B": (980, 20, 40, 760), "C": (21, 13, 8, 152)})
    assert "The weakest group is site = C." in report.verdict


@pytest.mark.parametrize("third", [{}, {"C": (90, 10, 20, 880)}])
@pytest.mark.parametrize("missed", [0, 2])
def test_only_rates_that_were_compared_in_every_group_reassure(missed, third):
    report = sites({"A": (90, 10, 20, 880), "B": (0, missed, 4, 196)} | third)
    assert "fare alike in false positive rate for disease, though" in report.verdict
    assert "too few cases to compare recall for disease where site = B." in report.verdict
    assert reportgen.load(report.save("r.json")[0]).results == report.results


def test_a_model_that_flags_next_to_nothing_gives_no_reassurance():
    said = words(sites(dict.fromkeys("AB", (3, 197, 0, 800))), "sentences")
    assert "fare alike" not in said and "nearly always gives one answer" in said


def scored_sites(skills, shift, **options):
    random, site = np.random.default_rng(0), np.repeat(list("ABC"), 1000)
    truth = (random.random(3000) < 0.2).astype(int)
    score = 1 / (1 + np.exp(shift - np.repeat(skills, 1000) * (truth - 0.5) - random.normal(size=3000)))
    return reportgen.audit(truth, score=score, by={"site": site}, **options), truth, score, site


def test_a_group_that_the_scores_cannot_rank_is_named():
    report, truth, score, site = scored_sites([3, 0, 3], 9)
    for group in model(report).groups:
        own = site == group.by["site"]
        assert group.metrics["roc_auc"].value == pytest.approx(roc_auc_score(truth[own], score[own]))
    finding = findings(report)["group-ranking"]
    assert finding.severity == "critical" and finding.text.startswith("Where site = B")
    assert "no proven skill where site = B" in repr(report)
    assert "less well where site = B." in report.verdict and "fare alike" not in report.verdict


def test_a_threshold_that_suits_the_scores_badly_gives_no_reassurance():
    report, *_ = scored_sites([2, 2, 2], 2)
    assert "group-ranking" not in findings(report)
    assert "At this threshold, error rates cannot show" in report.verdict


def test_like_error_rates_do_not_vouch_for_the_scores():
    truth, score = np.tile([0, 0, 0, 1, 1, 1], 200), np.tile([0.1, 0.2, 0.7, 0.4, 0.8, 0.9], 200)
    report = reportgen.audit(truth, score=score, by={"g": np.repeat(["A", "B"], 600)})
    assert "fare alike in their error rates" in report.verdict and "not show that a score means" in report.verdict


def crossed(counts):
    rows = [(*pair, *cell, n) for cell, own in counts.items() for pair, n in zip(OUTCOMES, own, strict=True) if n]
    frame = pd.DataFrame(rows, columns=["y_true", "y_pred", "site", "sex", "n"])
    return reportgen.audit(frame, count="n", by=["site", "sex"], positive="disease")


def test_an_intersection_that_repeats_its_column_adds_no_finding():
    usual, lucky, flagged = (800, 200, 500, 500), (12, 3, 3, 12), (160, 40, 146, 32)
    report = crossed({"Af": usual, "Am": lucky, "Bf": flagged, "Bm": (16, 4, 14, 8)})
    assert [finding.text.partition(", the")[0] for finding in gaps_found(report)] == ["Where site = B"]


def test_a_lucky_small_group_does_not_make_the_rest_the_weakest():
    report = crossed({"Af": (800, 200, 500, 500), "Am": (12, 3, 3, 12), "Bf": (160, 40, 140, 60)})
    assert "The weakest group is site = B." in report.verdict


def test_an_intersection_that_fails_more_than_its_columns_has_a_finding():
    report = crossed(dict.fromkeys(["Af", "Am", "Bf"], SOUND) | {"Bm": (100, 100, 40, 760)})
    assert gaps_found(report)[0].text.startswith("Where site = B, sex = m, the model misses 100 of 200")
    assert "by sex and by the combination of site with sex." in report.verdict

from pathlib import Path

import pytest

import reportgen
from tests.helpers import SAMPLES, audit_text, from_matrix, refused

RARE = SAMPLES / "rare_disease.csv"


@pytest.mark.parametrize(
    ("rule", "met", "certain"),
    [
        ("macro_f1>=0.7", True, True),
        ("macro_f1>=0.8", True, False),
        ("Macro F1 >= 0.9", False, False),
        ("recall[disease]>=0.5", True, False),
        ("recall[DISEASE]>0.5", False, False),
        ("recall[*]>=40%", True, True),
        ("recall[*]>=0.9", False, False),
        ("false_positive_rate<=0.01", True, True),
        ("f3[disease]>0.6", False, False),
    ],
)
def test_status(rule, met, certain):
    (requirement,) = reportgen.audit(RARE, require=rule).results.requirements
    assert (requirement.rule, requirement.met, requirement.certain) == (rule, met, certain)


def test_an_undefined_value_is_not_met():
    assert not from_matrix([[9, 0], [1, 0]], require="precision[1]>=0").passed


@pytest.mark.parametrize(
    ("rule", "checked", "failed"),
    [
        ("accuracy@*>=0.7", 2, 1),
        ("accuracy@g=a>=0.7", 1, 0),
        ("recall[*]@g>=0.7", 4, 1),
        ("mcc@g=a>0.5", 1, 0),
        ("impact_ratio@*>=0.8", 2, 1),
    ],
)
def test_rules_for_groups(rule, checked, failed):
    text = "y_true,y_pred,g,n\n1,1,a,40\n0,0,a,40\n1,0,b,30\n1,1,b,10\n0,0,b,40\n1,0,tiny,2\n"
    (requirement,) = audit_text(text, by="g", require=rule).results.requirements
    assert (requirement.checked, requirement.failed) == (checked, failed)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("f1_macro>=0.8", "Did you mean 'macro_f1'"),
        ("recall[desease]>=0.8", "Did you mean 'disease'"),
        ("__import__('os').getcwd()>0", "not a rule"),
        ("accuracy>=80", "80%"),
        ("accuracy[disease]>=0.8", "overall figure"),
        ("roc_auc>=0.8", "needs scores"),
        ("recall@*>=0.8", "--by"),
    ],
)
def test_mistakes_are_errors(rule, message):
    refused(message, reportgen.audit, RARE, require=rule)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["macro_f1>=0.8"], 0), (["macro_f1>=0.8", "--strict"], 1), (["macro_f1>=0.9"], 1)],
)
def test_the_report_is_written_and_the_status_gates(cli, arguments, status):
    assert cli("audit", RARE, "--require", *arguments).exit_code == status
    assert "macro_f1&gt;=" in Path("rare_disease.report.html").read_text(encoding="utf-8")


def test_a_group_that_is_too_small_casts_doubt_and_no_group_passes_against_itself():
    text = "y_true,y_pred,sex,n\n1,1,m,500\n0,0,m,500\n1,0,f,3\n0,0,f,17\n"
    rules = audit_text(text, by="sex", require=["accuracy@*>=0.9", "impact_ratio@sex>=0.8"]).results.requirements
    assert [(rule.met, rule.certain) for rule in rules] == [(True, False), (False, False)]

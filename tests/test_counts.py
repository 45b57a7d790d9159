"""Tables of counts and matrices: totals are found by their sums, and a count is never passed over."""

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import reportgen
from tests.helpers import audit_text, confusion, refused, value, write
from tests.tables import after_advice, save

CELLS = {("a", "a"): 50, ("a", "b"): 3, ("b", "a"): 7, ("b", "b"): 40}
A, B = "a,a,50\na,b,3\n", "b,a,7\nb,b,40\n"


@pytest.mark.parametrize(
    "rows",
    [
        f"{A}{B}Total,Total,100\n",
        f"{A}{B}Итого,Итого,100\n",
        f"Yhteensä,,100\n{A}{B}",
        f"{A}{B},,100\n",
        f"{A}a Summe,,53\n{B}b Summe,,47\nGesamtergebnis,,100\n",
        f"{A}小計,,53\n{B}小計,,47\n",
        f"{A}a,,53\n{B}b,,47\n,,100\n",
        f"a,Kõik,53\nb,Kõik,47\n{A}{B}",
        f"{A}a,All,53\n{B}b,All,47\nAll,a,57\nAll,b,43\nAll,All,100\n",
        f"{A}{B}a,,53\nb,,47\n,a,57\n,b,43\n,,100\n",
    ],
)
def test_totals_in_any_language_and_place(rows):
    report = audit_text(f"truth,pred,count\n{rows}")
    assert (confusion(report), report.results.source.left_out) == (CELLS, {})


def test_a_margin_over_a_column_that_is_not_used():
    rows = [
        (site, *pair, share(count))
        for pair, count in CELLS.items()
        for site, share in (("n", lambda c: c // 3), ("s", lambda c: c - c // 3), ("Razem", int))
    ]
    path = save(pd.DataFrame(rows, columns=["site", "truth", "pred", "n"]))
    assert confusion(reportgen.audit(path, count="n")) == CELLS


@settings(max_examples=8)
@given(st.lists(st.integers(1, 60), min_size=9, max_size=9), st.sampled_from(["All", "Gesamt", "合計"]))
def test_margins_change_nothing_in_either_form(counts, word):
    matrix = pd.DataFrame([counts[:3], counts[3:6], counts[6:]], list("abc"), list("abc"))
    assume(len(set(counts)) > 3)
    bordered = matrix.assign(**{word: matrix.sum(axis=1)})
    bordered.loc[word] = bordered.sum()
    for table in (matrix, bordered, bordered[:3], bordered.iloc[[3, 0, 1, 2], [3, 0, 1, 2]]):
        long = table.stack().rename_axis(["truth", "pred"]).reset_index(name="count")
        assert (
            confusion(reportgen.audit(long))
            == confusion(reportgen.audit(table, matrix=True))
            == matrix.stack().to_dict()
        )


@pytest.mark.parametrize(
    ("rows", "cases"),
    [("a,a,5\na,b,5\nb,a,5\nb,b,5\n", 20), ("a,a,45\na,b,5\nb,b,50\n", 100), ("a,a,3\na,b,2\na,,5\nb,b,4\n", 14)],
)
def test_counts_that_add_up_by_chance_are_cases(rows, cases):
    assert audit_text(f"truth,pred,count\n{rows}").results.n == cases


def test_a_class_that_may_be_a_total_is_asked_about():
    text = "truth,pred,count\na,a,25\nb,b,25\nc,c,50\n"
    refused("--ignore c.*--labels", audit_text, text)
    assert [audit_text(text, **options).results.n for options in ({"ignore": "c"}, {"labels": "a,b,c"})] == [50, 100]


@pytest.mark.parametrize(
    ("rows", "message"),
    [(f"{A}{B}Total,Total,99\n", "do not add up"), ("a,a,50\n,b,3\nb,a,7\n,b,40\n", "Repeat the label")],
)
def test_faulty_tables_of_counts(rows, message):
    refused(message, audit_text, f"truth,pred,count\n{rows}")


@pytest.mark.parametrize(
    "text",
    [
        f"truth,pred,n_samples\n{A}{B}",
        f"truth,pred,Anzahl\n{A}{B}Insgesamt,Insgesamt,100\n",
        f"truth,pred,count\na,a,40\na,b,3\n{B}a,a,10\n",
        "site,truth,pred,patients\nn,a,a,20\ns,a,a,30\nn,a,b,3\nn,b,a,7\nn,b,b,15\ns,b,b,25\n",
    ],
)
def test_a_number_beside_a_few_label_pairs_is_asked_about(text, tmp_path):
    (tmp_path / "c.csv").write_text(text)
    assert confusion(after_advice("c.csv")) == CELLS


def test_a_feature_beside_rows_of_cases_is_no_count():
    rows = "".join(f"{'ab'[row % 2]},{'ab'[row % 3 % 2]},{20 + row * 7 % 50}\n" for row in range(12))
    assert audit_text(f"truth,pred,age\n{rows}").results.n == audit_text(f"truth,pred,size\n{rows}").results.n == 12
    assert audit_text("number,truth,pred\n1,a,a\n2,a,b\n3,b,a\n4,b,b\n").results.n == 4


def test_a_row_of_sums_below_numbered_classes():
    rows = "".join(f"r{row},{row % 2},{int(row % 3 > 0)}\n" for row in range(12))
    assert audit_text(f"name,truth,pred\n{rows}Kokku,6,8\n").results.labels == ["0", "1"]


def test_merged_cells_hold_for_all_their_rows():
    book = openpyxl.Workbook()
    for row in [
        [],
        [None, "Counts"],
        [None, "label", "pred", "count"],
        *([None, *pair, n] for pair, n in CELLS.items()),
    ]:
        book.active.append(row)
    for cells in ("B2:D2", "B4:B5", "B6:B7"):
        book.active.merge_cells(cells)
    book.save("c.xlsx")
    assert confusion(reportgen.audit("c.xlsx")) == CELLS


def test_a_class_or_a_group_that_is_the_sum_of_the_others_by_chance_is_asked_about():
    text = f"truth,pred,count\n{A}{B}c,c,100\n"
    refused("--ignore c.*--labels", audit_text, text)
    assert audit_text(text, labels="a,b,c").results.n == 200
    rows = [(site, *pair, times * count) for times, site in enumerate("XYZ", 1) for pair, count in CELLS.items()]
    path = save(pd.DataFrame(rows, columns=["site", "truth", "pred", "n"]))
    refused("'Z'.*sum of the others", reportgen.audit, path, by="site")
    assert reportgen.audit(path, by="site", labels="a,b").results.n == 600


def test_empty_sets_are_no_total():
    assert audit_text("truth,pred,count\na|b,a,4\nb,b,6\n,,10\n", multilabel=True).results.n == 20


def test_a_total_of_weights():
    assert confusion(audit_text(f"truth,pred,w\n{A}{B}Total,Total,100\n", weight="w")) == CELLS


@pytest.mark.parametrize(("name", "scale"), [("count", 0.25), ("share", 0.01)])
def test_fractions_beside_a_few_label_pairs_are_asked_about(name, scale):
    rows = pd.DataFrame([(*pair, count * scale) for pair, count in CELLS.items()], columns=["truth", "pred", name])
    assert value(after_advice(save(rows)), "accuracy") == pytest.approx(0.9)


def test_two_columns_of_counts_are_asked_about():
    refused("--count men", audit_text, "truth,pred,men,women\na,a,50,9\na,b,3,4\nb,a,7,1\nb,b,40,30\n")


def test_a_matrix_is_not_read_as_scores():
    refused("add --matrix", audit_text, "actual,a,b\na,50,3\nb,7,40\n")


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,% correct\na,50,3,94\nb,7,40,85\n",
        ",a,b,support,errors\na,50,3,53,3\nb,7,40,47,7\n",
        ",a,b,Error\na,50,3,0.0566\nb,7,40,0.1489\nTotals,57,43,0.1\n",
        ",a,b,recall\na,50,3,0.94\nb,7,40,0.85\nprecision,0.88,0.93,\n",
    ],
)
def test_margins_of_errors_and_rates(text):
    assert confusion(audit_text(text, matrix=True)) == CELLS


def test_a_column_of_other_answers_is_no_margin():
    assert audit_text(",a,b,unsure\na,50,3,9\nb,7,40,2\n", matrix=True).results.n == 111


def test_a_matrix_as_json():
    assert confusion(audit_text("[[50, 3], [7, 40]]", "m.json", matrix=True, labels="a,b")) == CELLS


def test_subtotals_whose_names_are_merged_across_the_labels():
    book = openpyxl.Workbook()
    for line in f"label,pred,count\n{A}a gesamt,,53\n{B}b gesamt,,47".splitlines():
        book.active.append(line.split(","))
    for cells in ("A4:B4", "A7:B7"):
        book.active.merge_cells(cells)
    book.save("c.xlsx")
    assert confusion(reportgen.audit("c.xlsx")) == CELLS


@pytest.mark.parametrize("word", ["All", "Yhteensä"])
def test_pasted_tables_each_with_its_total_and_header(word):
    table = f"truth,pred,count\n{A}{B}{word},{word},100\n"
    assert confusion(audit_text(table * 2, count="count")) == {pair: 2 * count for pair, count in CELLS.items()}


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("truth,score,Anzahl\n0,0.2,200\n0,0.8,10\n1,0.2,30\n1,0.8,400\n", 640),
        ("truth,pred,Anzahl\na,a,13\na,b,10\nb,a,11\nb,b,12\n", 46),
    ],
)
def test_counts_by_score_and_counts_that_look_like_row_numbers(text, cases):
    assert after_advice(write("c.csv", text)).results.n == cases


def test_small_counts_add_up_by_chance():
    assert audit_text("actual,predicted,count\ndog,dog,4\nfox,fox,2\ncat,fox,1\ncat,cat,1\n").results.n == 8


def test_a_summary_beside_the_rows_is_no_count():
    assert audit_text("actual,predicted,metric,count\n1,0,TP,20\n0,0,FP,0\n" + "1,1,,\n" * 20).results.n == 22


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f"])
def test_thousands_spaces_in_a_matrix(space):
    assert audit_text(f",a,b\na,1{space}500,30\nb,70,2{space}400\n", matrix=True).results.n == 4000

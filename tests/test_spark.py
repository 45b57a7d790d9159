"""A real local Spark gives the results of the same rows in a file."""

import os
import shutil
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.deliver.verify import figure_differences
from tests.helpers import model, needs, refused, saved_text, value
from tests.tables import Model, save
from tests.test_slices import OLD_AT_TWO_SITES, table_with
from tests.test_time import log, worsening

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark():
    needs(find_spec("pyspark"), "the spark extra is not installed")
    needs(shutil.which("java") or os.environ.get("JAVA_HOME"), "Java is not installed")
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.host": "127.0.0.1",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def frame(spark, tmp_path):
    random, rows = np.random.default_rng(0), 20_000
    risk = random.beta(1, 3, rows)
    truth = np.where(random.random(rows) < risk, "ill", "well")
    columns = {
        "y_true": np.where(np.arange(rows) % 500, truth, None),
        "old.model": np.where(random.random(rows) < 0.7, truth, "WELL"),
        "new": np.where(np.arange(rows) % 77, np.where(risk > 0.4, "ill", "well"), None),
        "risk": risk,
        "w": random.lognormal(size=rows),
        "site": random.choice(["x", "y", None], rows),
        "age": random.integers(20, 80, rows),
    }
    pd.DataFrame(columns).to_parquet("rows.parquet")
    return spark.read.parquet(str(tmp_path / "rows.parquet"))


def test_labels_groups_weights_and_models(frame):
    options = {"pred": ["old.model", "new"], "weight": "w", "by": ["site", "age"], "cut": "age=40,60"}
    on_spark, from_file = (reportgen.audit(data, **options).results for data in (frame, "rows.parquet"))
    assert figure_differences(on_spark, from_file) == []
    assert on_spark.source.left_out == from_file.source.left_out == {"it has no true label": 40}


def test_binned_scores_stay_within_the_stated_bound(frame):
    on_spark, from_file = (
        reportgen.audit(data, score="risk", positive="ill", threshold=0.3) for data in (frame, "rows.parquet")
    )
    assert model(on_spark).confusion == model(from_file).confusion
    assert (
        0
        < abs(value(on_spark, "roc_auc") - value(from_file, "roc_auc"))
        <= model(on_spark).scores.auc_error_bound
        < 2e-4
    )
    for name in ("average_precision", "log_loss", "brier", "ece"):
        assert value(on_spark, name) == pytest.approx(value(from_file, name), abs=5e-4)


def test_bad_weights_are_refused(frame):
    refused("Weights are finite", reportgen.audit, frame.withColumn("w", frame.w - 1), pred="new", weight="w")


def alike(spark_frame, tmp_path, **options):
    path = str(tmp_path / "saved")
    spark_frame.write.mode("overwrite").parquet(path)
    on_spark, from_file = (reportgen.audit(data, **options) for data in (spark_frame, path))
    assert figure_differences(on_spark.results, from_file.results) == []
    return on_spark


@pytest.mark.parametrize("form", ["vector", "array", "map", "records", "columns"])
def test_probabilities_in_every_form(spark, tmp_path, form):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import functions as sql

    trees = Model.random(4, [0, 1, 2])
    frame = spark.read.parquet(str(tmp_path / save({"label": trees.truth * 1.0, **trees.columns("c{}")}, "t.parquet")))
    names = [f"c{label}" for label in trees.classes]
    columns = {
        "vector": lambda: [array_to_vector(sql.array(*names)).alias("probability")],
        "array": lambda: [sql.array(*names).alias("probability")],
        "map": lambda: [sql.create_map(*(part for name in names for part in (sql.lit(name[1]), name))).alias("p")],
        "records": lambda: [
            sql.array(
                *(sql.struct(sql.lit(name[1]).alias("label"), sql.col(name).alias("score")) for name in names)
            ).alias("out")
        ],
        "columns": lambda: [sql.struct(*(sql.col(name).alias(name[1]) for name in names)).alias("prob")],
    }[form]()
    trees.check(alike(frame.select("label", *columns), tmp_path), scored=True)


def test_unused_columns_of_any_type(spark):
    others = (
        "interval 1 year as a, interval 1 day as b, null as c, parse_json('1') as d, array(array(1)) as e, "
        "map(1, named_struct('x', 1)) as f, cast(1 as decimal(38, 2)) as g, cast('x' as binary) as h, now() as i, "
        "array(named_struct('x', array(1))) as j, 1 as `k.l`, 2 as `k.l`"
    )
    frame = spark.sql(f"select id % 2 as label, 1 as prediction, {others} from range(10)")
    assert value(reportgen.audit(frame), "accuracy") == 0.5


def test_text_is_read_as_in_a_file_and_never_cast_on_the_cluster(spark, tmp_path):
    rows = (
        "('1', '0', 'yes', 'no', '1,5', '3'), ('0', '1', 'yes', 'no', '0,5', 'NA'), ('0', '1', 'no', 'yes', '2', '50')"
    )
    frame = spark.sql(f"select * from values {rows} as t(true_a, true_b, pred_a, pred_b, w, age)")
    assert value(alike(frame, tmp_path, weight="w", by="age", cut="age=10"), "accuracy") == 3.5 / 4
    refused("should hold numbers, but has 'x'", reportgen.audit, frame.replace("2", "x"), weight="w")


def test_totals_of_a_rollup(spark, frame):
    counts = frame.dropna(subset=["y_true", "new"]).rollup("y_true", "new").count()
    assert reportgen.audit(counts, pred="new").results.n == frame.dropna(subset=["y_true", "new"]).count()


def test_a_failure_on_the_cluster_is_an_input_error(spark):
    frame = spark.sql("select id % 2 as label, cast(if(id < 5000, '1', 'x') as int) as prediction from range(6000)")
    with pytest.raises(reportgen.InputError, match=r"Spark could not read.*CAST_INVALID_INPUT") as stop:
        reportgen.audit(frame)
    assert "\tat " not in str(stop.value)


@pytest.mark.parametrize("column", ["stamp", "text", "seconds", "step"])
def test_time_and_folds(spark, tmp_path, column):
    frame = log(worsening, rows=5000).rename(columns={"at": "stamp"}).astype({"stamp": "M8[us]"})
    seconds = (frame.stamp - pd.Timestamp("2024-01-01")).dt.total_seconds().astype(int)
    frame = frame.assign(
        text=frame.stamp.dt.strftime("%d/%m/%Y %I:%M %p"), seconds=seconds + 1_704_067_200, step=seconds
    )
    frame.assign(fold=np.arange(5000) % 3).to_parquet("log.parquet")
    sources = spark.read.parquet(str(tmp_path / "log.parquet")), "log.parquet"
    on_spark, from_file = (reportgen.audit(data, time=column, fold="fold").results for data in sources)
    assert figure_differences(on_spark, from_file) == [] and on_spark.audited.changes


def test_a_scan_searches_a_stated_sample(spark, tmp_path, monkeypatch):
    table_with(OLD_AT_TWO_SITES, rows=20_000).write_parquet(path := tmp_path / "weak.parquet")
    frame, from_file = spark.read.parquet(str(path)), reportgen.audit(path, scan=True)
    assert model(reportgen.audit(frame, scan=True)).slices == model(from_file).slices
    monkeypatch.setattr("reportgen.tally.spark.SCANNED_ROWS", 8000)
    report = reportgen.audit(frame, scan=True)
    assert model(report).metrics == model(from_file).metrics
    assert model(report).slices[0].conditions == model(from_file).slices[0].conditions
    assert f"random sample of {report.results.scan.n:,} of the 20,000 rows" in saved_text(report, "report.md")

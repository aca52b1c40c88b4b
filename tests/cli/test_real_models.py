"""Models from elsewhere, in the folder that the CMake option INGOT_TEST_DATA names."""

import csv
import os
import re
from pathlib import Path

import onnx
import pytest

DATA = os.environ.get("INGOT_TEST_DATA", "")
pytestmark = pytest.mark.skipif(not DATA, reason="INGOT_TEST_DATA is not set")


def importer_cases(*expectations):
    if not DATA:
        return []
    with Path(DATA, "ngraph/expect.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        return [Path(DATA, "ngraph", row["case"]) for row in rows if row["expect"] in expectations]


def over(folders):
    return pytest.mark.parametrize("folder", folders, ids=[folder.name for folder in folders])


def models_in(group):
    return sorted(path.parent for path in Path(DATA, group).glob("*/model.onnx")) if DATA else []


@over(importer_cases("run") + models_in("models"))
def test_matches_its_stored_outputs(ingot, optimized, folder):
    ingot("verify", folder / "model.onnx", "--expect", folder)
    ingot("verify", optimized(folder / "model.onnx"), "--expect", folder)


@over(models_in("cases/optimize"))
def test_survives_a_known_trap_for_optimizers(ingot, optimized, exported, folder):
    graph = onnx.load(folder / "model.onnx").graph
    defaults = {i.name for i in graph.input} & {i.name for i in graph.initializer}
    flags = [flag for name in sorted(defaults) for flag in ("--keep-input", name)]
    for write in (optimized, exported):
        ingot("verify", write(folder / "model.onnx", *flags), "--expect", folder)


@over(models_in("cases/quantize"))
def test_survives_a_known_trap_for_quantizers(ingot, folder):
    ingot("quantize", folder / "model.onnx", "--data", folder, "-o", "m.ingot")
    assert "int8" in {n["precision"] for n in ingot.json("inspect", "m.ingot")["nodes"]}
    for data_set in folder.glob("test_data_set_*"):
        ingot("verify", "m.ingot", "--expect", data_set, "--min-sqnr", 25)


@over(models_in("models"))
def test_matches_its_stored_outputs_as_exported_onnx(ingot, exported, folder):
    ingot("verify", exported(folder / "model.onnx"), "--expect", folder)


@over(importer_cases("refuse"))
def test_is_refused(ingot, folder):
    message = ingot.refuses("optimize", folder / "model.onnx", "-o", "out.ingot")
    assert re.search(r"model\.onnx: \w", message)


@over(importer_cases("custom"))
def test_is_refused_by_its_operators_name(ingot, folder):
    message = ingot.refuses("optimize", folder / "model.onnx", "-o", "out.ingot")
    assert any(n.op_type in message for n in onnx.load(folder / "model.onnx").graph.node)
    ingot("ops", folder / "model.onnx", status=1)


@over(importer_cases("either"))
def test_runs_or_is_refused(ingot, folder):
    assert ingot("bench", folder / "model.onnx", "--runs", 1, status=None).returncode in {0, 2}


@over(models_in("faults/results"))
def test_a_known_fault_stays_mended(ingot, optimized, exported, folder):
    for write in (optimized, exported):
        ingot("verify", write(folder / "model.onnx"), "--expect", folder)

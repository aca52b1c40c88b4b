"""The speed report and the manual's blocks, on figures made up here."""

import re
from dataclasses import replace
from pathlib import Path

from speed.cases import INGOT, ONNXRUNTIME, OPENVINO, OPENVINO_DEFAULT, SMALL_MODELS, Case
from speed.page import blocks
from speed.report import markdown
from speed.results import Machine, Result, Series, load_results, save_results

MACHINE = Machine("CPU", "AVX2", False, {ONNXRUNTIME: "1", OPENVINO: "2"})
MEBIBYTE = 2**20


def result_of(case, ingot, onnxruntime, openvino=None):
    times = {INGOT: ingot, ONNXRUNTIME: onnxruntime, OPENVINO: openvino}
    series = {name: Series(seconds=seconds) for name, seconds in times.items() if seconds}
    return Result(case, "build", series=series)


def test_the_ratio_is_to_the_faster_peer_in_the_same_round():
    result = result_of(Case("resnet18", "fp32", "single", 2), [1, 2, 4], [9, 9, 1], [2, 2.8, 4])
    result.multiply_adds, result.peak = 3e9, 1e9
    assert "| 1.40 | 1.00 to 2.00 | 75% |" in markdown([result], MACHINE)


def test_openvino_at_its_default_has_a_ratio_of_its_own_and_each_time_its_sqnr():
    result = result_of(Case("vit", "int16", "single", 1), [0.1], [0.3], [0.2])
    result.series[INGOT].sqnr_db = 66.6
    result.series[OPENVINO_DEFAULT] = Series(seconds=[0.125], sqnr_db=43.2)
    page = markdown([result], MACHINE)
    assert "| 100, 67 dB | 300 | 200 | 2.00 | 2.00 to 2.00 | - | 125, 43 dB |" in page
    assert "| int16 | 1 | 1 | 2.00 | 2.00 | 1.25 |" in page


def test_a_case_without_ingot_has_failed():
    result = result_of(Case("vit", "fp32", "batch8", 1), None, [1])
    result.notes = ["Ingot fails: <b>`x`\n|"]
    page = markdown([result], MACHINE)
    assert "**failed**" in page
    assert "`Ingot fails: <b>'x' |`" in page


def startup_of(model):
    result = result_of(Case(model, "fp32", "startup", 1), [0.02], [0.01])
    result.series[INGOT].memory_bytes = [20 * MEBIBYTE, 29 * MEBIBYTE]
    result.series[ONNXRUNTIME].memory_bytes = [40 * MEBIBYTE]
    return result


def test_the_mean_is_geometric_and_counts_its_models():
    results = [result_of(Case(name, "fp32", "single", 1), [1], [1]) for name in SMALL_MODELS]
    results[0].series[ONNXRUNTIME].seconds = [512]
    assert "| 1 | 9 | 2.00 |" in markdown(results, MACHINE)
    assert "| **small models: mean** |  | 2.00 |" in blocks(results, MACHINE, "speed")["speed"]
    assert "| **small models: mean** |  | 1.00 |" in blocks(results[1:], MACHINE, "speed")["speed"]


def test_memory_is_shown_after_each_third_of_the_requests():
    result = result_of(Case("minilm", "fp32", "stream", 1), [1] * 3, [1] * 3)
    result.series[INGOT].memory_bytes = [size * MEBIBYTE for size in (100, 200, 220)]
    assert "| 72 | 100, 200, 220 |" in markdown([result], MACHINE)


def test_a_start_has_its_own_table_and_no_part_in_the_mean():
    results = [startup_of("mnist8")]
    assert "| mnist8 | 1 | 20 | 10 | 29 | 40 |" in markdown(results, MACHINE)
    assert "Small models" not in markdown(results, MACHINE)
    assert list(blocks(results, MACHINE, "x")) == ["start-up"]


def test_the_manual_gives_a_model_one_row_and_marks_losses():
    results = [
        result_of(Case("vit", "int8", "single", 2), [1, 1, 1], [0.9, 1.2, 1.3]),
        result_of(Case("vit", "int8", "single", 1), [2, 2, 2], [1, 1, 1]),
        result_of(Case("vit", "fp32", "single", 1), [4], [6]),
        result_of(Case("vit", "int8", "batch8", 1), [1], [3]),
    ]
    full, brief = (blocks(results, MACHINE, name)[name] for name in ("speed", "speed-avx2"))
    assert "| ViT-B | 4000 | 1.50 |  |  | 2000 | 1000 | **0.50**/1.20 |" in full
    assert "| ViT-B, batch 8 |  |  |  |  | 1000 | 3000 | 3.00 |" in full
    assert "| int8 | 1 | 1 | 0.50 | 0.50 | - |" in brief


def test_the_manual_says_once_who_was_left_out():
    results = [result_of(Case("vit", "int8", "single", threads), [1], [2]) for threads in (1, 2)]
    for result in results:
        result.notes = ["OpenVINO fails"]
    assert blocks(results, MACHINE, "speed")["speed"].count("OpenVINO fails") == 1


def test_the_manual_has_a_place_for_each_block():
    manual = (Path(__file__).parents[2] / "docs/speed.md").read_text()
    places = re.findall(r"<!-- begin (\S+) -->\n.*?<!-- end \1 -->\n", manual, re.DOTALL)
    assert places == ["speed", "speed-avx2", "start-up"]


def test_results_are_kept_only_for_the_same_machine(tmp_path):
    result = result_of(Case("vit", "fp32", "single", 1), [1], [2])
    save_results(tmp_path / "results.json", MACHINE, {result.case: result})
    assert load_results(tmp_path / "results.json", MACHINE) == {result.case: result}
    assert load_results(tmp_path / "results.json", replace(MACHINE, cpu="other")) == {}

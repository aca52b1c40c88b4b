"""The arithmetic and the verdicts of the speed report, on figures made up here."""

from dataclasses import replace

from speed.cases import INGOT, ONNXRUNTIME, OPENVINO, SMALL_MODELS, Case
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
    assert "| 1.40 | 1.00 to 2.00 | 1.50: **missed** | 75% |" in markdown([result], MACHINE)


def test_the_int8_target_depends_on_vnni():
    results = [result_of(Case("resnet18", "int8", "single", 1), [1], [1.2])]
    assert "1.45: **missed**" in markdown(results, MACHINE)
    assert "1.05: met" in markdown(results, replace(MACHINE, has_vnni=True))


def test_a_case_without_ingot_has_failed():
    result = result_of(Case("vit", "fp32", "batch8", 1), None, [1])
    result.notes = ["Ingot fails: <b>`x`\n|"]
    page = markdown([result], MACHINE)
    assert "**failed**" in page
    assert "`Ingot fails: <b>'x' |`" in page


def test_the_mean_is_judged_only_on_all_small_models():
    results = [result_of(Case(name, "fp32", "single", 1), [1], [1]) for name in SMALL_MODELS]
    results[0].series[ONNXRUNTIME].seconds = [512]
    assert "| 1 | 9 | 2.00 | 1.2: met |" in markdown(results, MACHINE)
    assert "needs all models" in markdown(results[:-1], MACHINE)


def test_memory_that_still_grows_misses_its_target():
    result = result_of(Case("minilm", "fp32", "stream", 1), [1] * 3, [1] * 3)
    for last, verdict in ((201, "met"), (220, "**missed**")):
        result.series[INGOT].memory_bytes = [size * MEBIBYTE for size in (100, 200, last)]
        assert f"| 100, 200, {last} | levels off: {verdict} |" in markdown([result], MACHINE)


def test_the_tiny_models_start_has_absolute_targets_and_no_part_in_the_mean():
    result = result_of(Case("mnist8", "fp32", "startup", 1), [0.02], [0.01])
    result.series[INGOT].memory_bytes = [20_000_000, 29 * MEBIBYTE]
    page = markdown([result], MACHINE)
    assert "| mnist8 | 1 | 20 | 50: met | 30.4 | 30: **missed** |" in page
    assert "Small models" not in page


def test_results_are_kept_only_for_the_same_machine(tmp_path):
    result = result_of(Case("vit", "fp32", "single", 1), [1], [2])
    save_results(tmp_path / "results.json", MACHINE, {result.case: result})
    assert load_results(tmp_path / "results.json", MACHINE) == {result.case: result}
    assert load_results(tmp_path / "results.json", replace(MACHINE, cpu="other")) == {}

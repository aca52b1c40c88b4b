"""A quick part of what damaged_files.py tries."""

from damaged_files import Trials


def test_damaged_files_are_run_or_refused(ingot, fashion, tmp_path):
    # A cap on the address space would stop a sanitized build from starting.
    trials = Trials(ingot.path.parent, tmp_path, [fashion], capped=False)
    assert len(trials.sources[".ingot"]) == 2
    assert [fault for number in range(100) if (fault := trials.try_case(number))] == []
    assert {status for ending, status in trials.tally if ending == ".ingot"} == {2}
    assert {0, 2} <= {status for ending, status in trials.tally if ending == ".onnx"}

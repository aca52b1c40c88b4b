"""A budget on the user's own metric."""

import math

import numpy as np
import pytest
from quantized_models import climbed, decibels
from test_budgets import UNSEEN, Branches, X

import ingot

EXACT = 100


@pytest.fixture
def branches(make_model):
    return Branches(make_model)


@pytest.fixture
def quantize(branches, tmp_path):
    return lambda **options: ingot.quantize(branches.path, tmp_path / "m.ingot", X, **options)


@pytest.fixture
def fidelity(branches):
    def score(session):
        return min(decibels(session.run(["y"], {"x": UNSEEN})[0], branches(UNSEEN)), EXACT)

    return score


# The branches differ by 20 dB each, and int8 leaves about 35 dB.
@pytest.mark.parametrize(("least", "moved"), [(25, []), (45, ["loud"]), (65, ["loud", "middle"])])
def test_the_fewest_layers_climb(quantize, fidelity, tmp_path, least, moved):
    result = quantize(metric=fidelity, max_drop=EXACT - least)
    assert list(climbed(result)) == moved
    written = fidelity(ingot.Session(tmp_path / "m.ingot"))
    assert written >= least
    assert result.metric == {"original": EXACT, "model": pytest.approx(written)}


def test_without_a_limit_it_is_only_reported(quantize):
    scores = [np.float32(-500), 3]
    result = quantize(metric=lambda _: scores.pop())
    assert result.metric == {"original": 3, "model": -500}
    assert result.float_layers == []


def test_it_holds_beside_other_limits(quantize, fidelity):
    result = quantize(metric=fidelity, max_drop=EXACT - 45, min_sqnr={"other": 60})
    assert set(climbed(result)) == {"loud", "apart"}


@pytest.mark.parametrize(("score", "message"), [(0.5, "from 1 to 0.5"), (math.nan, "is nan")])
def test_a_limit_that_no_model_meets(quantize, tmp_path, score, message):
    first = [1]
    with pytest.raises(ingot.CheckError, match=message) as error:
        quantize(metric=lambda _: first.pop() if first else score, max_drop=0.1)
    assert error.value.result.metric.original == 1
    assert not (tmp_path / "m.ingot").exists()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"metric": lambda _: {}["mine"]}, KeyError, "mine"),
        ({"metric": lambda _: None}, TypeError, "returned NoneType"),
        ({"metric": lambda _: math.nan}, ingot.InvalidError, "must be finite"),
        ({"metric": lambda _: 1, "max_drop": -1}, ingot.InvalidError, "0 or more"),
        ({"metric": lambda _: 1, "max_drop": {"y": 1}}, ingot.InvalidError, "one number"),
    ],
)
def test_a_faulty_metric_ends_the_job(quantize, tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        quantize(**options)
    assert not (tmp_path / "m.ingot").exists()

"""Holds Ingot's figures against its targets."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from accuracy.catalog import LEAST_INT8_SHARE, Benchmark, Group
from accuracy.comparison import Comparison
from accuracy.ingot_runs import BUDGET, BUDGET_DB, DEFAULT
from accuracy.peer_tools import PEERS
from accuracy.results import Failure, Fidelity, Result

ALLOWED_DROP_POINTS = 0.5
ALLOWED_SHORTFALL_DB = 1
STREAM_DB = 30


@dataclass(frozen=True)
class Verdict:
    target: str
    figures: str = ""
    # None if a figure that it needs is missing.
    met: bool | None = None


def _share(share: float | None, least: float, target: str) -> Verdict:
    target = f"{target} at least {least:.0%} in int8"
    return Verdict(target) if share is None else Verdict(target, f"{share:.1%}", share >= least)


def _margins_db(ours: Fidelity, peers: Sequence[Fidelity]) -> list[float]:
    """For each output, over the peer that is better on that output."""
    return [db - max(peer.sqnr_db[name] for peer in peers) for name, db in ours.sqnr_db.items()]


def _against_peers(group: Group, ours: Fidelity, peers: Sequence[Fidelity]) -> Iterator[Verdict]:
    if len(peers) < len(PEERS):
        yield Verdict("at least as faithful as the better peer")
        return
    margins = _margins_db(ours, peers)
    worst, mean = min(margins), statistics.fmean(margins)
    if group is Group.STANDARD:
        best = max(peer.agreement for peer in peers)
        figures = f"{ours.agreement:.2%} against {best:.2%}"
        yield Verdict("agreement at least the better peer's", figures, ours.agreement >= best)
        yield Verdict("SQNR at least the better peer's", f"{worst:+.1f} dB", worst >= 0)
    else:
        target = f"no output more than {ALLOWED_SHORTFALL_DB} dB under the better peer's"
        yield Verdict(target, f"{worst:+.1f} dB", worst >= -ALLOWED_SHORTFALL_DB)
        yield Verdict("mean SQNR above the better peer's", f"{mean:+.1f} dB", mean > 0)


def _task_targets(benchmark: Benchmark, ours: Fidelity) -> Iterator[Verdict]:
    if benchmark.group is Group.STANDARD and (metric := ours.metric):
        allowed = ALLOWED_DROP_POINTS + metric.standard_error
        yield Verdict(
            f"metric drops at most {ALLOWED_DROP_POINTS} plus one standard error",
            f"{metric.drop:.2f} against {allowed:.2f}",
            metric.drop <= allowed,
        )
    if (least := benchmark.least_agreement) is not None:
        target = f"agreement at least {least:.0%}"
        yield Verdict(target, f"{ours.agreement:.2%}", ours.agreement >= least)


def _default_targets(comparison: Comparison, ours: Result) -> Iterator[Verdict]:
    group, share = comparison.benchmark.group, ours.int8_share
    if group is Group.STREAM:
        target = "has layers in int8"
        yield Verdict(target) if share is None else Verdict(target, f"{share:.1%}", share > 0)
        for name, db in ours.fidelity.sqnr_db.items():
            target = f"`{name}` holds {STREAM_DB} dB over the stream"
            yield Verdict(target, f"{db:.1f} dB", db >= STREAM_DB)
        return
    peers = [peer.fidelity for peer in comparison.peers.values() if isinstance(peer, Result)]
    yield _share(share, LEAST_INT8_SHARE, "has")
    yield from _against_peers(group, ours.fidelity, peers)
    yield from _task_targets(comparison.benchmark, ours.fidelity)


def _budget_targets(benchmark: Benchmark, ours: Result) -> Iterator[Verdict]:
    worst = min(ours.fidelity.sqnr_db.values())
    flag = f"`--min-sqnr {BUDGET_DB}`"
    yield Verdict(f"{flag} holds on unseen samples", f"{worst:.1f} dB", worst >= BUDGET_DB)
    if (least := benchmark.least_share_in_budget) is not None:
        yield _share(ours.int8_share, least, f"{flag} keeps")


def verdicts(comparison: Comparison) -> Iterator[Verdict]:
    """For the runs of Ingot that the comparison holds."""
    for run, outcome in comparison.ingot.items():
        if run not in {DEFAULT, BUDGET}:
            yield Verdict(f"the QDQ file runs in {run}", met=isinstance(outcome, Result))
        elif isinstance(outcome, Failure):
            yield Verdict(f"quantizes ({outcome.setting})", met=False)
        elif run == DEFAULT:
            yield from _default_targets(comparison, outcome)
        else:
            yield from _budget_targets(comparison.benchmark, outcome)

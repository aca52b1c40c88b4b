"""All that has been measured of one model."""

from dataclasses import dataclass

from accuracy import results
from accuracy.catalog import Benchmark
from accuracy.ingot_runs import RUN_NAMES, result_file
from accuracy.peer_search import PeerSearch
from accuracy.peer_tools import PEERS
from accuracy.results import Outcome
from accuracy.workspace import Workspace


@dataclass(frozen=True)
class Comparison:
    """What has not been measured is absent."""

    benchmark: Benchmark
    # Each peer's best, by its name.
    peers: dict[str, Outcome]
    # By the name of the run.
    ingot: dict[str, Outcome]


def with_peers(workspace: Workspace, ingot: dict[str, Outcome], limit: int | None) -> Comparison:
    peers = {peer.name: best for peer in PEERS if (best := PeerSearch(workspace, peer).best(limit))}
    return Comparison(workspace.benchmark, peers, ingot)


def stored(workspace: Workspace) -> Comparison:
    ingot = {
        run: found for run in RUN_NAMES if (found := results.load(result_file(workspace, run)))
    }
    return with_peers(workspace, ingot, limit=None)

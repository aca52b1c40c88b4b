"""What the peers' settings and the tables need to know about this CPU."""

from functools import cache
from typing import Any

import cpuinfo


@cache
def _cpu() -> dict[str, Any]:
    return dict(cpuinfo.get_cpu_info())


def has_vnni() -> bool:
    """Without VNNI, the peers' sums of full-range int8 weights saturate."""
    return any("vnni" in flag for flag in _cpu()["flags"])


def has_bf16() -> bool:
    return any("bf16" in flag for flag in _cpu()["flags"])


def describe() -> str:
    return f"{_cpu()['brand_raw']}, {'with' if has_vnni() else 'no'} VNNI"

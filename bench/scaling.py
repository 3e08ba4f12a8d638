"""The model of docs/cluster.md: its costs are measured on one and two ranks, and it is checked on more."""

from __future__ import annotations

import math
import os
from collections.abc import Callable

from measure import Table
from tools import Outcome

Run = Callable[[int], Outcome]
CHECKED_RANKS = (4, 8)


def total(outcome: Outcome, *keys: str) -> float:
    return float(sum(rank[key] for rank in outcome.search["per_rank"] for key in keys))


def seconds_per_level(corridor: Run) -> float:
    """Beyond the work of expanding it, on two ranks."""
    one, two = corridor(1).search, corridor(2).search
    return float((two["seconds"] - one["seconds"] / 2) / two["depth"])


def check_model(corridor: Run, models: list[tuple[str, Run]]) -> None:
    level = seconds_per_level(corridor)
    costs = ("c, ns", "x, ns", "b, bytes", "e, ns")
    errors = ("seconds / projected", "bytes / projected")
    title = f"Scaling, with a = {1e6 * level:.1f} µs"
    table = Table(title, "model", "ranks", *costs, "projected, s", "measured, s", *errors)
    for name, run in models:
        one, two = run(1), run(2)
        edges = one.transitions
        # On two ranks, half of the edges cross.
        local = one.search["seconds"] / edges
        busy = total(two, "working_seconds", "communicating_seconds") / edges
        crossing = 2 * (busy - local)
        size = 2 * total(two, "bytes_sent") / edges
        endpoint = total(two, "communicating_seconds") / total(two, "bytes_sent")
        for ranks in CHECKED_RANKS:
            many, share = run(ranks), 1 - 1 / ranks
            cores = min(ranks, len(os.sched_getaffinity(0)))
            projected = edges * (local + share * crossing) / cores
            projected += one.search["depth"] * level * math.log2(ranks)
            table.add(
                name,
                ranks,
                1e9 * local,
                1e9 * crossing,
                size,
                1e9 * endpoint,
                projected,
                many.search["seconds"],
                many.search["seconds"] / projected,
                total(many, "bytes_sent") / (edges * share * size),
            )
    table.summarise(*costs, *errors)

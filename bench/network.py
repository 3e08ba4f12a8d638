"""Two ranks on two hosts of cluster/testbed, over TCP, with a slow link and with delay. It needs root."""

from __future__ import annotations

import fcntl
import json
import os
import select
import statistics
import struct
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness import ROOT, environment
from measure import Table, measure
from suite import WHOLE_SPACE, Bench
from tools import Model

TESTBED = str(ROOT / "cluster" / "testbed")
HOSTS = ("n1", "n2")
# From linux/if_tun.h.
TUNSETIFF, IFF_TUN_NO_PI = 0x400454CA, 0x1001
LARGEST_PACKET = 60000


def on(site: Path, host: str, *command: str) -> str:
    return measure([TESTBED, "on", str(site), host, *command], site).output


def pass_on_late(ends: list[int], delay: float, done: threading.Event) -> None:
    waiting: deque[tuple[float, int, bytes]] = deque()
    while not done.is_set():
        patience = max(0.0, waiting[0][0] - time.monotonic()) if waiting else 0.1
        for end in select.select(ends, [], [], patience)[0]:
            other = ends[1 - ends.index(end)]
            waiting.append((time.monotonic() + delay, other, os.read(end, LARGEST_PACKET)))
        while waiting and waiting[0][0] <= time.monotonic():
            os.write(*waiting.popleft()[1:])


@contextmanager
def delayed_link(site: Path, delay: float) -> Iterator[str]:
    """A second link between the hosts, through this process, since many kernels lack netem."""
    ends = []
    for number, host in enumerate(HOSTS, 1):
        name = f"late{os.getpid()}"
        ends.append(os.open("/dev/net/tun", os.O_RDWR))
        fcntl.ioctl(ends[-1], TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN_NO_PI))
        measure(["ip", "link", "set", name, "netns", on(site, host, "ip", "netns", "identify").strip()], site)
        on(site, host, "ip", "address", "add", f"10.78.0.{number}/24", "dev", name)
        on(site, host, "ip", "link", "set", name, "mtu", str(LARGEST_PACKET), "up")
    done = threading.Event()
    relay = threading.Thread(target=pass_on_late, args=(ends, delay, done))
    relay.start()
    try:
        yield "10.78.0.0/24"
    finally:
        done.set()
        relay.join()
        for end in ends:
            os.close(end)


@contextmanager
def cable(site: Path, rate: str = "") -> Iterator[str]:
    shaped = HOSTS if rate else ()
    for host in shaped:
        on(site, host, *f"tc qdisc add dev eth0 root tbf rate {rate} burst 128k latency 50ms".split())
    try:
        yield "10.77.0.0/24"
    finally:
        for host in shaped:
            on(site, host, *"tc qdisc delete dev eth0 root".split())


def search_seconds(bench: Bench, site: Path, subnet: str, model: Model, states: int) -> float:
    result = site / "result.json"
    command = [TESTBED, "on", str(site), HOSTS[0], "srun", "--mpi=pmix", "-w", ",".join(HOSTS)]
    command += [bench.trawl.program, "check", str(model.path), *model.defines, *WHOLE_SPACE, "--no-reduce"]
    command += ["--threads", "1", "--quiet", "--json", str(result)]
    settings = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": subnet}
    measure(command, site, (0, 10), environment(bench.trawl.scratch / "warm", **settings))
    search = json.loads(result.read_text(encoding="utf-8"))["searches"][0]
    if search["states"] != states or len(search["per_rank"]) != len(HOSTS):
        raise RuntimeError(f"{model.name}: {search['states']} states on {len(search['per_rank'])} ranks")
    return float(search["seconds"])


def network(bench: Bench) -> None:
    site = bench.trawl.scratch / "site"
    links: dict[str, Callable[[], AbstractContextManager[str]]] = {
        "TCP": lambda: cable(site),
        "at 1 Gbit/s": lambda: cable(site, "1gbit"),
        "at 100 Mbit/s": lambda: cable(site, "100mbit"),
        "with 1 ms of delay each way": lambda: delayed_link(site, 0.001),
    }
    alone = [(model, bench.ours(model, row, 1)) for model, row in bench.standard()]
    table = Table(
        "Two hosts against one rank, the search alone", "link", "geometric mean", "least", "greatest"
    )
    measure([TESTBED, "up", str(site)], bench.trawl.scratch)
    try:
        for name, link in links.items():
            with link() as subnet:
                ratios = [
                    one.search["seconds"] / search_seconds(bench, site, subnet, model, one.states)
                    for model, one in alone
                ]
            table.add(name, statistics.geometric_mean(ratios), min(ratios), max(ratios))
    finally:
        measure([TESTBED, "down", str(site)], bench.trawl.scratch)

#!/usr/bin/env python3
"""Compare a cluster with the embedded store on one tree, then break the cluster.

Run it under `cargo xtask opensearch --replicated`, on Linux. It fails if an answer differs.
The steps: `index` the tree into both stores; time each question for `latency`; kill an indexer
and then a node, for `failures`.
"""

import argparse
import json
import os
import resource
import shlex
import signal
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOSTS = os.environ["SYMTRAIL_TEST_OPENSEARCH"]
NODES = [int(pid) for pid in os.environ["SYMTRAIL_TEST_NODES"].split()]
CLUSTER = f"{HOSTS}/trial"
ROUNDS = 5
SECONDS_OF_LOAD = 15
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask_cluster(method: str, path: str, body: Any = None) -> Any:
    """Ask the second node, which is the one that survives."""
    url = f"http://{HOSTS.split(',')[1]}/{path}"
    data, headers = body and json.dumps(body).encode(), {"content-type": "application/json"}
    with DIRECT.open(urllib.request.Request(url, data, headers, method=method)) as answer:
        return json.load(answer)


def rows_index() -> str:
    return next(str(name) for name in ask_cluster("GET", "trial.*") if name != "trial.root")


def statistics_of_rows() -> Any:
    path = f"{rows_index()}/_stats?include_segment_file_sizes"
    return ask_cluster("GET", path)["_all"]["primaries"]


def cpu_seconds() -> tuple[float, float]:
    """Of our finished children, and of the nodes."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    stats = [Path(f"/proc/{pid}/stat").read_text().split() for pid in NODES]
    ticks = sum(int(stat[13]) + int(stat[14]) for stat in stats)
    return children.ru_utime + children.ru_stime, ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def timed(label: str) -> Iterator[None]:
    start, (own, nodes) = time.monotonic(), cpu_seconds()
    yield
    seconds, (own_after, nodes_after) = time.monotonic() - start, cpu_seconds()
    cpu = f"{own_after - own:.1f} s in symtrail, {nodes_after - nodes:.1f} s in the nodes"
    print(f"{label}: {seconds:.1f} s; CPU {cpu}")


@dataclass
class Trial:
    binary: str
    tree: str
    embedded: str
    questions: list[str]
    port: int

    def run(self, *arguments: str) -> bytes:
        return subprocess.run([self.binary, *arguments], stdout=subprocess.PIPE, check=True).stdout

    def ask(self, question: str, *where: str) -> bytes:
        return self.run(*shlex.split(question), "--json", *where)

    def expected(self) -> dict[str, bytes]:
        return {it: self.ask(it, "--index", self.embedded) for it in self.questions}

    @contextmanager
    def server(self, index: str, port: int) -> Iterator[tuple[str, str]]:
        """Yield the arguments that ask it."""
        command = [self.binary, "serve", "--index", index, "--listen", f"127.0.0.1:{port}"]
        where = ("--server", f"http://127.0.0.1:{port}")
        with subprocess.Popen([*command, "--read-only"], stderr=subprocess.DEVNULL) as process:
            try:
                probe = [self.binary, "status", *where]
                while subprocess.run(probe, capture_output=True, check=False).returncode:
                    if process.poll() is not None:
                        sys.exit(f"{shlex.join(command)} failed")
                    time.sleep(0.3)
                yield where
            finally:
                process.kill()

    def index(self) -> None:
        settings = {"number_of_shards": 2, "number_of_replicas": 1}
        template = {"index_patterns": ["trial.*"], "template": {"settings": settings}}
        ask_cluster("PUT", "_index_template/trial", template)
        for index in self.embedded, CLUSTER:
            with timed(f"index into {index}"):
                self.run("index", self.tree, "--no-history", "--index", index)
        size = sum(path.stat().st_size for path in Path(self.embedded).iterdir())
        ask_cluster("POST", f"{rows_index()}/_flush")
        rows = statistics_of_rows()
        files = {kind: it["size_in_bytes"] for kind, it in rows["segments"]["file_sizes"].items()}
        print(
            f"embedded {size / 1e6:.0f} MB; one copy {sum(files.values()) / 1e6:.0f} MB in "
            f"{rows['docs']['count']} rows, of which {files['fdt'] / 1e6:.0f} MB for recovery"
        )

    def latency(self) -> None:
        with ExitStack() as stack:
            stores = [self.embedded, CLUSTER]
            places = [("--index", index) for index in stores]
            for number, index in enumerate(stores):
                places.append(stack.enter_context(self.server(index, self.port + number)))
            print("median ms: embedded, cluster, embedded server, cluster server")
            for question, expected in self.expected().items():
                times: list[list[float]] = [[] for _ in places]
                for _ in range(ROUNDS):
                    for where, taken in zip(places, times):
                        start = time.monotonic()
                        if self.ask(question, *where) != expected:
                            sys.exit(f"{question} differs with {shlex.join(where)}")
                        taken.append(1000 * (time.monotonic() - start))
                print(question, *(f"{statistics.median(it):.0f}" for it in times), sep=" | ")

    def failures(self) -> None:
        expected = self.expected()
        self.kill_indexer(expected)
        self.kill_node(expected)

    def kill_indexer(self, expected: dict[str, bytes]) -> None:
        """A copy writes every file again, so there is time to kill it."""
        def written() -> int:
            return int(statistics_of_rows()["indexing"]["index_total"])

        expected = expected | {"status": self.ask("status", "--index", CLUSTER)}
        before = written()
        with subprocess.Popen([self.binary, "copy-index", self.embedded, CLUSTER]) as indexer:
            while indexer.poll() is None and written() == before:
                time.sleep(0.02)
            indexer.kill()
        if indexer.returncode != -signal.SIGKILL:
            sys.exit("the indexer ended before it could be killed")
        ask_cluster("POST", f"{rows_index()}/_refresh")
        if any(self.ask(it, "--index", CLUSTER) != answer for it, answer in expected.items()):
            sys.exit("a killed indexer changed an answer")
        print(f"indexer killed after {written() - before} rows: the answers are unchanged")

    def kill_node(self, expected: dict[str, bytes]) -> None:
        """Each question is a new process, so that no cache can hide a failure."""
        ask_cluster("GET", "_cluster/health?wait_for_status=green")
        end = time.monotonic() + SECONDS_OF_LOAD

        def load() -> list[tuple[float, float]]:
            spans = []
            while time.monotonic() < end:
                for question, answer in expected.items():
                    start = time.monotonic()
                    if self.ask(question, "--index", CLUSTER) != answer:
                        sys.exit(f"{question} got a wrong answer")
                    spans.append((start, time.monotonic()))
            return spans

        with ThreadPoolExecutor() as pool:
            clients = [pool.submit(load) for _ in range(3)]
            time.sleep(SECONDS_OF_LOAD / 5)
            os.kill(NODES[0], signal.SIGKILL)
            killed = time.monotonic()
            spans = [span for client in clients for span in client.result()]
        after = sum(finish > killed for _, finish in spans)
        slowest = max(finish - start for start, finish in spans)
        print(f"node killed: {len(spans)} right answers, {after} after it, slowest {slowest:.1f} s")
        self.run("index", str(Path(__file__).parent), "--no-history", "--index", CLUSTER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("tree")
    parser.add_argument("embedded", help="the directory for the embedded index")
    parser.add_argument("questions", nargs="+", help="such as 'def main'")
    parser.add_argument("--port", type=int, default=9260, help="for the first of two servers")
    parser.add_argument("--steps", default="index,latency,failures")
    arguments = vars(parser.parse_args())
    steps = arguments.pop("steps").split(",")
    trial = Trial(**arguments)
    for step in steps:
        {"index": trial.index, "latency": trial.latency, "failures": trial.failures}[step]()


if __name__ == "__main__":
    main()

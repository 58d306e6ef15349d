#!/usr/bin/env python3
"""Tries a symtrail binary under kills, a full disk and many updates, and times a saved file.

Each trial fails at the first wrong answer. All but `save` work on trees that they generate.
"""

import argparse
import collections
import contextlib
import http.client
import json
import os
import random
import re
import resource
import shutil
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# The version of each file, by its number.
State = dict[int, int]


class Tree:
    """Files that each call `tally` twice, on lines that tell their version, through a macro too."""

    def __init__(self, root: Path, binary: Path, index: Path) -> None:
        self.root, self.binary, self.index = root, binary, index
        self.state: State = {}
        root.mkdir()
        (root / "get.h").write_text("#define GETTER(name) int get_##name(void);\n")

    def write(self, number: int, version: int) -> None:
        call = f"int use_{number}_{{}}(void) {{{{ return tally({version}); }}}}\n"
        filler = "".join(f"int filler_{number}_{version}_{line};\n" for line in range(60))
        start = "\n" * (version % 7) + f'#include "get.h"\nGETTER(v{number}_{version})\n'
        draft = self.root.parent / "draft"
        draft.write_text(start + call.format("a") + filler + call.format("b"))
        draft.rename(self.root / f"{number}.c")
        self.state[number] = version

    def command(self, *arguments: object) -> list[str]:
        return [str(it) for it in (self.binary, "--index", self.index, *arguments)]

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self.command(*arguments), capture_output=True, text=True, check=False)

    def succeed(self, *arguments: object) -> str:
        done = self.run(*arguments)
        assert done.returncode == 0, done
        return done.stdout

    def indexed(self) -> State:
        """What the index answers. It must be sound, and have its derived names too."""
        done = self.run("refs", "tally", "--json", "--project", self.root.name)
        if "there is no index" in done.stderr or "there is no project" in done.stderr:
            return {}
        assert done.returncode < 2, done
        self.succeed("verify")
        state = state_of([json.loads(line) for line in done.stdout.splitlines()])
        if state:
            newest = max(state, key=lambda number: state[number])
            self.succeed("def", f"get_v{newest}_{state[newest]}", "--project", self.root.name)
        return state

    def edit(self, chance: random.Random, files: int) -> None:
        version = max(self.state.values(), default=0) + 1
        for number in chance.sample(range(files), files // 3) if self.state else range(files):
            self.write(number, version)

    def finish(self) -> None:
        """The next run reaches the new state, and leaves no file that the index does not name."""
        self.succeed("index", self.root)
        assert self.indexed() == self.state
        named = {it["name"] for it in json.loads((self.index / "root.json").read_text())["segments"]}
        assert {it.name for it in self.index.glob("*.segment")} == named


def state_of(records: list[Any]) -> State:
    """Fails unless the lines of each file are all those of one version."""
    calls = collections.defaultdict(list)
    for record in records:
        version = int(re.findall(r"tally\((\d+)\)", record["text"])[0])
        calls[int(record["path"].removesuffix(".c"))].append((version, record["line"] - version % 7))
    for number, found in calls.items():
        assert sorted(found) == [(found[0][0], 3), (found[0][0], 64)], (number, found)
    return {number: found[0][0] for number, found in calls.items()}


def kills(options: argparse.Namespace, tree: Tree, chance: random.Random) -> None:
    extra = tree.root.parent / "extra"
    extra.mkdir()
    (extra / "a.c").write_text("int extra;\n")
    tally: collections.Counter[str] = collections.Counter()
    lasts: dict[str, float] = {}
    while tally.total() < options.count:
        phase = ["indexing", "updating", "compacting"][tally.total() % 3]
        old, command = dict(tree.state), tree.command("index", tree.root)
        tree.edit(chance, options.files)
        if phase == "indexing":
            shutil.rmtree(tree.index, ignore_errors=True)
            old = {}
        elif phase == "compacting":
            # Removing a project compacts all that updates have left.
            tree.succeed("index", tree.root, extra)
            old, command = dict(tree.state), tree.command("remove", "extra")
        start = time.monotonic()
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.wait(chance.uniform(0, lasts[phase]) if phase in lasts else None) == 0
                lasts[phase] = time.monotonic() - start
            except subprocess.TimeoutExpired:
                process.kill()
        left = tree.indexed()
        assert left in (old, tree.state), phase
        if process.returncode == -signal.SIGKILL:
            tally[f"{phase}, {'new' if left == tree.state != old else 'old'} state"] += 1
        tree.finish()
    print(f"{options.count} kills left a whole index: {dict(sorted(tally.items()))}")


def full_disk(options: argparse.Namespace, tree: Tree, chance: random.Random) -> None:
    @contextlib.contextmanager
    def room_for(size: int) -> Iterator[Callable[[], None]]:
        """Yields what a child must do first."""
        def limit_files() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        if not options.disk:
            yield limit_files
            return
        with tempfile.TemporaryFile(dir=options.disk) as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(options.disk).free - size)
            yield lambda: None

    tree.edit(chance, options.files)
    tree.finish()
    failures, needed = 0, size_of(tree.index) // 2
    while failures < options.count:
        old = dict(tree.state)
        tree.edit(chance, options.files)
        with room_for(chance.randrange(needed)) as prepare:
            command = tree.command("index", tree.root)
            done = subprocess.run(command, capture_output=True, preexec_fn=prepare, check=False)
            assert tree.indexed() in (old, tree.state)
        assert done.returncode == 0 or b"cannot write" in done.stderr, done
        failures += done.returncode != 0
        tree.finish()
    print(f"{failures} runs on a full {'disk' if options.disk else 'quota'} left a whole index")


def writers(options: argparse.Namespace, tree: Tree, chance: random.Random) -> None:
    """Kills some of four runs that write one index at once. Two of the trees are forks of each other."""
    trees = [Tree(tree.root.with_name(f"tree{number}"), tree.binary, tree.index) for number in range(3)]
    for each in trees:
        each.edit(chance, options.files)
        each.succeed("index", each.root)
    extra, killed, longest = tree.root.with_name("extra"), 0, 0.0
    while killed < options.count:
        shutil.copytree(trees[2].root, extra, dirs_exist_ok=True)
        tree.succeed("index", extra)
        old, seed = [dict(each.state) for each in trees], chance.random()
        for number, each in enumerate(trees):
            each.edit(random.Random(seed + number // 2), options.files)
        # Removing a project compacts the index while the others are written.
        commands = [tree.command("index", each.root) for each in trees] + [tree.command("remove", "extra")]
        start = time.monotonic()
        runs = [subprocess.Popen(command, stderr=subprocess.PIPE) for command in commands]
        for run in chance.sample(runs, 2) if longest else []:
            time.sleep(chance.uniform(0, longest / 2))
            run.kill()
        for run in runs:
            said = run.communicate()[1]
            assert run.returncode in (0, -signal.SIGKILL), said
            killed += run.returncode != 0
        longest = longest or time.monotonic() - start
        for each, before, run in zip(trees, old, runs):
            left = each.indexed()
            assert left == each.state or (run.returncode != 0 and left == before), each.root
        for each in trees:
            each.finish()
    print(f"{killed} kills among writers of one index left every project whole")


def migration(options: argparse.Namespace, tree: Tree, chance: random.Random) -> None:
    """Kills the first command that opens an index of format 1, whose sources are gone."""
    first_format = Path(__file__).parents[2] / "symtrail/tests/formats/1"
    killed, longest = 0, None
    while killed < options.count:
        shutil.rmtree(tree.index, ignore_errors=True)
        shutil.copytree(first_format, tree.index)
        start = time.monotonic()
        with subprocess.Popen(tree.command("def", "checkout"), stdout=subprocess.DEVNULL) as process:
            try:
                assert process.wait(longest and chance.uniform(0, longest)) == 0
                longest = longest or time.monotonic() - start
            except subprocess.TimeoutExpired:
                process.kill()
                killed += 1
        assert "offers.c:2" in tree.succeed("def", "get_discount")
        assert "Open the shop" in tree.succeed("log", "--grep", "open")
        tree.succeed("verify")
    print(f"{killed} kills during a migration left a whole index")


def size_of(directory: Path) -> int:
    size = 0
    for path in directory.iterdir():
        with contextlib.suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


class Client:
    def __init__(self, address: str) -> None:
        self.connection = http.client.HTTPConnection(address, timeout=600)

    def ask(self, question: str, **fields: object) -> list[Any]:
        self.connection.request("POST", f"/api/v2/{question}", json.dumps(fields))
        response = self.connection.getresponse()
        answer = json.load(response)
        assert response.status == 200 and answer["summary"]["coverage"] == "complete", answer
        return list(answer["items"])

    def wait_for(self, word: str) -> None:
        deadline = time.monotonic() + 600
        while not self.ask("search", query=word):
            assert time.monotonic() < deadline, f"{word} never became searchable"
            time.sleep(0.01)


@contextlib.contextmanager
def serving(options: argparse.Namespace, index: Path, root: Path) -> Iterator[tuple[str, int]]:
    """Yields the server's address and process id."""
    command = [options.binary, "serve", root, "--index", index, "--listen", options.listen]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as server:
        try:
            while not (found := re.search(r"http://(.*)/", Path(log.name).read_text())):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.05)
            yield found[1], server.pid
        finally:
            server.terminate()
        said = Path(log.name).read_text()
        assert server.wait() == 0 and "ERROR" not in said, said


def updates(options: argparse.Namespace, tree: Tree, _: random.Random) -> None:
    files, done = options.files, threading.Event()
    for version in range(files):
        tree.write(version, version)
    tree.finish()

    def read(address: str) -> int:
        client, answers, newest = Client(address), 0, 0
        while not done.is_set():
            # The files are written in turn, so any one state holds a run of versions.
            versions = sorted(state_of(client.ask("references", target="tally")).values())
            assert versions == list(range(versions[0], versions[0] + files)), versions
            assert versions[-1] >= newest, "an answer was older than the one before"
            answers, newest = answers + 1, versions[-1]
        return answers

    samples = []
    with serving(options, tree.index, tree.root) as (address, pid), ThreadPoolExecutor() as pool:
        client, readers = Client(address), [pool.submit(read, address) for _ in range(2)]
        try:
            for version in range(files, files + options.count):
                tree.write(version % files, version)
                client.wait_for(f"filler_{version % files}_{version}_0")
                heap = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
                samples.append((size_of(tree.index) / 1e6, int(heap) * 1024 / 1e6))
        finally:
            done.set()
        answers = sum(reader.result() for reader in readers)
    print(f"{options.count} updates, and {answers} answers without an error or a mixture")
    step = options.count // 5
    for name, series in zip(["disk", "memory"], zip(*samples)):
        peaks = [max(series[fifth * step : (fifth + 1) * step]) for fifth in range(5)]
        print(f"peak {name} in each fifth, in MB:", *(f"{peak:.1f}" for peak in peaks))
        # Memory depends on timing too much for a check.
        assert name == "memory" or peaks[-1] < 1.5 * max(peaks[:3]), "the index keeps growing"


def save(options: argparse.Namespace, chance: random.Random) -> None:
    sources = sorted(options.tree.rglob(options.glob))
    saves, scans = [], []
    with serving(options, options.index, options.tree) as (address, _):
        client = Client(address)
        # The first round also waits for the server to compare the tree.
        for path in chance.sample(sources, options.count + 1):
            word, original = f"saved_{time.time_ns()}", path.read_bytes()
            start = time.monotonic()
            subprocess.run(["rg", "--count", word, options.tree], check=False)
            scans.append(time.monotonic() - start)
            draft = path.with_suffix(".draft")
            draft.write_bytes(original + f"int {word};\n".encode())
            start = time.monotonic()
            draft.rename(path)
            client.wait_for(word)
            saves.append(time.monotonic() - start)
            # The sweep that follows is no part of ripgrep's time.
            time.sleep(2)
    for name, times in [("saved until searchable", saves[1:]), ("one scan by ripgrep", scans[1:])]:
        print(f"{name}: median {statistics.median(times):.2f} s, {min(times):.2f} to {max(times):.2f}")


def main() -> None:
    trials = {"kills": kills, "full-disk": full_disk, "writers": writers, "migration": migration, "updates": updates}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("trial", choices=[*trials, "save"])
    parser.add_argument("count", type=int)
    parser.add_argument("--files", type=int, default=100, help="in the generated tree")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--listen", default="127.0.0.1:0")
    parser.add_argument("--disk", type=Path, help="full-disk: a small file system, else a quota")
    parser.add_argument("--tree", type=Path, help="save: a copy, whose files are replaced")
    parser.add_argument("--index", type=Path, help="save: its index")
    parser.add_argument("--glob", default="*.c", help="save: the files to choose from")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    if options.trial == "save":
        return save(options, chance)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Tree(Path(scratch, "tree"), options.binary, Path(options.disk or scratch, "index"))
        return trials[options.trial](options, tree, chance)


if __name__ == "__main__":
    main()

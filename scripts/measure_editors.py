#!/usr/bin/env python3
"""Measures the editors' and agents' fronts on an index of LLVM. It never writes to the index.

agreement: whether the command line, the API, LSP and MCP give the same target for sampled places.
bytes:     the size of MCP's answers to ten questions, beside that of ripgrep's output that holds them.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]
# A path, a line and a column in bytes, both from 1.
Place = tuple[str, int, int]

# Each with the call that answers it, and the narrowest plain ripgrep run that is sure to hold the answer.
QUESTIONS: list[tuple[str, str, Json, list[str]]] = [
    ("Who calls `CallExpr::setArg`?", "callers", {"target": "CallExpr::setArg"}, [r"\bsetArg\("]),
    ("Who calls `Function::getEntryCount`?", "callers", {"target": "Function::getEntryCount"}, [r"\bgetEntryCount\("]),
    ("Who calls `Loop::getName`?", "callers", {"target": "llvm::Loop::getName"}, [r"\bgetName\("]),
    ("Where is `Value::getType` defined?", "definition", {"target": "llvm::Value::getType"}, [r"\bgetType\(\) const"]),
    ("Where is `Instruction::Add` defined?", "definition", {"target": "llvm::Instruction::Add"}, ["-w", "Add", "llvm/include"]),
    ("Who writes `Value::SubclassData`?", "references", {"target": "llvm::Value::SubclassData", "role": "write"}, ["-w", "SubclassData"]),
    ("What derives from `CallExpr`?", "hierarchy", {"target": "clang::CallExpr", "relation": "derived"}, [r"public CallExpr\b"]),
    ("What overrides `TargetLowering::LowerCall`?", "hierarchy", {"target": "llvm::TargetLowering::LowerCall", "relation": "derived"}, [r"\bLowerCall\("]),
    ("What does `SimplifyCFGOpt::simplifyOnce` do?", "read", {"target": "SimplifyCFGOpt::simplifyOnce"}, ["-A", "80", "SimplifyCFGOpt::simplifyOnce"]),
    ("What does `LoopInfo.h` declare?", "outline", {"path": "llvm/include/llvm/Analysis/LoopInfo.h"}, ["^", "llvm/include/llvm/Analysis/LoopInfo.h"]),
]  # fmt: skip


class Peer:
    """JSON-RPC over a program's pipes: with headers as in LSP, or one message a line as in MCP."""

    def __init__(self, process: "subprocess.Popen[bytes]", has_headers: bool) -> None:
        assert process.stdin and process.stdout
        self.input: IO[bytes] = process.stdin
        self.output: IO[bytes] = process.stdout
        self.has_headers = has_headers

    def tell(self, method: str, params: Json, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) if self.has_headers else body + b"\n")
        self.input.flush()

    def ask(self, method: str, params: Json) -> Any:
        self.tell(method, params, id=1)
        while True:
            line = self.output.readline()
            if self.has_headers:
                self.output.readline()
                line = self.output.read(int(line.split(b":")[1]))
            message = json.loads(line)
            if message.get("id") == 1:
                return message["result"]

    def call(self, tool: str, arguments: Json) -> str:
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return str(result["content"][0]["text"])


@contextmanager
def running(command: list[str], *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    pipe = subprocess.PIPE
    with subprocess.Popen([*command, *arguments, "--read-only"], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            yield process
        finally:
            process.kill()


def agent(stack: ExitStack, command: list[str]) -> Peer:
    peer = Peer(stack.enter_context(running(command, "mcp", "--timeout", "600")), has_headers=False)
    client = {"name": "measure", "version": "1"}
    peer.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
    peer.tell("notifications/initialized", {})
    return peer


def records(command: list[str], *arguments: str) -> list[Json]:
    run = subprocess.run([*command, *arguments, "--json"], capture_output=True, check=False)
    assert run.returncode < 2, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def first_place(found: list[Json]) -> Place | None:
    return (found[0]["path"], found[0]["line"], found[0]["column"]) if found else None


def sample(command: list[str], tree: Path, count: int, seed: int) -> list[Place]:
    """Five uses of names from each of some source files, whether they are resolved or not."""
    chance = random.Random(seed)
    files = sorted(tree.glob("*/lib/**/*.cpp"))
    places: list[Place] = []
    for file in chance.sample(files, len(files)):
        path = str(file.relative_to(tree))
        uses = [it for it in records(command, "symbols", path) if it["role"] != "definition"]
        places += [(path, it["line"], it["column"]) for it in chance.sample(uses, min(5, len(uses)))]
        if len(places) >= count:
            break
    return places[:count]


def by_lsp(editor: Peer, tree: Path, place: Place) -> Place | None:
    def text(path: str, line: int) -> bytes:
        return (tree / path).read_bytes().split(b"\n")[line]

    path, line, column = place
    character = len(text(path, line - 1)[: column - 1].decode().encode("utf-16-le")) // 2
    position = {"line": line - 1, "character": character}
    found = editor.ask("textDocument/definition", {"textDocument": {"uri": (tree / path).as_uri()}, "position": position})
    if not found:
        return None
    path = str(Path(urllib.parse.unquote(found[0]["uri"].removeprefix("file://"))).relative_to(tree))
    start = found[0]["range"]["start"]
    before = text(path, start["line"]).decode().encode("utf-16-le")[: 2 * start["character"]]
    return path, start["line"] + 1, len(before.decode("utf-16-le").encode()) + 1


def agreement(command: list[str], tree: Path, count: int, seed: int) -> bool:
    with ExitStack() as stack:
        mcp = agent(stack, command)
        editor = Peer(stack.enter_context(running(command, "lsp")), has_headers=True)
        editor.ask("initialize", {"rootUri": tree.as_uri(), "capabilities": {}})
        log = stack.enter_context(running(command, "serve", "--listen", "127.0.0.1:0")).stderr
        assert log
        url = next(found[0] for line in log if (found := re.search(r"http://[\d.:]+", line.decode())))
        same = with_target = 0
        for place in sample(command, tree, count, seed):
            target = ":".join(map(str, place))
            body = json.dumps({"target": target, "limit": 1}).encode()
            request = urllib.request.Request(f"{url}/api/v2/definitions", body, {"content-type": "application/json"})
            with urllib.request.urlopen(request) as response:
                api = json.load(response)["items"]
            row = re.match(r"(.+)\n(\d+):(\d+)", mcp.call("definition", {"target": target}))
            answers = {
                "command line": first_place(records(command, "def", target, "--limit", "1")),
                "API": first_place(api),
                "LSP": by_lsp(editor, tree, place),
                "MCP": (row[1], int(row[2]), int(row[3])) if row else None,
            }
            if len(set(answers.values())) == 1:
                same += 1
                with_target += answers["API"] is not None
            else:
                print(target, answers)
    print(f"{same} of {count} places agree; {with_target} of those have a target")
    return same == count


def sizes(command: list[str], tree: Path, shows_answers: bool) -> None:
    print("| Question | Tool | Bytes | ripgrep | Bytes |\n|---|---|--:|---|--:|")
    with ExitStack() as stack:
        mcp = agent(stack, command)
        for question, tool, arguments, search in QUESTIONS:
            arguments = {**arguments, "max_bytes": 100_000}
            pages = [mcp.call(tool, arguments)]
            while cursor := re.search(r'cursor "(.+)"\.$', pages[-1]):
                pages.append(mcp.call(tool, {**arguments, "cursor": cursor[1]}))
            assert not pages[-1].endswith(("Nothing found.", "narrow the question.")), (question, pages[-1])
            # Headings spare ripgrep a path on each line, as they spare us.
            ripgrep = ["rg", "--heading", "-n", *search]
            theirs = subprocess.check_output(ripgrep, cwd=tree, stdin=subprocess.DEVNULL)
            ours = sum(len(page.encode()) for page in pages)
            print(f"| {question} | `{tool}` | {ours:,} | `{' '.join(search)}` | {len(theirs):,} |")
            if shows_answers:
                print(*pages, sep="\n", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["agreement", "bytes"])
    parser.add_argument("binary")
    parser.add_argument("index")
    parser.add_argument("tree", type=Path)
    parser.add_argument("--places", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--answers", action="store_true", help="print the answers on stderr")
    options = parser.parse_args()
    command, tree = [options.binary, "--index", options.index], options.tree.resolve()
    if options.measure == "bytes":
        sizes(command, tree, options.answers)
    elif not agreement(command, tree, options.places, options.seed):
        sys.exit(1)


if __name__ == "__main__":
    main()

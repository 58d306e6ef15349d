"""Measures how many of another tool's definitions the analyser finds.

Usage: agreement.py FACTS ast DIRECTORY
       agreement.py FACTS ctags DIRECTORY EXTENSION

FACTS is the built `facts` example. `ast` compares Python's functions and classes by line and
qualified name, in both directions. `ctags` counts the functions, methods and classes of Universal
Ctags that have a declaration of the same name within two lines. Misses go to stderr.
"""

import ast
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

KINDS = {"function", "func", "method", "singletonMethod", "subroutine", "generator", "class"}
BATCH = 500
# Ctags places a method of Objective-C at its brace, up to so many lines below its name.
SIGNATURE = 12


def run(command: list[str], files: list[str]) -> Iterator[str]:
    for start in range(0, len(files), BATCH):
        batch = command + files[start : start + BATCH]
        output = subprocess.run(batch, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        yield from output.stdout.decode(errors="replace").splitlines()


def declarations(facts: str, files: list[str]) -> list[tuple[str, int, str, str, str]]:
    rows = (line.split("\t", 4) for line in run([facts], files))
    return [(path, int(line), kind, name, qualified) for path, line, kind, name, qualified in rows]


def python_definitions(tree: ast.AST) -> Iterator[tuple[int, str]]:
    pending = [(tree, "")]
    while pending:
        node, prefix = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.lineno, prefix + node.name
            prefix += node.name + "."
        pending.extend((child, prefix) for child in ast.iter_child_nodes(node))


def against_ast(facts: str, files: list[str]) -> tuple[int, set[object]]:
    expected: set[object] = set()
    parsed = []
    for path in files:
        try:
            tree = ast.parse(Path(path).read_bytes())
        except (SyntaxError, ValueError):
            continue
        parsed.append(path)
        expected.update((path, line, name) for line, name in python_definitions(tree))
    rows = declarations(facts, parsed)
    found = {(path, line, name) for path, line, kind, _, name in rows if kind in KINDS}
    return len(expected | found), expected ^ found


def is_definition(path: str, line: int, name: str, kind: str) -> bool:
    """False for the tags that Ctags makes of things that define no named function or class."""
    lines = Path(path).read_text(errors="replace").split("\n")
    text, word = lines[line - 1], re.escape(name)
    match Path(path).suffix:
        case ".js":  # It takes every object literal for a class, and `a[key] =` for `a`.
            is_computed = re.search(rf"{word}(\.prototype)?\[", text)
            return not is_computed and (kind != "class" or bool(re.search("class|function", text)))
        case ".lua":  # It tags any line that holds the word `function`.
            return bool(re.search(rf"function\s+[\w.:]*{word}\b|\b{word}\s*=\s*function\b", text))
        case ".kt":  # It takes the parameters of a lambda for methods.
            return bool(re.search(rf"\b(fun|class|object|interface)\b[^{{=]*\b{word}\b", text))
        case ".ts":  # A constructor's signature has no name.
            return name != "new"
        case ".m":  # When it loses its way, it tags any word.
            start = rf"^\s*([-+]\s*(\(.*?\))?\s*{word}\b|@\w+\s+{word}\b)|^(\S.*)?\b{word}\s*\("
            return any(re.search(start, near) for near in lines[max(0, line - SIGNATURE) : line + 2])
    return True


def against_ctags(facts: str, files: list[str]) -> tuple[int, set[object]]:
    found = {(path, line, name) for path, line, _, name, _ in declarations(facts, files)}
    command = ["ctags", "--quiet", "--options=NONE", "--output-format=json", "--fields=NnKF"]
    command += ["--extras=-{anonymous}", "--map-ObjectiveC=+.m", "--languages=-MatLab", "-f", "-"]
    expected = {}
    for tag in map(json.loads, run(command, files)):
        if tag.get("kind") in KINDS and not re.match("<lambda>|Anonymous(Func|Class)", tag["name"]):
            # A selector goes by its first word, a qualified name by its last, a setter by its field.
            name = tag["name"].split(":")[0] if tag["path"].endswith(".m") else tag["name"]
            name = re.sub(r"(?<=\w)=$", "", re.split("[.:]", name.strip())[-1])
            expected[tag["path"], tag["line"], name] = tag["kind"]

    def is_found(path: str, line: int, name: str) -> bool:
        first = line - (SIGNATURE if path.endswith(".m") else 2)
        return any((path, near, name) in found for near in range(first, line + 3))

    unmatched = [tag for tag in expected if not is_found(*tag)]
    misses: set[object] = {tag for tag in unmatched if is_definition(*tag, expected[tag])}
    print(f"{len(unmatched) - len(misses)} tags set aside; ", end="")
    return len(expected) - len(unmatched) + len(misses), misses


def main(facts: str, oracle: str, directory: str, extension: str = "py") -> None:
    paths = Path(directory).rglob(f"*.{extension}")
    files = sorted(str(path) for path in paths if path.is_file() and "site-packages" not in path.parts)
    total, misses = {"ast": against_ast, "ctags": against_ctags}[oracle](facts, files)
    for miss in sorted(map(str, misses)):
        print(miss, file=sys.stderr)
    print(f"{total - len(misses)} of {total} ({1 - len(misses) / total:.2%}) in {len(files)} files")


if __name__ == "__main__":
    main(*sys.argv[1:])

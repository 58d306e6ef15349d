"""Scores `expand`, the targets of macro uses, and `conditions` against a configured Linux build.

Usage: score_kernel.py SYMTRAIL INDEX TREE BUILD [--seed N] [--uses N] [--files N]

Prepare BUILD in the tree, and keep what a build would run:

    make O=BUILD CC=clang-19 defconfig prepare
    make O=BUILD CC=clang-19 -n -k V=1 vmlinux modules > BUILD/dry-run.txt

With --print-defines, it prints the configuration as `--define` flags, for `symtrail index`.
Numbers that `__COUNTER__` makes are left out of the comparison. Misses go to stderr.
"""

import argparse
import json
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

USES_PER_FILE = 10
TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|\S""")
COUNTED = re.compile(r"(__UNIQUE_ID_\w*?|__compiletime_assert_)\d+")
INCLUDED_SOURCE = re.compile(r'#\s*include\s*"(.*?\.c)"')
LINE_MARKER = re.compile(r'# (\d+) "(.*?)"')


def ask(options: argparse.Namespace, *arguments: str) -> tuple[list[Record], str]:
    command = [options.symtrail, *arguments, "--json", "--index", options.index]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def compile_commands(tree: Path, build: Path) -> dict[str, list[str]]:
    """Gives the preprocessor's flags for each C file that the build compiles."""
    pattern = re.compile(rf"\s(clang\S* -Wp,-MMD[^;]*? -c -o \S+\.o {tree}/(\S+\.c))")
    commands = {}
    for line in (build / "dry-run.txt").read_text().splitlines():
        for command, path in pattern.findall(line)[-1:]:
            words = shlex.split(command)
            commands[path] = [words[0], *words[2:words.index("-c")]]
    return commands


def defines(build: Path, clang: str) -> Iterator[str]:
    """Gives the options of the configuration, and the macros by which headers know the compiler."""
    predefined = subprocess.check_output([clang, "-dM", "-E", "-xc", "/dev/null"], text=True)
    options = (build / "include/generated/autoconf.h").read_text()
    for name, value in re.findall(r"#define (CONFIG_\w+|__clang(?:_m\w+)?__) (.*)", options + predefined):
        yield f"--define={name}={value}"


def end_of_use(text: str, start: int, takes_arguments: bool) -> int:
    depth = 0
    for token in TOKEN.finditer(text, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if not takes_arguments or (depth == 0 and token.start() > start):
            return token.end()
    return len(text)


def preprocessed(options: argparse.Namespace, path: str, flags: list[str], uses: list[Record]) -> str:
    """Runs the preprocessor on a file in which marks enclose some uses of macros."""
    text = (options.tree / path).read_text(encoding="latin-1")
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    marks = []
    for number, use in enumerate(uses):
        start = starts[use["line"] - 1] + use["column"] - 1
        is_called = text[start + len(use["name"]):].lstrip().startswith("(")
        marks += [(start, f" begin_of_{number} "), (end_of_use(text, start, is_called), f" end_of_{number} ")]
    for offset, mark in sorted(marks, reverse=True):
        text = text[:offset] + mark + text[offset:]
    command = [*flags, "-E", "-dD", "-xc", "-iquote", str((options.tree / path).parent), "-"]
    source = f'#line 1 "{options.tree / path}"\n{text}'
    done = subprocess.run(command, input=source, cwd=options.build, check=False, capture_output=True,
                          encoding="latin-1")
    return done.stdout


def definition_before(output: str, end: int, name: str) -> tuple[str, int] | None:
    """Gives the file and the line of the last definition of a macro in the preprocessor's output."""
    found = [*re.finditer(rf"^#define {name}\b", output[:end], re.MULTILINE)]
    if not found:
        return None
    at = found[-1].start()
    start = output.rindex("\n# ", 0, at) + 1
    marker = LINE_MARKER.match(output, start)
    return (marker[2], int(marker[1]) + output.count("\n", start, at) - 1) if marker else None


def comparable(code: str) -> list[str]:
    return TOKEN.findall(COUNTED.sub(r"\1", re.sub(r"^#.*", "", code, flags=re.MULTILINE)))


def score_macros(options: argparse.Namespace, commands: dict[str, list[str]]) -> Iterator[tuple[str, bool]]:
    chance, count = random.Random(options.seed), 0
    for path in chance.sample(sorted(commands), len(commands)):
        uses = [it for it in ask(options, "symbols", path)[0] if it["kind"] == "macro" and it["role"] != "definition"]
        lines = (options.tree / path).read_text(encoding="latin-1").split("\n")
        uses = [it for it in uses if not lines[it["line"] - 1].lstrip().startswith("#")
                and not lines[it["line"] - 2].endswith("\\")]
        uses = chance.sample(uses, min(len(uses), USES_PER_FILE))
        output = preprocessed(options, path, commands[path], uses)
        for number, use in enumerate(uses):
            marked = re.search(rf"(?<=\s)begin_of_{number}\s(?![^\n]*\\?\"\s*\))(.*?)\send_of_{number}\s", output, re.DOTALL)
            defined = marked and definition_before(output, marked.start(), use["name"])
            # The use lies in an arm that is not compiled, or another macro has quoted or pasted it.
            if not marked or not defined or use["name"] + "(" in marked[1].replace(" ", "")[:len(use["name"]) + 1]:
                continue
            place = f"{path}:{use['line']}:{use['column']}"
            wanted = comparable(re.sub(r"\b(begin|end)_of_\d+\b ?", "", marked[1]))
            found, error = ask(options, "expand", place)
            got = comparable(found[0]["expansion"]) if found else [error]
            if got != wanted:
                at = next((n for n, pair in enumerate(zip(got, wanted, strict=False)) if pair[0] != pair[1]), 0)
                print(f"{place} {use['name']}: {' '.join(got[at:at + 8])} is not {' '.join(wanted[at:at + 8])}", file=sys.stderr)
            yield "expansions", got == wanted
            if defined[0].startswith(str(options.tree)):
                target = use["target"]
                is_same = (Path(defined[0]).resolve(), defined[1]) == (options.tree / target["path"], target["line"])
                if not is_same:
                    print(f"{place} {use['name']}: leads to {target}, not {defined}", file=sys.stderr)
                yield "targets", is_same
            count += 1
            if count == options.uses:
                return


def score_conditions(options: argparse.Namespace, commands: dict[str, list[str]]) -> Iterator[tuple[str, bool]]:
    """Half of the sample is built, which a uniform one would hardly be.

    A file that a built one includes is left out, since the build's log does not say if it is read.
    """
    chance = random.Random(options.seed)
    sources = sorted(str(it.relative_to(options.tree)) for it in options.tree.rglob("*.c"))
    texts = {it: (options.tree / it).read_text(errors="replace") for it in sources if it in commands}
    included = {Path(name).name for text in texts.values() for name in INCLUDED_SOURCE.findall(text)}
    others = [it for it in sources if it not in commands and Path(it).name not in included]
    for path in chance.sample(sorted(commands), options.files // 2) + chance.sample(others, options.files // 2):
        _, notes = ask(options, "conditions", path, "--dot-config", str(options.build / ".config"))
        is_right = f"it is {'' if path in commands else 'not '}built" in notes.replace("whether it is built", "")
        if not is_right:
            print(f"{path}: {'' if path in commands else 'not '}built, but: {notes.strip()}", file=sys.stderr)
        yield "conditions", is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("symtrail")
    parser.add_argument("index")
    parser.add_argument("tree", type=Path)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--uses", type=int, default=500)
    parser.add_argument("--files", type=int, default=500)
    parser.add_argument("--print-defines", action="store_true")
    options = parser.parse_args()
    commands = compile_commands(options.tree, options.build)
    if options.print_defines:
        print("\n".join(defines(options.build, next(iter(commands.values()))[0])))
        return
    results = [*(score_macros(options, commands) if options.uses else []), *score_conditions(options, commands)]
    asked, right = Counter(name for name, _ in results), Counter(name for name, is_right in results if is_right)
    print(", ".join(f"{name} {right[name]} of {count}" for name, count in asked.items()))


if __name__ == "__main__":
    main()

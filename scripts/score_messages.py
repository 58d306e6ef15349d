#!/usr/bin/env python3
"""How often a plain search for a message starts with the line that prints it.

The messages are made from a tree's own format strings (`printk`, `pr_*` and `dev_*`) or from its
TableGen diagnostics, with values and a prefix filled in. A literal counts as right wherever the
same text stands, since nothing in a message tells such copies apart.
"""
from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path

LITERALS = r'((?:"(?:[^"\\\n]|\\.)*"\s*)+)'
FORMAT = re.compile(
    r"\b(?:(?:pr|printk)\w*\(\s*(?:KERN_\w+\s*)?|dev_(?:err|warn|info|notice)\([^,\n]+,\s*)"
    + LITERALS
    + "[,)]"
)
DIAGNOSTIC = re.compile(r"\b(?:Error|Warning|Extension|ExtWarn|Note)<\s*" + LITERALS + ">")
CONVERSION = re.compile(r"%[-+#0-9.*]*(?:p[A-Za-z0-9]*|[hlLzt]*([a-zA-Z%]))")
CHOICE = re.compile(r"%([a-z]+)\{([^{}]*)\}[0-9]*(?:,[0-9])*")
NAMES = ["sda1", "eth0", "nvme0n1", "widget", "count", "Foo", "std::string", "int *"]


def filled_format(text: str, chance: random.Random) -> str:
    def value(found: re.Match[str]) -> str:
        kind = found[1] or "p"
        values = {"%": "%", "s": chance.choice(NAMES[:4]), "c": "x", "p": "ffff8881"}
        return values.get(kind, str(chance.choice([0, 3, 22, 110, 4096])))

    prefix = chance.choice(["", "[   12.345678] ", "Mar  3 10:00:01 host kernel: "])
    return prefix + CONVERSION.sub(value, text)


def filled_diagnostic(text: str, chance: random.Random) -> str:
    def choose(found: re.Match[str]) -> str:
        choice = chance.choice(found[2].split("|"))
        if found[1] == "plural":
            return choice.partition(":")[2]
        return "" if found[1] == "sub" else choice.replace("$", "'T'")

    while CHOICE.search(text):
        text = CHOICE.sub(choose, text)
    text = re.sub(r"%s[0-9]", "s", text)
    text = re.sub(r"%[a-z]*[0-9]", lambda _: f"'{chance.choice(NAMES[3:])}'", text)
    return chance.choice(["error: ", "warning: ", "app/widget.cpp:12:5: error: "]) + text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("index")
    parser.add_argument("tree", type=Path)
    parser.add_argument("kind", choices=["formats", "diagnostics"])
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    is_format = args.kind == "formats"
    places: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for path in sorted(args.tree.rglob("*.c" if is_format else "Diagnostic*Kinds.td")):
        source = path.read_text(errors="replace") if path.is_file() else ""
        for found in (FORMAT if is_format else DIAGNOSTIC).finditer(source):
            text = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', found[1]))
            text = " ".join(re.sub(r"\\[nt]", " ", text).replace("\\", "").split())
            # Fewer fixed words than this are a label, and no message.
            if len(re.findall(r"(?<![%\w])[A-Za-z]\w+", text)) >= 3:
                line = source.count("\n", 0, found.start(1)) + 1
                places[text].add((str(path.relative_to(args.tree)), line))

    chance, right = random.Random(args.seed), 0
    for text in chance.sample(sorted(places), args.count):
        message = (filled_format if is_format else filled_diagnostic)(text, chance)
        command = [args.binary, "--index", args.index, "search", "--limit", "1", "--json"]
        done = subprocess.run([*command, "--", message], capture_output=True, check=False)
        first = json.loads(next(iter(done.stdout.splitlines()), "{}"))
        if (first.get("path"), first.get("line")) in places[text]:
            right += 1
        else:
            got = f"{first.get('path')}:{first.get('line')}: {first.get('text', '').strip()}"
            print(f"{message}\n  want {min(places[text])}\n  got  {got} {done.stderr[:99]!r}")
    print(f"{right} of {args.count}")


if __name__ == "__main__":
    main()

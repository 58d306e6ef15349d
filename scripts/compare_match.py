#!/usr/bin/env python3
"""Compares `symtrail match` with ast-grep on one tree: the places found, and the CPU time taken."""
from __future__ import annotations

import argparse
import json
import resource
import statistics
import subprocess
from pathlib import Path
from typing import Any

PATTERNS = {
    "python": [
        "isinstance($X, str)",
        "raise $E($$$) from $C",
        "$D.get($K, None)",
        "len($X) == 0",
        "super().__init__($$$)",
        "$X = $X + $Y",
        "[$A for $A in $B if $C]",
        "if $X is None:\n    $X = $V",
        "with open($$$) as $F:\n    $$$",
        "def $F(self):\n    return self.$A",
    ],
    "rust": [
        "$X.unwrap()",
        "$M.lock().unwrap()",
        "Ok(())",
        "$A.map_err($F)?",
        "if let Some($X) = $E { $$$ }",
        "let mut $V = Vec::new();",
        "$X.len() - 1",
        "impl Default for $T { $$$ }",
        "assert_eq!($$$)",
        "match $X { $$$ }",
    ],
    "c": [
        "memcpy($D, $S, sizeof($P));",
        "$P = krealloc($P, $N, $F);",
        "$P = kmalloc($A * $B, $F);",
        "memset($P, 0, sizeof(*$P));",
        "if (!$P) return -ENOMEM;",
        "if (IS_ERR($P)) return PTR_ERR($P);",
        "if ($P) kfree($P);",
        "spin_lock_irqsave(&$L->lock, $F);",
        "mutex_unlock(&$L);",
        "strncpy($D, $S, sizeof($D));",
        "return ERR_PTR(-EINVAL);",
        "while ($C) cpu_relax();",
        "msleep($N * 1000);",
        "BUG_ON($A == NULL);",
        "list_add_tail(&$E->list, $H);",
        "$R = copy_from_user($D, $S, $N);",
        "atomic_set(&$A, 0);",
        "snprintf($B, PAGE_SIZE, $$$);",
        "$T = jiffies + msecs_to_jiffies($N);",
        "dma_free_coherent($$$);",
    ],
}


def run(command: list[str], tree: Path) -> tuple[list[Any], float]:
    """The JSON records that a command prints, and the CPU seconds that it takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=tree, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        raise SystemExit(f"{command}: {done.stderr.decode()}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return [json.loads(line) for line in done.stdout.splitlines()], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("index")
    parser.add_argument("tree", type=Path)
    parser.add_argument("language", choices=list(PATTERNS))
    parser.add_argument("paths", nargs="*", help="only these directories of the tree")
    parser.add_argument("--ast-grep", default="ast-grep")
    args = parser.parse_args()

    ratios = []
    for pattern in PATTERNS[args.language]:
        shared = ["--lang", args.language, *args.paths]
        records, own_time = run(
            [args.binary, "--index", args.index, "match", "--json", pattern, *shared], args.tree
        )
        own = {(it["path"], it["line"], it["end_line"]) for it in records}
        unignored = ["--no-ignore", "hidden", "--no-ignore", "vcs"]
        records, other_time = run(
            [args.ast_grep, "run", "--json=stream", *unignored, "-p", pattern, *shared], args.tree
        )
        other = {
            (it["file"], it["range"]["start"]["line"] + 1, it["range"]["end"]["line"] + 1)
            for it in records
        }
        ratios.append(other_time / own_time)
        print(f"{pattern!r}: both {len(own & other)}, {own_time:.2f} s against {other_time:.2f} s")
        for name, only in [("symtrail", own - other), ("ast-grep", other - own)]:
            if only:
                print(f"  only {name}: {len(only)}, such as {sorted(only)[:: len(only) // 3 + 1]}")
    print(f"median ratio of CPU times: {statistics.median(ratios):.1f}", flush=True)


if __name__ == "__main__":
    main()

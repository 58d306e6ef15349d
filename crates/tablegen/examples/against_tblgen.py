"""Measures how often a spelling of an intrinsic leads to the record that llvm-tblgen gives.

Usage: against_tblgen.py SYMTRAIL INDEX LLVM_TBLGEN TREE SAMPLE_SIZE

For each intrinsic of a seeded sample, the first answer of `def` for its name in IR and for its ID
must be the record, and the trail of its builtin must hold the record. Misses go to stderr.
"""

import json
import random
import subprocess
import sys


def main(symtrail: str, index: str, tblgen: str, tree: str, size: str) -> None:
    def names(command: str, target: str) -> list[str | None]:
        arguments = [symtrail, command, target, "--json", "--index", index]
        output = subprocess.run(arguments, check=False, capture_output=True).stdout
        return [json.loads(line).get("name") for line in output.splitlines()]

    include = f"{tree}/llvm/include"
    dump = [tblgen, "--dump-json", "-I", include, f"{include}/llvm/IR/Intrinsics.td"]
    records = json.loads(subprocess.check_output(dump))
    intrinsics = records["!instanceof"]["Intrinsic"]
    results = []
    for name in random.Random(0).sample(intrinsics, int(size)):
        record, short = records[name], name.removeprefix("int_")
        in_ir = record["LLVMName"] or "llvm." + short.replace("_", ".")
        answers = {target: names("def", target)[:1] for target in (in_ir, f"Intrinsic::{short}")}
        if builtin := record.get("ClangBuiltinName") or record.get("GCCBuiltinName"):
            answers[builtin] = names("trail", builtin)
        for target, found in answers.items():
            results.append(name in found)
            if not results[-1]:
                print(f"{target}: {found[:3]} lacks {name}", file=sys.stderr)
    print(f"{sum(results)} of {len(results)} lookups, for {size} of {len(intrinsics)} intrinsics")


if __name__ == "__main__":
    main(*sys.argv[1:])

#!/usr/bin/env python3
"""Check that the sources keep their order: see "The folders" in docs/design.md.

No file may include one from a layer above its own, or from the other program.  No
modules may include each other in a circle, where a module is a .c file and its
header.  And no folder may grow too large to take in at a glance.
"""

import graphlib
import re
import sys
from collections import Counter
from pathlib import Path


def folders(top: str, names: str) -> list[list[str]]:
    """A folder's own files, and then its layers; "a|b" are side by side."""
    layers = [[f"{top}/{name}" for name in both.split("|")] for both in names.split()]
    return [[top], *layers]


LOADER = folders(
    "loader",
    "cli tables shard direct|copy|merge create|stage|protocol run commit|reject copyin"
    " target server display",
)
INPUT = folders(
    "input",
    "detect format format/delimited|format/jsonl|format/parquet"
    " columns values chunk lex io",
)
PAGEBUILD = folders("pagebuild", "types route heap")
HELPER = folders("helper", "finish evaluate begin btree rules core")

# Each from the top down.  A file may include only from a stack that it is in.
STACKS = [
    LOADER + INPUT + [["base"]],
    LOADER + PAGEBUILD + [["base"]],
    HELPER + [["walgen"], ["base"]],
]
MAX_FILES = 22

TOPS = "|".join({name.split("/")[0] for s in STACKS for layer in s for name in layer})
INCLUDE = re.compile(rf'^#include "((?:{TOPS})/[^"]+)"', re.MULTILINE)


def may_include(folder: str, other: str) -> bool:
    for stack in STACKS:
        depth = {name: i for i, layer in enumerate(stack) for name in layer}
        if folder in depth and other in depth:
            return folder == other or depth[folder] < depth[other]
    return False


def find_faults(src: Path) -> list[str]:
    paths = sorted(path.relative_to(src) for path in src.rglob("*.[ch]"))
    modules: dict[Path, set[Path]] = {}
    faults = []

    for folder, count in Counter(str(path.parent) for path in paths).items():
        if not may_include(folder, folder):
            faults.append(f"{folder} has no place in the order")
        if count > MAX_FILES:
            faults.append(f"{folder} has {count} files, more than {MAX_FILES}")

    for path in paths:
        module = path.with_suffix("")
        for header in map(Path, INCLUDE.findall((src / path).read_text())):
            if not may_include(str(path.parent), str(header.parent)):
                faults.append(f"{path} may not include {header}")
            if header.with_suffix("") != module:
                modules.setdefault(module, set()).add(header.with_suffix(""))

    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        faults.append("modules in a circle: " + ", ".join(map(str, error.args[1])))
    return faults


def main() -> int:
    faults = find_faults(Path(sys.argv[1] if len(sys.argv) > 1 else "src"))
    for fault in faults:
        print(f"check_layers: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

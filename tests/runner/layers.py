"""Checks the layers of docs/architecture.md.

No top-level modules of a crate import each other in a circle, and the pure crates depend on no I/O.
"""

import graphlib
import os
import re
import subprocess
import sys
from pathlib import Path

CRATES = ["core/checks", "core/domain", "core/service", "functions", "local"]
PURE_CRATES = ["countersign-checks", "countersign-domain"]
DOING_IO = {"tokio", "axum", "reqwest"}


def imported_names(source: Path, file: Path) -> set[str]:
    """The names that `file` reaches directly under its crate's root."""
    depth = len(file.relative_to(source).parts) - (file.name == "mod.rs")
    root = rf"(?<![\w:])(?:crate::|(?:super::){{{depth}}})"
    code = re.sub(r"//.*", "", file.read_text())
    return {name for path in re.findall(root + r"(\{[^;]*\}|\w+)", code) for name in re.findall(r"\w+", path)}


def import_circle(source: Path) -> list[str]:
    modules = {entry.stem for entry in source.iterdir()} - {"lib", "main"}
    imports: dict[str, set[str]] = {module: set() for module in modules}
    for file in source.rglob("*.rs"):
        module = Path(file.relative_to(source).parts[0]).stem
        if module in modules:
            imports[module] |= (imported_names(source, file) & modules) - {module}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def dependencies(crate: str) -> set[str]:
    cargo = os.environ.get("CARGO", "cargo")
    command = [cargo, "tree", "--package", crate, "--edges", "normal", "--prefix", "none"]
    tree = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {line.split()[0] for line in tree.splitlines()}


def main() -> None:
    faults = [
        f"{crate}: {' imports '.join(circle)}; move what they share into a module below both"
        for crate in CRATES
        if (circle := import_circle(Path(crate, "src")))
    ]
    faults += [
        f"{crate} depends on {name}; keep I/O in core/service"
        for crate in PURE_CRATES
        for name in sorted(dependencies(crate) & DOING_IO)
    ]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()

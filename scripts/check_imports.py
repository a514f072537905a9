#!/usr/bin/env python3
"""Exit with status 1 if the top-level modules of a crate import each other in a cycle."""

import argparse
import re
import sys
from collections import deque
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

CRATES_DIRECTORY = Path(__file__).resolve().parent.parent / "crates"
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \b[bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'""",
    re.DOTALL | re.VERBOSE,
)

RustPath = list[str]


def read_tokens(file: Path) -> deque[str]:
    """Return the tokens of a Rust file, without comments and string or character literals."""
    source = COMMENT_OR_LITERAL.sub(" ", file.read_text(encoding="utf-8"))
    return deque(re.findall(r"\w+|::|\S", source))


def parse_path_tree(tokens: deque[str]) -> Iterator[tuple[RustPath, str]]:
    """Consume a path such as `a::{b, c as d}`, and yield each leaf's path and bound name."""
    segment = tokens.popleft()
    if segment == "{":
        while tokens[0] != "}":
            if tokens[0] == ",":
                tokens.popleft()
            else:
                yield from parse_path_tree(tokens)
        tokens.popleft()
    elif tokens[0] == "::":
        tokens.popleft()
        for path, name in parse_path_tree(tokens):
            yield [segment, *path], name
    elif tokens[0] == "as":
        tokens.popleft()
        yield [segment], tokens.popleft()
    else:
        yield [segment], segment


def find_paths(file: Path, module_depth: int) -> Iterator[RustPath]:
    """Yield, relative to the crate root, each `crate::` or `super::` path that reaches the root."""
    tokens = read_tokens(file)
    # The module depth inside each open brace: an inline `mod name {` adds 1.
    depths = [module_depth]
    while tokens:
        if tokens[0] in ("crate", "super") and tokens[1] == "::":
            for path, _ in parse_path_tree(tokens):
                if path[0] == "crate":
                    yield path[1:]
                elif path.count("super") == depths[-1]:
                    yield path[depths[-1] :]
            continue
        token = tokens.popleft()
        if token == "mod" and tokens[1] == "{":
            del tokens[1]
            depths.append(depths[-1] + 1)
        elif token == "{":
            depths.append(depths[-1])
        elif token == "}":
            depths.pop()


def find_root_imports(root_file: Path) -> Iterator[tuple[str, str]]:
    """Yield the bound name and the source module of each `use` item in the crate root."""
    tokens = read_tokens(root_file)
    while tokens:
        if tokens.popleft() == "use":
            for path, name in parse_path_tree(tokens):
                yield name, path[1] if path[0] in ("crate", "self") else path[0]


def build_import_graph(source_directory: Path) -> dict[str, dict[str, Path]]:
    """Map each top-level module to the modules that it imports, each with one importing file."""
    root_files = {*source_directory.glob("lib.rs"), *source_directory.glob("main.rs")}
    module_paths = {
        file: file.relative_to(source_directory).with_suffix("").parts
        for file in sorted(source_directory.rglob("*.rs"))
        if file not in root_files
    }
    graph: dict[str, dict[str, Path]] = {parts[0]: {} for parts in module_paths.values()}
    root_imports = [item for file in sorted(root_files) for item in find_root_imports(file)]
    glob_modules = [module for name, module in root_imports if name == "*"]
    item_modules = dict(root_imports) | {module: module for module in graph}
    for file, parts in module_paths.items():
        for name, *_ in find_paths(file, len(parts) - (parts[-1] == "mod")):
            # `crate::*` may import any module, and an unknown name may come from any glob.
            if name == "*":
                targets = list(graph)
            else:
                targets = [item_modules[name]] if name in item_modules else glob_modules
            for target in targets:
                if target in graph and target != parts[0]:
                    graph[parts[0]].setdefault(target, file)
    return graph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates_directory", type=Path, nargs="?", default=CRATES_DIRECTORY)
    source_directories = sorted(parser.parse_args().crates_directory.glob("*/src"))
    if not source_directories:
        parser.error("crates_directory contains no crate")
    has_cycle = False
    for source_directory in source_directories:
        graph = build_import_graph(source_directory)
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            has_cycle = True
            cycle = error.args[1][::-1]
            print(f"{source_directory.parent.name}: import cycle {' -> '.join(cycle)}")
            for module, target in pairwise(cycle):
                print(f"  {graph[module][target].relative_to(source_directory)} imports {target}")
    sys.exit(1 if has_cycle else 0)


if __name__ == "__main__":
    main()

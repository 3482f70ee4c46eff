"""Trees as the objects of scikit-bio, Biopython, ETE or anytree."""

import re
from typing import Any, TypeAlias

Nodes: TypeAlias = list[tuple[str, int]]
"""Each node in postorder, with its number of children."""

NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
SUPPORT = re.compile(f"{NUMBER}(/{NUMBER})*")


def is_written_tree(text: str) -> bool:
    text = text.strip()
    return text.startswith("{") or (text.startswith(("(", "[")) and text.endswith(";"))


def is_node(candidate: Any) -> bool:
    if hasattr(candidate, "shape"):
        return False
    return any(hasattr(candidate, part) for part in ("children", "clades", "clade"))


def postorder(root: Any, name: str) -> Nodes:
    """In a tree with branch lengths, a number on an inner node is its support, and no label."""
    nodes: Nodes = []
    has_lengths = False
    seen: set[int] = set()
    waiting = [getattr(root, "clade", root)]
    while waiting:
        node = waiting.pop()
        if not is_node(node) or not hasattr(node, "name"):
            raise TypeError(f"{name} has the node {node!r:.40}, which needs a name and children")
        if id(node) in seen:
            raise ValueError(f"{name} reaches the node {node.name!r} twice, so it is no tree")
        seen.add(id(node))
        children = list(node.children if hasattr(node, "children") else node.clades)
        nodes.append(("" if node.name is None else str(node.name), len(children)))
        has_lengths = has_lengths or _has_length(node)
        waiting += children
    return [
        ("" if has_lengths and count and SUPPORT.fullmatch(label) else label, count)
        for label, count in reversed(nodes)
    ]


def _has_length(node: Any) -> bool:
    if any(getattr(node, part, None) is not None for part in ("length", "branch_length")):
        return True
    # ETE 3 fills in 1 where a length is missing, and 0 at the root.
    return getattr(node, "dist", None) not in (None, 0, 1)

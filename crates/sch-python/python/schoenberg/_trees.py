"""Trees as the objects of scikit-bio, Biopython, ETE or anytree."""

from typing import Any, TypeAlias

Nodes: TypeAlias = list[tuple[str, int]]
"""Each node in postorder, with its number of children."""


def is_written_tree(text: str) -> bool:
    text = text.strip()
    return text.startswith("{") or (text.startswith(("(", "[")) and text.endswith(";"))


def is_node(candidate: Any) -> bool:
    if hasattr(candidate, "shape"):
        return False
    return any(hasattr(candidate, part) for part in ("children", "clades", "clade"))


def postorder(root: Any, name: str) -> Nodes:
    nodes: Nodes = []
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
        waiting += children
    return nodes[::-1]

"""Trees as the objects of scikit-bio, Biopython, ETE or anytree."""

import re
from typing import Any


def is_written_tree(text: str) -> bool:
    text = text.strip()
    return text.startswith("{") or (text.startswith(("(", "[")) and text.endswith(";"))


def is_node(candidate: Any) -> bool:
    if hasattr(candidate, "shape"):
        return False
    return any(hasattr(candidate, part) for part in ("children", "clades", "clade"))


def newick(root: Any, name: str) -> str:
    """The tree as text, which says whether it has branch lengths but not what they are."""
    parts: list[str] = []
    has_lengths = False
    seen: set[int] = set()
    # A stack takes the place of recursion, which a deep tree would exhaust. It holds the nodes that
    # are still to be written, and the text between them.
    stack: list[tuple[bool, Any]] = [(False, getattr(root, "clade", root))]
    while stack:
        is_text, node = stack.pop()
        if is_text:
            parts.append(node)
            continue
        if not is_node(node) or not hasattr(node, "name"):
            raise TypeError(f"{name} has the node {node!r:.40}, which needs a name and children")
        if id(node) in seen:
            raise ValueError(f"{name} reaches the node {node.name!r} twice, so it is no tree")
        seen.add(id(node))
        has_lengths = has_lengths or _has_length(node)
        children = list(node.children if hasattr(node, "children") else node.clades)
        stack.append((True, (")" if children else "") + _label(node.name)))
        for position in reversed(range(len(children))):
            stack += [(False, children[position]), (True, "," if position else "(")]
    return "".join(parts) + (":0;" if has_lengths else ";")


def _label(name: object) -> str:
    text = "" if name is None else str(name)
    return text if re.fullmatch(r"[\w./+-]*", text) else "'" + text.replace("'", "''") + "'"


def _has_length(node: Any) -> bool:
    if any(getattr(node, part, None) is not None for part in ("length", "branch_length")):
        return True
    # ETE 3 fills in 1 where a length is missing, and 0 at the root.
    return getattr(node, "dist", None) not in (None, 0, 1)

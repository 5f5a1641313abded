"""Follows the live branch of a conversation that was edited or regenerated."""

from collections.abc import Callable, Mapping
from typing import TypeVar

Node = TypeVar("Node")


def path_to(leaf: str, nodes: Mapping[str, Node], parent_of: Callable[[Node], object]) -> list[Node]:
    """From the root down to `leaf`. A cycle ends the walk."""
    path: dict[str, Node] = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf]
        leaf = str(parent_of(nodes[leaf]))
    return list(reversed(path.values()))

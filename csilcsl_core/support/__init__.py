"""Plumbing that every stage uses: kernels, atomic writes, text and random streams."""

from .atomic import check_writable, write_atomically
from .notation import edges_text, parse_edges

__all__ = ["check_writable", "edges_text", "parse_edges", "write_atomically"]

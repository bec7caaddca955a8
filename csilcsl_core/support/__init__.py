"""Plumbing that every stage uses: kernels, atomic writes, text and random streams."""

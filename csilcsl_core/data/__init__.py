"""Rows: how they are read and coded, and the conditions that they were measured under."""

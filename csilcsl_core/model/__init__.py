"""The one model of a table with real values. docs/model.md states it."""

"""Pure functions from rounds to words, figures and SVG."""

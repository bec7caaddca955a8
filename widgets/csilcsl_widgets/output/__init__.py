"""What leaves the page: exports, reports and a notebook's summaries."""

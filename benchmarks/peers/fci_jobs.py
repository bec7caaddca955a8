"""FCI by causal-learn, for hidden.py. Usage: python fci_jobs.py ROWS.npy TEST MARKS.npy

Marks[a, b] is the mark at a of the edge between a and b: 0 none, -1 tail, 1 arrow, 2 circle.
"""

import sys

import numpy as np
from causallearn.search.ConstraintBased.FCI import fci

rows, test, marks = sys.argv[1:]
graph, _ = fci(np.load(rows), test, alpha=0.01, depth=3, max_path_length=3, show_progress=False)
np.save(marks, graph.graph)

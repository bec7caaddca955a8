"""GIES or UT-IGSP on the rows that real_values.py hands over. It runs in the peers' environment."""

import json
import sys
import time

import numpy as np

ALPHA = 1e-3  # the level in UT-IGSP's own example


def by_gies(batches: list[np.ndarray], forced: list[list[int]]) -> np.ndarray:
    import gies

    return gies.fit_bic(batches, forced)[0]


def by_ut_igsp(batches: list[np.ndarray], forced: list[list[int]]) -> np.ndarray:
    import causaldag as cd

    observed, count = batches[0], batches[0].shape[1]
    correlations = cd.partial_correlation_suffstat(observed)
    moments = cd.gauss_invariance_suffstat(observed, batches[1:])
    graph, _ = cd.unknown_target_igsp(
        [{"known_interventions": each} for each in forced[1:]],
        set(range(count)),
        cd.MemoizedCI_Tester(cd.partial_correlation_test, correlations, alpha=ALPHA),
        cd.MemoizedInvarianceTester(cd.gauss_invariance_test, moments, alpha=ALPHA),
    )
    return graph.to_amat(list(range(count)))[0]


method, folder, forced = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
rows = np.load(f"{folder}/rows.npz")
batches = [rows["values"][rows["condition"] == number] for number in range(len(forced))]
start = time.process_time()
matrix = {"gies": by_gies, "ut-igsp": by_ut_igsp}[method](batches, forced)
print(json.dumps({"edges": np.argwhere(matrix).tolist(), "seconds": time.process_time() - start}))

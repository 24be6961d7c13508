"""`transform` in bulk and on one row, and a small `fit`, beside the peers on one thread."""

import argparse
import copy

import corpora
import lda.datasets
import numpy as np
import scipy.sparse as sp
from adapters import adapter
from adapters._shared import timed
from threadpoolctl import threadpool_limits

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", nargs="+", help=corpora.HELP)
parser.add_argument("-k", type=int, default=50)
parser.add_argument("--tomotopy-rows", type=int, default=200, help="it is timed on these alone")
arguments = parser.parse_args()

threadpool_limits(1)
for corpus in arguments.corpora:
    train, test = corpora.split(corpora.load(corpus))
    models = [adapter(library).estimator(train, arguments.k) for library in ("ours", "sklearn")]
    ours, sklearn = (
        min(timed(lambda m=m, X=test: m.transform(X)) for _ in range(3)) / test.sum()
        for m in models
    )
    few = test[: arguments.tomotopy_rows]
    tomotopy = adapter("tomotopy").transform_seconds(train, few, arguments.k) / few.sum()
    rows = [test[[row]] for row in range(min(100, test.shape[0]))]
    one_row = [
        np.median([timed(lambda m=m, row=row: m.transform(row)) for row in rows]) for m in models
    ]
    patient = copy.copy(models[0]).set_params(transform_iter=500)
    print(
        f"{corpora.name_of(corpus):<8} bulk {ours * 1e9:.0f} ns a token: {sklearn / ours:.1f}x "
        f"scikit-learn, {tomotopy / ours:.0f}x tomotopy, perplexity "
        f"{models[0].perplexity(test) / patient.perplexity(test) - 1:+.2%} of a long fold-in; "
        f"one row {one_row[0] * 1e3:.2f} ms: {one_row[1] / one_row[0]:.1f}x scikit-learn",
        flush=True,
    )

reuters = sp.csr_array(lda.datasets.load_reuters())
ours, sklearn = (
    adapter(library).fit(reuters, 20, 0, None).seconds for library in ("ours", "sklearn")
)
print(f"Reuters, k=20: fit {ours:.2f} s, {sklearn / ours:.1f}x scikit-learn")

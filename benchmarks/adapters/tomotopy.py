import time

import numpy as np
import tomotopy

from ._shared import ALPHA, BETA, Fitted, in_columns, timed, token_lists


def _model(documents, k, seed=0):
    model = tomotopy.LDAModel(k=k, alpha=ALPHA, eta=BETA, seed=seed + 1)  # its defaults too
    for document in documents:
        model.add_doc(document)
    return model


def sweep_seconds(X, k, n_warm, n_timed):
    model = _model(token_lists(X), k)
    model.optim_interval = 0
    model.train(n_warm, workers=1)
    return timed(lambda: model.train(n_timed, workers=1)) / n_timed


def fit(X, k, seed, n_iter):
    documents = token_lists(X)
    start = time.perf_counter()
    model = _model(documents, k, seed)
    model.train(n_iter or 1000, workers=1)
    seconds = time.perf_counter() - start
    weights = np.array([model.get_topic_word_dist(topic) for topic in range(k)])
    return Fitted(in_columns(weights, model.used_vocabs, X.shape[1]), model.alpha, seconds)


def transform_seconds(train, test, k):
    model = _model(token_lists(train), k)
    model.train(50, workers=1)
    documents = [model.make_doc(document) for document in token_lists(test)]
    return timed(lambda: model.infer(documents, workers=1))

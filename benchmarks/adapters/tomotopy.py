import time
from functools import partial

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


def _fitted(model, n_columns, seconds):
    weights = np.array([model.get_topic_word_dist(topic) for topic in range(model.k)])
    return Fitted(in_columns(weights, model.used_vocabs, n_columns), model.alpha, seconds)


def fit(X, k, seed, n_iter):
    documents = token_lists(X)
    start = time.process_time()
    model = _model(documents, k, seed)
    model.train(n_iter or 1000, workers=1)
    return _fitted(model, X.shape[1], time.process_time() - start)


def inference(train, k):
    model = _model(token_lists(train), k)
    model.train(100, workers=1)

    def infer(X, n_iter):
        documents, found = [model.make_doc(document) for document in token_lists(X)], []
        # Without `together` each document has a large fixed cost, and the accuracy is the same.
        run = partial(model.infer, documents, n_iter, workers=1, together=True)
        seconds = timed(lambda: found.extend(run()[0]))
        return np.array(found), seconds

    return _fitted(model, train.shape[1], 0.0), infer

"""One evaluator for every library's phi and alpha."""

import numpy as np
from adapters._shared import Fitted
from sklearn.metrics import normalized_mutual_info_score

from sklearn_gibbslda import GibbsLDA, metrics
from sklearn_gibbslda._model.topic_model import TopicModel


def as_model(fitted: Fitted, transform_iter: int = 30) -> GibbsLDA:
    """An estimator that holds another library's topics."""
    n_topics, n_words = fitted.phi.shape
    model = GibbsLDA(n_topics, tol=None, max_iter=1, transform_iter=transform_iter, random_state=0)
    model.fit(np.ones((1, n_words), int))
    model._model = TopicModel.from_topics(fitted.phi, fitted.alpha)
    return model


def perplexity(fitted: Fitted, test) -> float:
    return as_model(fitted).perplexity(test)


def npmi(fitted: Fitted, train) -> float:
    return float(np.nanmean(metrics.coherence(fitted.phi, train)))


def label_agreement(fitted: Fitted, test, labels) -> float:
    """Normalised mutual information of held-out documents' classes and largest topics."""
    return normalized_mutual_info_score(labels, as_model(fitted).transform(test).argmax(axis=1))

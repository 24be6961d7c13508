"""GibbsLDA: parameters in, fitted attributes out."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.callback import with_callbacks

from .._model import TopicCounts, TopicModel, to_proportions
from .._utils import Team, check_fit_memory, column_totals, count_threads, digest_of
from .._validation import check_has_tokens, check_input
from .base import (
    BaseGibbsLDA,
    check_min_share,
    completion_of,
    for_columns_of,
    labels_of,
    mixtures_of,
    topic_model_of,
)
from .continuity import check_all_measured, check_same_words
from .curating import drop_plan, merge_plan, regrouped
from .progress import Progress, route_to_callbacks
from .record import facts_of, new_step
lazy from .._fitting import NO_HISTORY, History, InMemoryDataset, WarmStart, fit_batch
lazy from .._sampling import Chain


class GibbsLDA(BaseGibbsLDA):
    """Latent Dirichlet allocation by collapsed Gibbs sampling.

    Parameters
    ----------
    n_components : int, default=10
        Number of topics, from 1 to 20,000.
    alpha : "auto", float or array-like of shape (n_components,), default="auto"
        Dirichlet prior of the documents' mixtures, per topic (not a sum). ``"auto"``
        learns one value for each topic. Numbers lie between 1e-9 and 1e9.
    beta : "auto", float or array-like of shape (n_features,), default="auto"
        Dirichlet prior of the topics, per word (not a sum). ``"auto"`` learns one value
        for all the words that occur, so that unused columns change no topic. Numbers lie
        between 1e-9 and 1e9. A numeric `alpha` or `beta` is used as typed once the warm-up,
        which only finds a starting point, is over.
    n_init : int, default=1
        Short chains to pool. Above 1, the fit starts from the topics that they agree on,
        which depend less on the seed; 10 takes seven to nine times as long as 1. A warm start
        continues the one chain that came of it.
    max_iter : int, default=1000
        The most sweeps that one `fit` runs, averaging included. A small budget is shared
        out among the phases.
    tol : float or None, default=5e-4
        Burn-in ends when the log-likelihood per token moves by less than this per sweep,
        for documents of 20 tokens; shorter ones are held to less, and longer ones, or topics
        of few tokens, to more. A learned alpha must have levelled off too.
        None turns off the stopping rule, the start from clusters or EM, the warm-up and repair:
        `fit` then runs exactly `max_iter` sweeps from a uniform random start. With numeric
        priors that is the textbook chain. If `n_init` is above 1, the pooled chains start at
        random, and those sweeps run from their consensus.
    n_draws : int, default=30
        The most late states that are averaged. 1 uses the final state alone.
    transform_iter : int, default=20
        Sweeps over a 400-token document in `transform` and `score`; shorter ones get up to
        six times as many. Rows of 16 tokens a topic or more get steps on their mixture instead,
        in proportion to this number. Raising it lowers the Monte Carlo error.
    n_shards : "auto" or int, default="auto"
        Documents and words are each cut into this many shards, which bounds the threads
        that `fit` can use. Shards see each other's topic totals a little late; 1 is the
        exact sequential chain. ``"auto"`` is 1 below 400,000 tokens and at most 32.
    seed_topics : list of lists, default=None
        For each of the first topics, the words it should form around: column indices, or
        names if X has them.
    warm_start : bool, default=False
        Whether `fit` continues the fitted model: its chain if X is the same corpus,
        otherwise from its topics. Topics keep their numbers. If `n_components` has
        changed, topics are merged or split, and those left alone keep their order.
    n_jobs : int, default=None
        Threads for `fit`, `transform` and `score`. None means 1 and -1 all cores. It
        never changes a result.
    random_state : int, RandomState instance or None, default=None
        Seed of the chain and of `transform`.
    verbose : int, default=0
        1 prints the phase, likelihood and pace about once a second, 2 every few sweeps.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each topic's word probabilities, phi. Rows sum to 1. Like `topic_word_counts_`,
        `alpha_` and `beta_`, it is read-only.
    topic_word_counts_ : ndarray of shape (n_components, n_features)
        The mean counts behind `components_`.
    doc_topic_ : ndarray of shape (n_samples, n_components)
        The training documents' mixtures, theta, from the chain.
    assignments_ : ndarray of shape (n_tokens,), dtype uint16
        Each token's topic in the final state, row by row and by ascending column.
    topic_support_ : ndarray of shape (n_components,)
        The share of the pooled chains that found each topic, with part credit for a near
        match. Set by a fit with `n_init` above 1, and removed by a warm start or a further batch.
    alpha_ : ndarray of shape (n_components,)
        The document prior, given or learned. `fit` makes every averaged draw under it.
    beta_ : float or ndarray of shape (n_features,)
        The topic prior, likewise.
    n_iter_ : int
        Sweeps run, with those of the fits that a warm start on the same corpus continued.
    n_burn_in_ : int
        Those of them that came before averaging.
    converged_ : bool
        Whether the stopping rule fired.
    log_likelihoods_ : ndarray of shape (n_looks, 2)
        Rows of (sweep, log p(words, assignments)) at regular intervals and at the end.
    n_features_in_ : int
        Size of the vocabulary.
    feature_names_in_ : ndarray of shape (n_features,)
        The words, if X had string column names or ``var_names``.

    References
    ----------
    Blei, Ng and Jordan (2003). Latent Dirichlet allocation. Journal of Machine Learning
    Research 3, 993-1022.

    Griffiths and Steyvers (2004). Finding scientific topics. Proceedings of the National
    Academy of Sciences 101, 5228-5235.

    Examples
    --------
    >>> from sklearn_gibbslda import GibbsLDA
    >>> from sklearn_gibbslda.datasets import make_corpus
    >>> X = make_corpus(200, 300, 4, random_state=0).X
    >>> lda = GibbsLDA(4, random_state=0).fit(X)
    >>> lda.components_.shape, lda.transform(X).shape
    ((4, 300), (200, 4))
    """

    # Pickles then name the public path, which outlives any move of this file.
    __module__ = "sklearn_gibbslda"

    @with_callbacks
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Learn the topics of X.

        Parameters
        ----------
        X : {array-like, sparse matrix, AnnData} of shape (n_samples, n_features)
            Word counts, one row per document.
        y : None
            Ignored.
        **params : dict
            Routed to the callbacks, such as ``X_val`` to a ``ScoringMonitor``. They need
            scikit-learn's metadata routing to be enabled.

        Returns
        -------
        self : GibbsLDA
            The fitted estimator. A call that fails or is interrupted leaves it unchanged.
        """
        routed = route_to_callbacks(self, "fit", params)
        with self._draft() as draft, Team(count_threads(self.n_jobs)) as team:
            continues = self.warm_start and self.__sklearn_is_fitted__()
            counts = draft._training_counts(X, continues, min_rows=1)
            digest = digest_of(counts)
            counts, dropped = draft._set_aside_dropped(counts, continues, team)
            check_has_tokens(counts.nnz, "learn from")
            checked = draft._params(continues)
            check_fit_memory(counts, checked.n_topics)
            progress = Progress(self, draft, checked, X, y, routed)
            earlier = draft._warm_start(digest) if continues else None
            draft._keep_documents(
                draft._fit_dataset(InMemoryDataset(counts, team), checked, progress, earlier)
            )
            draft._model = draft._model.fitted_to(digest)
            draft._keep_dropped(dropped)
        return self

    @with_callbacks
    def partial_fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Add a batch of documents to the model, in memory that the stream does not grow.

        The batch is sampled against the counts gathered so far, by `fit` or by earlier
        batches. `doc_topic_`, `assignments_` and the trace then describe this batch.

        Parameters
        ----------
        X : {array-like, sparse matrix, AnnData} of shape (n_samples, n_features)
            Word counts, over the same columns in every batch. It may be empty.
        y : None
            Ignored.
        **params : dict
            Routed to the callbacks, such as ``X_val`` to a ``ScoringMonitor``. They need
            scikit-learn's metadata routing to be enabled.

        Returns
        -------
        self : GibbsLDA
            The updated estimator. A call that fails or is interrupted leaves it unchanged.
        """
        routed = route_to_callbacks(self, "partial_fit", params)
        with self._draft() as draft, Team(count_threads(self.n_jobs)) as team:
            continues = self.__sklearn_is_fitted__()
            counts = draft._training_counts(X, continues, min_rows=0)
            counts, dropped = draft._set_aside_dropped(counts, continues, team)
            earlier = draft._model if continues else None
            if earlier is not None and earlier.n_topics != self.n_components:
                raise ValueError(
                    f"Cannot add a batch to a model of {earlier.n_topics} topics with n_components="
                    f"{self.n_components}. Restore it, or change it in a warm-started fit."
                )
            checked = draft._params(continues)
            check_fit_memory(counts, checked.n_topics)
            progress = Progress(self, draft, checked, X, y, routed)
            if earlier is not None and not hasattr(self, "feature_names_in_"):
                check_same_words(earlier, lambda: column_totals(counts))
            fit = fit_batch(counts, checked, earlier, team, progress.report)
            history = NO_HISTORY if isinstance(fit, TopicModel) else fit.history
            n_documents = int(np.count_nonzero(np.diff(counts.indptr)))
            sizes = {"n_documents": n_documents, "n_tokens": int(counts.data.sum(dtype=np.int64))}
            step = new_step(self, "partial_fit", **sizes, **facts_of(history))
            if isinstance(fit, TopicModel):
                draft._keep(fit, history, step, continues)
                draft._keep_empty_batch(counts.shape[0])
            else:
                draft._keep(fit.model, history, step, continues)
                draft._keep_documents(fit.chain)
            draft._keep_dropped(dropped)
            progress.end(draft._model, history)
        return self

    def _training_counts(self, X: Any, continues: bool, min_rows: int) -> csr_array:
        """Record X's columns, or check that they are those of the model continued."""
        counts = check_input(self, X, reset=not continues, min_rows=min_rows)
        if continues:
            check_all_measured(self, X, "go on fitting")
        return counts

    def _set_aside_dropped(
        self, counts: csr_array, continues: bool, team: Team
    ) -> tuple[csr_array, TopicCounts | None]:
        """The tokens to fit, and any dropped topics. Theirs would take over one that was kept."""
        if not continues or (dropped := self._model.dropped) is None:
            return counts, None
        rest = self._model.without_dropped_tokens(counts, int(self.transform_iter), team.n_threads)
        self._model = replace(self._model, dropped=None)
        return rest, dropped

    def _keep_dropped(self, dropped: TopicCounts | None) -> None:
        if dropped is not None:
            self._model = replace(self._model, dropped=dropped)
            del self.assignments_  # it lacks the tokens that were set aside

    def _warm_start(self, corpus_digest: str) -> WarmStart:
        if corpus_digest != self._model.corpus_digest or not hasattr(self, "assignments_"):
            return WarmStart(self._model)
        return WarmStart(
            self._model, self.assignments_, History(self.log_likelihoods_, self.n_iter_)
        )

    def _with_counts(self, X: Any) -> tuple[Self, csr_array]:
        """The estimator as it stands now, and X's counts over its columns."""
        lda = for_columns_of(X, self)
        return lda, check_input(lda, X, allow_margins=True)

    def _keep_documents(self, chain: Chain) -> None:
        # In this order, the chain's word table is freed before the assignments are copied.
        self.doc_topic_ = to_proportions(chain.mean_doc_counts(), self.alpha_)
        self.assignments_ = chain.corpus.to_matrix_order(chain.topics)

    def _keep_empty_batch(self, n_rows: int) -> None:
        self.assignments_ = np.empty(0, np.uint16)
        self.doc_topic_ = to_proportions(np.zeros((n_rows, len(self.alpha_))), self.alpha_)

    def transform(self, X: Any, *, normalize: bool = True) -> NDArray[np.float64]:
        """Infer each document's mixture of topics, with the topics held fixed.

        A row's result depends on that row and the model alone, whatever else is in X.
        The columns of an AnnData are matched by name, and any that it lacks count as not
        measured, not as zeros.

        Parameters
        ----------
        X : {array-like, sparse matrix, AnnData} of shape (n_samples, n_features)
            Word counts, one row per document.
        normalize : bool, default=True
            False gives each topic's expected tokens plus alpha, as scikit-learn's LDA does.

        Returns
        -------
        theta : ndarray of shape (n_samples, n_components)
            Posterior means; normalised rows sum to 1. An empty document gets the prior mean.
        """
        return mixtures_of(*self._with_counts(X), normalize)

    def predict(self, X: Any, *, min_share: float = 0.0) -> NDArray[np.int64]:
        """Label each document with its largest topic.

        Parameters
        ----------
        X : {array-like, sparse matrix, AnnData} of shape (n_samples, n_features)
            Word counts, one row per document.
        min_share : float, default=0.0
            The least share of a document that its largest topic must have.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The topics' numbers. A document gets -1 if it has no word that the model knows,
            or if its largest topic falls short of `min_share`.
        """
        check_min_share(min_share)
        return labels_of(*self._with_counts(X), min_share)

    def score(self, X: Any, y: Any = None) -> float:
        """Held-out log-likelihood per token, by document completion.

        Each document's mixture is inferred from a random half of its tokens, and the
        other half is scored. The halves are the same for every model; where most
        columns are unused, as with hashing, for every model that saw the same columns.

        Parameters
        ----------
        X : {array-like, sparse matrix, AnnData} of shape (n_samples, n_features)
            Word counts of documents that the model was not fitted to.
        y : None
            Ignored.

        Returns
        -------
        score : float
            Higher is better.
        """
        log_likelihood, n_tokens = completion_of(*self._with_counts(X))
        check_has_tokens(n_tokens, "score")
        return log_likelihood / n_tokens

    def merge_topics(self, groups: Any) -> Self:
        """Join topics that are about the same thing, in a new model.

        A merged topic has the tokens of its group, and the sum of their shares in `alpha_`
        and `doc_topic_`. The other topics stay exactly as they were.

        Parameters
        ----------
        groups : list of lists of int
            The topics to join, such as ``[[0, 3], [2, 5, 7]]``. A merged topic takes the
            place of its group's first, and the others keep their order.

        Returns
        -------
        model : GibbsLDA
            A fitted model with fewer topics. This one is unchanged.
        """
        return regrouped(self, merge_plan(groups, topic_model_of(self).n_topics))

    def drop_topics(self, topics: Any) -> Self:
        """Remove topics that are junk, in a new model.

        The other topics stay exactly as they were. Tokens of a dropped topic are set aside
        in new documents too, so a mixture describes the rest of its document, and the topic
        does not come back in `partial_fit` or a warm start.

        Parameters
        ----------
        topics : int or list of int
            The topics to remove. The others keep their order.

        Returns
        -------
        model : GibbsLDA
            A fitted model with fewer topics and no `assignments_`. This one is unchanged.
        """
        return regrouped(self, drop_plan(topics, topic_model_of(self).n_topics))

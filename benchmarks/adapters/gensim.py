import scipy.sparse as sp
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel

from ._shared import Fitted, timed


def stream(batches, k, n_docs):
    X = sp.csr_matrix(sp.vstack(batches))
    documents = list(Sparse2Corpus(X, documents_columns=False))
    model = LdaModel(
        num_topics=k, id2word={column: str(column) for column in range(X.shape[1])},
        chunksize=batches[0].shape[0], eval_every=None, random_state=0,
    )  # fmt: skip
    seconds = timed(lambda: model.update(documents))
    return Fitted(model.get_topics(), model.alpha, seconds)

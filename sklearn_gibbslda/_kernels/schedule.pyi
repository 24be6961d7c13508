import numpy as np
from numpy.typing import NDArray

BATCH_SIZE: int

class Scheduler:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        indices: NDArray[np.int32],
        counts: NDArray[np.int32],
        first_doc: int,
        word_of_column: NDArray[np.int32],
        block_of_column: NDArray[np.int32],
        n_blocks: int,
    ) -> None: ...
    def in_order(
        self, docs: NDArray[np.int32], words: NDArray[np.int32], offsets: NDArray[np.int32]
    ) -> NDArray[np.int64]: ...
    def in_batches(
        self,
        doc_repeats: NDArray[np.uint8],
        word_repeats: NDArray[np.uint8],
        shortest_run: int,
        docs: NDArray[np.int32],
        words: NDArray[np.int32],
        offsets: NDArray[np.int32],
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.uint16]]: ...

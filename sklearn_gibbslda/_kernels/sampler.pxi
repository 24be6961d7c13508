# The vectorised kernels. Each instruction set's module consists of this file alone.
import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .checkpoints cimport checkpoint
from .lanes cimport *
from .schedule cimport BATCH_SIZE_SHIFT, DOCS_REPEAT, ONE_CELL, WORDS_REPEAT
from .streams cimport (
    Streams, derive_seed, fill_uniform, next_bits, next_float, next_uniform, seed_stream,
)
from .tables cimport (
    FULL_ENTRY, NARROW, CountTable, Table, count_t, list_add, list_decrement, list_of,
    load_counts,
)

from .tables import aligned_zeros

include "rounds.pxi"
include "draws.pxi"
include "dense.pxi"
include "sparse.pxi"
include "fold_in.pxi"

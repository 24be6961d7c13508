cdef enum:
    # A batch is described by `size << BATCH_SIZE_SHIFT` plus these flags.
    WORDS_REPEAT = 1
    DOCS_REPEAT = 2
    ONE_CELL = 4  # repeats of a single (document, word) cell, up to LONGEST_RUN of them
    BATCH_SIZE_SHIFT = 3
    LONGEST_RUN = 4096

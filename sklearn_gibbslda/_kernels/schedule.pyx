"""Expand the cells of a count matrix into tokens, in the order that sweeps visit them.

Gibbs sampling allows any fixed order, so the order is chosen for the kernel's sake.
"""
import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from .checkpoints cimport checkpoint
from .lanes cimport BATCH

BATCH_SIZE = BATCH

cdef enum:
    LOOK_AHEAD = 6  # cells that a lane tries before it settles for a repeated word


ctypedef struct Cell:
    int32_t doc
    int32_t word
    int32_t count   # tokens not yet placed
    int32_t offset  # of the next one within its document


ctypedef struct Output:
    int32_t* docs
    int32_t* words
    int32_t* offsets
    int64_t size


ctypedef struct Usage:
    int64_t batch  # the last batch that took this word
    int32_t taken  # how often it did
    int32_t allowed


cdef inline void place(Output* out, Cell* cell) noexcept nogil:
    out.docs[out.size] = cell.doc
    out.words[out.size] = cell.word
    out.offsets[out.size] = cell.offset
    out.size += 1
    cell.offset += 1
    cell.count -= 1


cdef class Scheduler:
    """Orders the tokens of consecutive rows of a CSR matrix, block after block."""

    cdef int32_t[:, ::1] storage
    cdef Cell* cells
    cdef int64_t[::1] starts
    cdef Output out
    cdef int64_t elapsed

    def __init__(
        self,
        const int64_t[::1] indptr,
        const int32_t[::1] indices,
        const int32_t[::1] counts,
        int32_t first_doc,
        const int32_t[::1] word_of_column,
        const int32_t[::1] block_of_column,
        Py_ssize_t n_blocks,
    ):
        # Sort the cells by block, keeping the matrix's order within one.
        cdef Py_ssize_t row, n_rows = indptr.shape[0] - 1
        cdef int64_t i
        cdef int32_t word, block, offset
        cdef int64_t[::1] ends = np.zeros(n_blocks, np.int64)
        self.storage = np.empty((indptr[n_rows] - indptr[0] + 1, 4), np.int32)
        self.cells = <Cell*>&self.storage[0, 0]
        with nogil:
            for i in range(indptr[0], indptr[n_rows]):
                ends[block_of_column[indices[i]]] += 1
        self.starts = np.concatenate([[0], np.cumsum(ends)])
        ends[:] = self.starts[:n_blocks]
        with nogil:
            for row in range(n_rows):
                offset = 0
                for i in range(indptr[row], indptr[row + 1]):
                    checkpoint(&self.elapsed, 10)
                    word, block = word_of_column[indices[i]], block_of_column[indices[i]]
                    self.cells[ends[block]] = Cell(
                        first_doc + row, word, counts[i], offset)
                    ends[block] += 1
                    offset += counts[i]

    cdef void write_to(
        self, int32_t[::1] docs, int32_t[::1] words, int32_t[::1] offsets
    ) noexcept:
        self.out = Output(&docs[0], &words[0], &offsets[0], 0)

    def in_order(self, int32_t[::1] docs, int32_t[::1] words, int32_t[::1] offsets):
        """Write the tokens in the matrix's order, and return each block's number of them."""
        cdef int64_t[::1] sizes = np.zeros(self.starts.shape[0] - 1, np.int64)
        cdef int64_t block, i
        self.write_to(docs, words, offsets)
        with nogil:
            for block in range(sizes.shape[0]):
                for i in range(self.starts[block], self.starts[block + 1]):
                    sizes[block] += self.cells[i].count
                    while self.cells[i].count:
                        checkpoint(&self.elapsed, 5)
                        place(&self.out, &self.cells[i])
        return np.asarray(sizes)

    def in_batches(
        self,
        const uint8_t[::1] doc_repeats,
        const uint8_t[::1] word_repeats,
        int32_t shortest_run,
        int32_t[::1] docs,
        int32_t[::1] words,
        int32_t[::1] offsets,
    ):
        """Write the tokens in batches.

        A document or word stands in a batch at most `*_repeats` times. A cell of
        `shortest_run` tokens whose document and word may both fill a batch becomes a run.
        Returns each block's number of tokens and of batches, and the batches.
        """
        cdef Py_ssize_t n_blocks = self.starts.shape[0] - 1, block, word
        cdef int64_t[:, ::1] sizes = np.zeros((2, n_blocks), np.int64)
        cdef int64_t[:, ::1] usage_storage = np.empty((word_repeats.shape[0], 2), np.int64)
        cdef Usage* usage = <Usage*>&usage_storage[0, 0]
        cdef int64_t[:, ::1] pieces = np.empty((self.storage.shape[0], 2), np.int64)
        cdef uint16_t[::1] batches = np.empty(docs.shape[0], np.uint16)
        cdef int64_t n_batches = 0, n_cells, n_pieces, n_tokens
        cdef Cell* cells
        self.write_to(docs, words, offsets)
        with nogil:
            for word in range(word_repeats.shape[0]):
                usage[word] = Usage(-1, 0, word_repeats[word])
            for block in range(n_blocks):
                sizes[0, block] = -self.out.size
                sizes[1, block] = -n_batches
                cells = self.cells + self.starts[block]
                n_cells = self.starts[block + 1] - self.starts[block]
                n_cells = self.take_runs(
                    cells, n_cells, &doc_repeats[0], &word_repeats[0], shortest_run,
                    &batches[0], &n_batches, &n_tokens)
                n_pieces = cut_pieces(cells, n_cells, n_tokens, &doc_repeats[0], pieces)
                self.interleave(cells, &pieces[0, 0], n_pieces, usage, &batches[0], &n_batches)
                sizes[0, block] += self.out.size
                sizes[1, block] += n_batches
        return np.asarray(sizes[0]), np.asarray(sizes[1]), np.array(batches[:n_batches])

    cdef int64_t take_runs(
        self, Cell* cells, int64_t n_cells, const uint8_t* doc_repeats,
        const uint8_t* word_repeats, int32_t shortest_run, uint16_t* batches,
        int64_t* n_batches, int64_t* tokens_left,
    ) except -1 nogil:
        """Write the runs, close the gaps they leave and return the number of cells left."""
        cdef int64_t i, kept = 0, left = 0
        cdef int32_t size, _
        cdef Cell cell
        for i in range(n_cells):
            cell = cells[i]
            if (cell.count >= shortest_run and doc_repeats[cell.doc] == BATCH
                    and word_repeats[cell.word] == BATCH):
                while cell.count:
                    size = min(cell.count, LONGEST_RUN)
                    checkpoint(&self.elapsed, 5 * size)
                    for _ in range(size):
                        place(&self.out, &cell)
                    batches[n_batches[0]] = size << BATCH_SIZE_SHIFT | ONE_CELL
                    n_batches[0] += 1
            else:
                cells[kept] = cell
                kept += 1
                left += cell.count
        tokens_left[0] = left
        return kept

    cdef int interleave(
        self, Cell* cells, const int64_t* pieces, int64_t n_pieces, Usage* usage,
        uint16_t* batches, int64_t* n_batches,
    ) except -1 nogil:
        """Give each lane a piece of a document, and each batch a token from every lane."""
        cdef Cell* head[BATCH]
        cdef Cell* end[BATCH]
        cdef Cell* cell
        cdef Cell* last
        cdef Output out = self.out
        cdef int64_t fed = 0, first, batch = n_batches[0]
        cdef int lane, flags, n_split = 0
        cdef bint split[BATCH]
        for lane in range(BATCH):
            head[lane] = end[lane] = cells
            split[lane] = False
        while True:
            checkpoint(&self.elapsed, 200)
            first = out.size
            flags = 0
            for lane in range(BATCH):
                if head[lane] == end[lane]:
                    if fed == n_pieces:
                        continue
                    head[lane] = cells + pieces[2 * fed]
                    end[lane] = cells + max(pieces[2 * fed + 1], -pieces[2 * fed + 1])
                    n_split += (pieces[2 * fed + 1] < 0) - split[lane]
                    split[lane] = pieces[2 * fed + 1] < 0
                    fed += 1
                cell = head[lane]
                if usage[cell.word].batch == batch:
                    last = min(end[lane], cell + LOOK_AHEAD)
                    while cell < last and usage[cell.word].batch == batch:
                        cell += 1
                    if cell == last:
                        cell = head[lane]
                        if usage[cell.word].taken == usage[cell.word].allowed:
                            continue
                        flags |= WORDS_REPEAT
                        usage[cell.word].taken += 1
                    else:
                        cell[0], head[lane][0] = head[lane][0], cell[0]
                        cell = head[lane]
                        usage[cell.word].taken = 1
                else:
                    usage[cell.word].taken = 1
                usage[cell.word].batch = batch
                place(&out, cell)
                head[lane] += cell.count == 0
            if out.size == first:
                break
            if n_split > 1 and has_repeat(out.docs + first, out.size - first):
                flags |= DOCS_REPEAT
            batches[batch] = (out.size - first) << BATCH_SIZE_SHIFT | flags
            batch += 1
        self.out = out
        n_batches[0] = batch
        return 0


cdef bint has_repeat(const int32_t* ids, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(n):
        for j in range(i):
            if ids[i] == ids[j]:
                return True
    return False


cdef int64_t cut_pieces(
    const Cell* cells, int64_t n_cells, int64_t n_tokens, const uint8_t* doc_repeats,
    int64_t[:, ::1] pieces,
) noexcept nogil:
    """List the ranges of cells that lanes will take, and return their number.

    A document that would outlast the other lanes goes first, and one too long even then
    is cut up. A negative end marks such a part.
    """
    cdef int64_t i = 0, start, length, share, n_pieces = 0, n_early = 0, left = n_tokens
    cdef int64_t taken, j, n_parts
    while i < n_cells:
        start = i
        length = 0
        while i < n_cells and cells[i].doc == cells[start].doc:
            length += cells[i].count
            i += 1
        left -= length
        n_parts = min(doc_repeats[cells[start].doc], 1 + 2 * BATCH * length // n_tokens)
        share = (length + n_parts - 1) // n_parts
        while start < i:
            j = i
            if n_parts > 1:
                j = start
                taken = 0
                while j < i and taken < share:
                    taken += cells[j].count
                    j += 1
            pieces[n_pieces, 0] = start
            pieces[n_pieces, 1] = -j if n_parts > 1 else j
            if BATCH * share > left and share > BATCH:
                pieces[n_pieces, 0], pieces[n_early, 0] = pieces[n_early, 0], pieces[n_pieces, 0]
                pieces[n_pieces, 1], pieces[n_early, 1] = pieces[n_early, 1], pieces[n_pieces, 1]
                n_early += 1
            n_pieces += 1
            start = j
    return n_pieces

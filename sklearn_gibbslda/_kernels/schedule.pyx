"""Expand the cells of a count matrix into tokens, in the order that sweeps visit them.

Gibbs sampling allows any fixed order, so the order is chosen for the kernel's sake. It is
worked out again whenever it is needed, which costs less than a sweep and saves storing it.
"""
import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from .checkpoints cimport checkpoint
from .lanes cimport BATCH

BATCH_SIZE = BATCH
# Batches are formed within tiles of at most this many cells and tokens, in 8 MB of scratch.
TILE_CELLS = 1 << 18
TILE_TOKENS = 1 << 20

cdef enum:
    LOOK_AHEAD = 6  # cells that a lane tries before it settles for a repeated word


cdef enum Action:
    WRITE_IDS
    COPY_TO_SWEEP
    COPY_TO_MATRIX


ctypedef struct Output:
    Action action
    int32_t* docs
    int32_t* words
    uint16_t* in_sweep
    uint16_t* in_matrix


ctypedef struct Cell:
    int32_t doc
    int32_t word
    int32_t count   # tokens not yet placed
    int32_t offset  # of the next one in the matrix's order, within its tile


ctypedef struct Piece:
    int32_t start
    int32_t end  # negative if the piece is only part of its document


cdef inline void place(const Output* out, int64_t place, Cell* cell) noexcept nogil:
    if out.action == WRITE_IDS:
        out.docs[place] = cell.doc
        out.words[place] = cell.word
    elif out.action == COPY_TO_SWEEP:
        out.in_sweep[place] = out.in_matrix[cell.offset]
    else:
        out.in_matrix[cell.offset] = out.in_sweep[place]
    cell.offset += 1
    cell.count -= 1


cdef class Destination:
    """What is done with each token once its place is known."""

    cdef Output out
    cdef object arrays

    @staticmethod
    def ids(int32_t[::1] docs, int32_t[::1] words):
        """Write its document and its word."""
        cdef Destination made = Destination()
        made.out, made.arrays = Output(WRITE_IDS, &docs[0], &words[0], NULL, NULL), (docs, words)
        return made

    @staticmethod
    def values(const uint16_t[::1] source, uint16_t[::1] target, bint to_matrix):
        """Copy its value from the sweep's order to the matrix's, or the other way."""
        cdef Destination made = Destination()
        made.arrays = source, target
        if to_matrix:
            made.out = Output(COPY_TO_MATRIX, NULL, NULL, <uint16_t*>&source[0], &target[0])
        else:
            made.out = Output(COPY_TO_SWEEP, NULL, NULL, &target[0], <uint16_t*>&source[0])
        return made


cdef class Shard:
    """Consecutive rows of a CSR matrix, the first of which is document `first_doc`."""

    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] indices, counts, word_of_column
    cdef int32_t first_doc
    cdef int64_t elapsed

    def __init__(self, indptr, indices, counts, first_doc, word_of_column):
        self.indptr, self.indices, self.counts = indptr, indices, counts
        self.first_doc, self.word_of_column = first_doc, word_of_column

    def group_starts(self, const int32_t[::1] group_of_column, Py_ssize_t n_groups):
        """Where each group's tokens start if they are sorted by group, and where all end."""
        cdef int64_t[::1] starts = np.zeros(n_groups + 1, np.int64)
        cdef const int32_t[::1] indices = self.indices, counts = self.counts
        cdef int64_t i, row
        with nogil:
            for row in range(self.indptr.shape[0] - 1):
                checkpoint(&self.elapsed, 2 + 2 * (self.indptr[row + 1] - self.indptr[row]))
                for i in range(self.indptr[row], self.indptr[row + 1]):
                    starts[1 + group_of_column[indices[i]]] += counts[i]
            for i in range(n_groups):
                starts[i + 1] += starts[i]
        return np.asarray(starts)

    def in_groups(
        self, const int32_t[::1] group_of_column, int64_t[::1] places, Destination destination
    ):
        """Sort the tokens by group alone. `places` holds the groups' starts, and is used up."""
        cdef const int32_t[::1] indices = self.indices, counts = self.counts
        cdef const int32_t[::1] word_of_column = self.word_of_column
        cdef Output out = destination.out
        cdef int64_t row, i, first, elapsed = 0
        cdef Cell cell
        with nogil:
            for row in range(self.indptr.shape[0] - 1):
                for i in range(self.indptr[row], self.indptr[row + 1]):
                    cell = Cell(self.first_doc + row, word_of_column[indices[i]], counts[i], 0)
                    first = places[group_of_column[indices[i]]]
                    places[group_of_column[indices[i]]] = first + cell.count
                    while cell.count:
                        checkpoint(&elapsed, 5)
                        place(&out, first + cell.offset, &cell)
                    if out.in_matrix:
                        out.in_matrix += cell.offset


cdef class Batcher:
    """Orders a shard's tokens in batches, block after block.

    A document or word stands in a batch at most `*_repeats` times. A cell of `shortest_run`
    tokens whose document and word may both fill a batch becomes a run.
    """

    cdef Shard shard
    cdef const int32_t[::1] block_of_column
    cdef const uint8_t[::1] doc_repeats, word_repeats
    cdef int32_t shortest_run
    cdef Output out
    cdef int64_t elapsed
    # The next tile starts in this row and cell, after `n_taken` of the cell's tokens.
    cdef int64_t row, cell, n_taken
    cdef uint32_t[::1] last_batch  # that took each word
    cdef uint32_t batch
    cdef uint16_t* next_batch

    def __init__(self, Shard shard, block_of_column, doc_repeats, word_repeats, shortest_run):
        self.shard, self.block_of_column, self.shortest_run = shard, block_of_column, shortest_run
        self.doc_repeats, self.word_repeats = doc_repeats, word_repeats
        self.cell = shard.indptr[0]
        self.last_batch = np.zeros(len(word_repeats), np.uint32)

    def run(self, block_starts, Destination destination):
        """Place every token. Returns the batches, and each block's number of them."""
        cdef int64_t[::1] places = block_starts[:len(block_starts) - 1].copy()
        cdef int64_t end = self.shard.indptr[self.shard.indptr.shape[0] - 1], n_tokens
        cdef Py_ssize_t n_blocks = places.shape[0], block
        cdef int32_t[:, ::1] cells = np.empty((min(end - self.cell, TILE_CELLS), 4), np.int32)
        cdef int32_t[:, ::1] pieces = np.empty((cells.shape[0], 2), np.int32)
        cdef uint16_t[::1] batches = np.empty(min(block_starts[n_blocks], TILE_TOKENS), np.uint16)
        cdef int64_t[::1] cell_ends = np.empty(n_blocks + 1, np.int64), starts
        cdef int64_t first
        self.out, tiles = destination.out, []
        while self.cell < end:
            starts = np.zeros(n_blocks + 1, np.int64)
            cell_ends[:] = 0
            with nogil:
                n_tokens = self.read_tile(
                    <Cell*>&cells[0, 0], min(cells.shape[0], end - self.cell), batches.shape[0],
                    &cell_ends[0], n_blocks)
                self.next_batch, first = &batches[0], 0
                for block in range(n_blocks):
                    if cell_ends[block] > first:
                        self.place_cells(
                            <Cell*>&cells[first, 0], cell_ends[block] - first,
                            <Piece*>&pieces[0, 0], &places[block])
                    first = cell_ends[block]
                    starts[block + 1] = self.next_batch - &batches[0]
                if self.out.in_matrix:
                    self.out.in_matrix += n_tokens
            tiles.append((np.array(batches[:starts[n_blocks]]), np.asarray(starts)))
        sizes = sum([np.diff(bounds) for _, bounds in tiles])
        if len(tiles) == 1:
            return tiles[0][0], sizes
        parts = [tile[bounds[j]:bounds[j + 1]] for j in range(n_blocks) for tile, bounds in tiles]
        return np.concatenate(parts), sizes

    cdef int64_t read_tile(
        self, Cell* cells, int64_t most_cells, int64_t most_tokens, int64_t* ends,
        Py_ssize_t n_blocks,
    ) noexcept nogil:
        """Sort the next cells by block, keeping their order within one. Returns their tokens."""
        cdef const int32_t* indices = &self.shard.indices[0]
        cdef const int32_t* counts = &self.shard.counts[0]
        cdef const int32_t* word_of_column = &self.shard.word_of_column[0]
        cdef const int32_t* block_of_column = &self.block_of_column[0]
        cdef const int64_t* indptr = &self.shard.indptr[0]
        cdef int64_t i, first = self.cell, end = first, row = self.row, reach = -self.n_taken
        cdef int32_t block, count, offset = 0, taken = self.n_taken
        while end < first + most_cells and reach < most_tokens:
            ends[1 + block_of_column[indices[end]]] += 1
            reach += counts[end]
            end += 1
        for i in range(n_blocks):
            ends[i + 1] += ends[i]
        for i in range(first, end):
            while indptr[row + 1] <= i:
                row += 1
            block, count = block_of_column[indices[i]], min(counts[i] - taken, most_tokens - offset)
            cells[ends[block]] = Cell(
                self.shard.first_doc + row, word_of_column[indices[i]], count, offset)
            ends[block] += 1
            offset += count
            taken = 0
        self.row, self.cell, self.n_taken = row, end, 0
        if reach > most_tokens:
            self.cell, self.n_taken = end - 1, counts[end - 1] - (reach - most_tokens)
        return offset

    cdef int place_cells(
        self, Cell* cells, int64_t n_cells, Piece* pieces, int64_t* cursor
    ) except -1 nogil:
        """Place the runs among one block's cells, and then the rest."""
        cdef int64_t i, kept = 0, left = 0
        cdef int32_t size, j, shortest_run = self.shortest_run
        cdef Output out = self.out
        cdef Cell cell
        for i in range(n_cells):
            cell = cells[i]
            if (cell.count >= shortest_run and self.doc_repeats[cell.doc] == BATCH
                    and self.word_repeats[cell.word] == BATCH):
                while cell.count:
                    size = min(cell.count, LONGEST_RUN)
                    checkpoint(&self.elapsed, 2 * size)
                    for j in range(size):
                        place(&out, cursor[0] + j, &cell)
                    cursor[0] += size
                    self.next_batch[0] = size << BATCH_SIZE_SHIFT | ONE_CELL
                    self.next_batch += 1
            else:
                cells[kept] = cell
                kept += 1
                left += cell.count
        i = cut_pieces(cells, kept, left, &self.doc_repeats[0], pieces)
        return self.interleave(cells, pieces, i, cursor)

    cdef int interleave(
        self, Cell* cells, const Piece* pieces, int64_t n_pieces, int64_t* cursor
    ) except -1 nogil:
        """Give each lane a piece of a document, and each batch a token from every lane."""
        cdef Cell* head[BATCH]
        cdef Cell* end[BATCH]
        cdef int32_t docs[BATCH]
        cdef int32_t words[BATCH]
        cdef bint split[BATCH]
        cdef Cell* cell
        cdef Cell* last
        cdef Output out = self.out
        cdef uint32_t* last_batch = &self.last_batch[0]
        cdef uint32_t batch = self.batch
        cdef int64_t fed = 0, first = cursor[0]
        cdef int lane, flags, size, n_split = 0
        for lane in range(BATCH):
            head[lane] = end[lane] = cells
            split[lane] = False
        while True:
            checkpoint(&self.elapsed, 100)
            batch += 1
            size = flags = 0
            for lane in range(BATCH):
                if head[lane] == end[lane]:
                    if fed == n_pieces:
                        continue
                    head[lane] = cells + pieces[fed].start
                    end[lane] = cells + max(pieces[fed].end, -pieces[fed].end)
                    n_split += (pieces[fed].end < 0) - split[lane]
                    split[lane] = pieces[fed].end < 0
                    fed += 1
                cell = head[lane]
                if last_batch[cell.word] == batch:
                    last = min(end[lane], cell + LOOK_AHEAD)
                    while cell < last and last_batch[cell.word] == batch:
                        cell += 1
                    if cell < last:
                        cell[0], head[lane][0] = head[lane][0], cell[0]
                    elif (count_equal(words, size, head[lane].word)
                            < self.word_repeats[head[lane].word]):
                        flags |= WORDS_REPEAT
                    else:
                        continue
                    cell = head[lane]
                last_batch[cell.word] = batch
                docs[size], words[size] = cell.doc, cell.word
                place(&out, first + size, cell)
                size += 1
                head[lane] += cell.count == 0
            if not size:
                break
            if n_split > 1 and has_repeat(docs, size):
                flags |= DOCS_REPEAT
            self.next_batch[0] = size << BATCH_SIZE_SHIFT | flags
            self.next_batch += 1
            first += size
        cursor[0], self.batch = first, batch
        return 0


cdef inline int count_equal(const int32_t* ids, int n, int32_t wanted) noexcept nogil:
    cdef int i, found = 0
    for i in range(n):
        found += ids[i] == wanted
    return found


cdef bint has_repeat(const int32_t* ids, int n) noexcept nogil:
    cdef int i
    for i in range(1, n):
        if count_equal(ids, i, ids[i]):
            return True
    return False


cdef int64_t cut_pieces(
    const Cell* cells, int64_t n_cells, int64_t n_tokens, const uint8_t* doc_repeats,
    Piece* pieces,
) noexcept nogil:
    """List the ranges of cells that lanes will take, and return their number.

    A document that would outlast the other lanes goes first, and one too long even then
    is cut up.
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
        n_parts, share = 1, length
        if 2 * BATCH * length >= n_tokens:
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
            pieces[n_pieces] = Piece(start, -j if n_parts > 1 else j)
            if BATCH * share > left and share > BATCH:
                pieces[n_pieces], pieces[n_early] = pieces[n_early], pieces[n_pieces]
                n_early += 1
            n_pieces += 1
            start = j
    return n_pieces

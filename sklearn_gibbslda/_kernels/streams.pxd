"""Random streams: SplitMix64 for seeding and single draws, xoshiro128+ for batches."""
from libc.stdint cimport int32_t, uint32_t, uint64_t

from .lanes cimport BATCH


ctypedef struct Streams:
    # One xoshiro128+ state per place in a batch, laid out so that the compiler vectorises.
    uint32_t a[BATCH]
    uint32_t b[BATCH]
    uint32_t c[BATCH]
    uint32_t d[BATCH]


cdef inline uint64_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t x = state[0]
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline uint64_t derive_seed(uint64_t seed, uint64_t key) noexcept nogil:
    cdef uint64_t state = next_bits(&seed) ^ key
    return next_bits(&state)


cdef inline double next_uniform(uint64_t* state) noexcept nogil:
    return <long long>(next_bits(state) >> 11) * (1.0 / 9007199254740992.0)


cdef inline float next_float(uint64_t* state) noexcept nogil:
    return <int32_t>(next_bits(state) >> 40) * <float>(1.0 / 16777216)


cdef inline void seed_stream(Streams* streams, int place, uint64_t* state) noexcept nogil:
    cdef uint64_t low = next_bits(state), high = next_bits(state)
    streams.a[place] = <uint32_t>low
    streams.b[place] = <uint32_t>(low >> 32)
    streams.c[place] = <uint32_t>high
    streams.d[place] = <uint32_t>(high >> 32)


cdef inline void fill_uniform(Streams* streams, float* out) noexcept nogil:
    """One 24-bit uniform in [0, 1) from each stream."""
    cdef uint32_t a, b, c, d
    cdef int t
    for t in range(BATCH):
        a, b, c, d = streams.a[t], streams.b[t], streams.c[t], streams.d[t]
        out[t] = <int32_t>((a + d) >> 8) * <float>(1.0 / 16777216)
        c ^= a
        d ^= b
        streams.a[t] = a ^ d
        streams.b[t] = b ^ c
        streams.c[t] = c ^ (b << 9)
        streams.d[t] = (d << 11) | (d >> 21)

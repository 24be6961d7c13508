from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t


cdef extern from "lanes.h" nogil:
    ctypedef struct lanes:
        pass
    lanes splat(float)
    lanes load(const float*)
    lanes load_int32(const int32_t*)
    lanes load_uint16(const uint16_t*)
    void store(float*, lanes)
    lanes add(lanes, lanes)
    lanes mul(lanes, lanes)
    lanes divide(lanes, lanes)
    uint32_t greater_bits(lanes, lanes)
    float sum_lanes(lanes)
    lanes occurrences(const int32_t*, const int32_t*, int)
    lanes gather_weights(const uint32_t*, int32_t, const float*, int32_t, uint32_t*)
    int draw_column(lanes, float*)
    void draw_columns(const float*, const float*, int32_t*, float*, float*)
    void turn_columns(
        const float*, const float*, int, const int32_t*, const float*, const float*, int32_t*,
        float*)

    void prefetch(const void*)
    int lowest_bit(uint64_t)
    int64_t atomic_add(int64_t*, int64_t)
    int64_t atomic_read(int64_t*)
    void yield_core()
    bint cpu_has_avx2()
    bint cpu_has_avx512()


cdef enum:
    LANES = 8  # steps of range() are literals, or Cython does not make a C loop
    # Tokens drawn together. Their latencies overlap, which is the source of the speed.
    BATCH = 16

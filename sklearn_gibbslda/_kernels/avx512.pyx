include "sampler.pxi"

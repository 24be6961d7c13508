"""What the processor can run. Built without extensions, so always safe to import."""
from .lanes cimport cpu_has_avx2, cpu_has_avx512


def instruction_sets():
    """Names of the builds that would run here, slowest first."""
    return ["baseline"] + ["avx2"] * cpu_has_avx2() + ["avx512"] * cpu_has_avx512()

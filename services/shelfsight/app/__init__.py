"""The command line, the Python API, and the wiring of stages to adapters."""

import os

# Read as NumPy loads. Without it, OpenBLAS spins on a core for a tenth of a second after each small product.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

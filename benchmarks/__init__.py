"""Speed, memory and accuracy beside the peers. Run each as `python -m benchmarks.NAME`."""

import os

# Where these are set they hold OpenBLAS to an older processor, and peers must be at their best.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

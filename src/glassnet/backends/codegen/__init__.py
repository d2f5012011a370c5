"""From `core` to an object file. This runs in a process of its own, once for each machine.

library.py       the steps: Numba writes LLVM code, and LLVM optimises it for the target
compiler.py      compiles functions with Numba, into one LLVM module
structs.py       Numba types for the structs of `backends/packing.py`
overrides.py     the functions of `core` that are replaced, and those with relaxed rounding
matmul.py        the matrix product, cut into panels, and the layers that are fused with it
microkernel.py   its inner loops, in vector registers
panels.py        copying and transposing the panels
sparse.py        the sparse products, in vector registers
vectors.py       the vector instructions that those three are written in
bfloat16.py      the matrix product with factors of half the size
exponentials.py  exp and tanh that vectorise
parallel.py      the training loop on several threads
intrinsics.py    single instructions that Numba lacks
"""

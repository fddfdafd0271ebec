"""From a CUDA file to the IR of its kernels."""

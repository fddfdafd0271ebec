"""Takes nvcc's command line, and runs hipcc, bisheng or the real nvcc.

It is copied into each stand-in toolkit and runs inside the toolchain, so it uses Python's standard library alone.
"""

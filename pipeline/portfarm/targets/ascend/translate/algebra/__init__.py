"""Terms that stand for what a kernel computes, and the rules that simplify them."""

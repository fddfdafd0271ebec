"""Writes a plan out as Ascend C with its launcher, and as plain C++."""

"""Operator tests: one kernel, on seeded inputs of many shapes, against a reference and the baseline."""

"""Decides how the cores and their vector or cube units go through the blocks."""

"""Turns the loops over blocks, threads and iterations into loops over the data."""

"""Runs a kernel on symbols, to learn which element gets which value, whatever thread works it out."""

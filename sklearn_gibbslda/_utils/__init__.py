"""Threads, slices, optional imports and memory checks."""

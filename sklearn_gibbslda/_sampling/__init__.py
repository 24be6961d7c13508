"""Tokens in blocks, and the Markov chain over their topics."""

"""Stored results, their statistics and the tables made of them. Nothing here imports torch."""

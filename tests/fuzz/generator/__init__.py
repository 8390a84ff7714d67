"""Seeded, valid, terminating programs that aim at the optimiser."""

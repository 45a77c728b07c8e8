"""Architectures, how they are run, and the model file."""

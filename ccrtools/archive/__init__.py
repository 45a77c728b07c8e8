"""Whole jobs in one process."""

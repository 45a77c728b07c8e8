"""Decoding and encoding: the only code that imports a decoder."""

"""Unix-style stages that name every animal in every frame of a video."""

__version__ = "0.3.0"

"""Expected failures. Each message names the place, the cause and the way out."""


class SetupError(Exception):
    """The command cannot start, or cannot go on: exit status 2."""


class InputError(Exception):
    """One input failed. Where others remain they are still done, and the exit status is 1."""


class OutputClosed(Exception):
    """Whoever was reading standard output has gone, as `head` does: the command ends quietly."""


def cause_of(error: Exception) -> str:
    """A library's reason for an error on one line, without its error number or file name."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().splitlines()[0].rstrip(".")

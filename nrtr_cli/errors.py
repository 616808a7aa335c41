"""Errors whose message is written for the user."""


class NrtrError(Exception):
    """A problem that the user can fix; the command prints it without a traceback."""


class UsageError(NrtrError):
    """The options, or the files they name, cannot work."""


class ImageError(NrtrError):
    """One image cannot be read."""


def is_out_of_memory(error: BaseException) -> bool:
    """Python, OpenCV, ONNX Runtime and torch each say it in their own way."""
    signs = (
        "Insufficient memory",
        "bad_alloc",
        "Failed to allocate",
        "allocate memory",
        "out of memory",
    )
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)

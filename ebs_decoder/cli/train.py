"""``ebs train``."""

from ..errors import OptionError


def train() -> None:
    """Not available in this version."""
    raise OptionError("training from the command line is not available in this version")

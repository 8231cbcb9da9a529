"""Building models from recordings. Decoding imports nothing from here."""

from .recipes import train

__all__ = ["train"]

"""The ``ebs`` command: parsing and printing only.

Commands import the rest of the package when they run, so that ``--help`` waits for neither NumPy nor numba.
"""

from .app import app, main, run

__all__ = ["app", "main", "run"]

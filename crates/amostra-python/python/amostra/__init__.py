"""Estimates from a sample, with an honest measure of their uncertainty.

Every command of `amostra` is a function here, or a method of `Survey`, with its options as keywords.
"""

from ._commands import *  # noqa: F403
from ._commands import __all__ as _commands
from ._errors import DataError, Error, UsageError
from ._native import VERSION as __version__
from ._results import Figure, Model, Result
from ._tables import Table

__all__ = ["DataError", "Error", "Figure", "Model", "Result", "Table", "UsageError", "__version__"]
__all__ += _commands

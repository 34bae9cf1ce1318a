class Error(Exception):
    """Any fault that amostra reports."""


class UsageError(Error, ValueError):
    """A fault in what was asked, such as an unknown column or keywords that contradict each other."""


class DataError(Error, ValueError):
    """A fault in the data. The message names the place and the value."""

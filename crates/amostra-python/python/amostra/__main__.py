"""The `amostra` command."""

import signal
import sys

from ._native import command_line


def main() -> None:
    # Python would only note a Ctrl-C, and act on it once the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command_line(["amostra", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

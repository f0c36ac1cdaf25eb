"""The `pasteup` command."""

import signal
import sys

from pasteup import _native


def main() -> None:
    # Python's own handler would only note Ctrl-C until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["pasteup", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

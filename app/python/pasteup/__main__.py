"""The `pasteup` command."""

import os
import signal
import sys

from pasteup import _native


def main() -> None:
    # Python's own handler would only note Ctrl-C until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if "XDG_RUNTIME_DIR" not in os.environ:
        os.environ["NODEVICE_SELECT"] = "1"  # As in app/main.rs.
    sys.exit(_native.command(["pasteup", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

"""The `nearmark` command."""

import signal
import sys

from . import _nearmark


def main() -> None:
    # Python's own handler would not run until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_nearmark.main(sys.argv[1:]))


if __name__ == "__main__":
    main()

"""The ``kleave`` command."""

import signal
import sys

from kleave._engine import run


def main() -> int:
    """Run the command line and return its exit status."""
    # Python's own handler would act on Ctrl-C only after the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run(["kleave", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

"""What the scripts that check one target each have in common."""

from collections.abc import Iterable

Check = tuple[bool, str]
"""Whether a target is met, and what was measured."""


def report(checks: Iterable[Check]) -> int:
    """Print each check as it ends, and return the exit status."""
    status = 0
    for met, text in checks:
        print("ok  " if met else "MISS", text, flush=True)
        status |= not met
    return status

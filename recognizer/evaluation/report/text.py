"""Writing shares for people."""

from recognizer.evaluation.statistics import Tally


def percent(share: float) -> str:
    """One decimal, but never a rounded "100.0%" or "0.0%" that hides a few samples."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def share_text(tally: Tally) -> str:
    """A dash for a share of nothing."""
    return percent(tally.share) if tally.total else "-"

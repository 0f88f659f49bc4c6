"""Pages and plots of an evaluation."""

from recognizer.evaluation.report.folder import write_comparison, write_report

__all__ = ["write_comparison", "write_report"]

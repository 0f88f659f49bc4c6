"""Showing an evaluation: in the terminal, or as a page with tables and plots."""

from recognizer.evaluation.report.folder import write_comparison, write_report

__all__ = ["write_comparison", "write_report"]

"""The experiments of the papers. Each module's `run(shared, jobs)` returns Markdown."""

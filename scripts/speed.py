"""Measure speed beside the peers, and print Markdown. Run it on an idle machine."""

from measuring import dispatch

TASKS = {
    "product": "benchmarks.product",
    "listening": "benchmarks.listening_report",
    "web": "benchmarks.web",
    "hmmlearn": "benchmarks.hmmlearn_speed",
}

if __name__ == "__main__":
    dispatch(__doc__, TASKS)

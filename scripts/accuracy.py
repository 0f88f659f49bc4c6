"""Measure accuracy on the real corpora, and print Markdown."""

from measuring import dispatch

TASKS = {
    "clips": "measurements.clips",
    "strangers": "measurements.strangers",
    "real-homes": "measurements.real_homes",
    "typed-words": "measurements.typed_words",
    "sounds": "measurements.sounds",
    "tones": "measurements.tones",
    "connected-words": "measurements.connected_words",
    "an4": "measurements.an4",
    "long-recordings": "measurements.long_recordings",
    "ink-robustness": "measurements.ink_robustness",
    "ink-strings": "measurements.ink_strings",
    "hangul": "measurements.hangul",
    "peers": "measurements.peers",
    "papers": "measurements.papers",
}

if __name__ == "__main__":
    dispatch(__doc__, TASKS)

"""Every kind of part that a model file may hold. Importing a module registers its types."""

# ruff: noqa: F401
import recognizer.decoding.exemplars
import recognizer.emissions
import recognizer.hmm.durations
import recognizer.hmm.pronunciations
import recognizer.hmm.spellings
import recognizer.search.nbest
import recognizer.search.verification
import recognizer_features.audio
import recognizer_features.ink
import recognizer_features.ink.hangul
import recognizer_features.raw

"""The audio front end, and its steps as functions of their own."""

from recognizer_features.audio.endpoints import find_speech
from recognizer_features.audio.frontend import AudioFrontEnd
from recognizer_features.audio.prediction import autocorrelation, levinson, lpc, lpc_cepstra
from recognizer_features.audio.spectra import deltas, mel_filters, mfcc, power_spectra, split_frames

__all__ = [
    "AudioFrontEnd",
    "autocorrelation",
    "deltas",
    "find_speech",
    "levinson",
    "lpc",
    "lpc_cepstra",
    "mel_filters",
    "mfcc",
    "power_spectra",
    "split_frames",
]

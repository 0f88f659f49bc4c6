"""Fit the defaults, or compare them with alternatives. No test split is read."""

from measuring import dispatch

TASKS = {
    "calibrator": "calibration.calibrator",
    "sound-background": "distillation.sound_background",
    "recipes": "calibration.recipes",
    "hmm": "calibration.single_hmm",
    "wrong-labels": "calibration.wrong_labels",
}

if __name__ == "__main__":
    dispatch(__doc__, TASKS)

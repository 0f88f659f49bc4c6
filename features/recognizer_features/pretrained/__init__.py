"""The pretrained speech front end. `scripts/distil.py` makes its network and its background."""

from recognizer_features.pretrained.frontend import PretrainedFrontEnd

__all__ = ["PretrainedFrontEnd"]

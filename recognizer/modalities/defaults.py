"""The defaults that all modalities share. Each has its own in its `defaults`."""

from typing import Any

# For whatever a modality leaves open.
DEFAULTS: dict[str, Any] = {
    "emission": "gmm",
    "states": "auto",
    "mixtures": 1,
    "codebook": 256,
    "topology": "linear",
    "init": "segments",
    "training": "baum-welch",
    "duration": "none",
    "refine": "none",
    "units": "whole",
    "copies": 0,
    "silence": 0,
    "styles": 4,
    "shapes": False,
    "streams": True,
    "frames_per_state": 4.0,
    "frames_per_component": 30.0,
    "shrinkage": 3.0,
    "variance_floor": 0.01,
    "smoothing": "shrinkage",
    "order": 1,
    "emit_on": "states",
    "duration_family": "gamma",
    "duration_on": "states",
    "measurement_variance": 0.01,
    "anneal": 0,
    "optimizer": "extended",
    "iterations": 12,
    "tolerance": 0.003,
    "refine_iterations": 12,
    "held_out": 0.15,
}

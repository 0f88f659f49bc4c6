"""Reading files for a trained model as its own were read."""

import logging
from dataclasses import replace

from recognizer.corpus import Reading
from recognizer.model import Model

logger = logging.getLogger(__name__)


def reading_for(model: Model, reading: Reading) -> Reading:
    for format, axis in () if reading.y_axis else model.y_axes.items():
        message = "%s ink is read with y %s, as in training; --y-axis overrides that"
        logger.warning(message, format.upper().replace("TABLE", "CSV"), axis)
    return replace(reading, raw=model.reads.raw, y_axes=model.y_axes, classes=model.labels)

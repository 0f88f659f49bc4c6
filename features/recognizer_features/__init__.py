"""Front ends: they turn audio and ink into frames. Nothing here imports `recognizer`."""

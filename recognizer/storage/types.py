"""Every kind of part that a model file may hold. Importing a module registers its types."""

import recognizer_features.audio
import recognizer_features.ink
import recognizer_features.raw  # noqa: F401

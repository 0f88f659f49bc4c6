"""The trained model, and what can be asked of it."""

from recognizer.model.model import Model
from recognizer.model.ranking import Ranking

__all__ = ["Model", "Ranking"]

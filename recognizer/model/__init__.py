"""The trained model, and what can be asked of it."""

from recognizer.model.model import Model, Ranking

__all__ = ["Model", "Ranking"]

"""Bringing the document of an older model file up to date, where a default cannot."""

from typing import Any

_BIAS_OF_VERSION_2 = 6.78  # unless a large corpus had raised it


def upgrade(document: dict[str, Any]) -> None:
    """In place."""
    rejection = document["model"]["fields"].get("rejection", {})
    if document["version"] == 2 and rejection.get("type") == "verification":
        # Its own slopes give way to the calibrator for its network, which is the default.
        fields = rejection["fields"]
        del fields["slopes"]
        fields["slack"] = fields.pop("bias") - _BIAS_OF_VERSION_2

"""Patterns such as '{label}_{speaker}_{take}.wav', which take labels from paths."""

import re
import unicodedata

from recognizer.errors import InputError, UsageError


class Pattern:
    """`{name}` and `*` match within one part of a path, and `**/` any number of folders."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")
        self._tokens = re.split(r"(\{\w*\}|\*\*/|\*)", plain.replace("{writer}", "{speaker}"))
        if not {"{label}", "{speaker}"} & set(self._tokens):
            raise UsageError(f"the pattern {text!r} must hold {{label}}, as in '{{label}}_*.wav'")
        self.gives_labels = "{label}" in self._tokens
        # A numbered take settles most names whose label holds the separator: turn_on_3.wav.
        self._readings = [
            (self._compile("[^/]+?", take), self._compile("[^/]+", take))
            for take in (r"(?<!\d)\d+", "[^/]+")
        ]

    def _compile(self, field: str, take: str) -> re.Pattern[str]:
        fixed = {"*": field.replace("+", "*"), "**/": "(?:[^/]+/)*", "{take}": take}
        parts, seen = [], set()
        for position, token in enumerate(self._tokens):
            if position % 2 == 0:
                parts.append(re.escape(token))
            elif token in ("{label}", "{speaker}"):
                name = token[1:-1]
                parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>{field})")
                seen.add(name)
            else:
                parts.append(fixed.get(token, field))
        return re.compile("".join(parts), re.IGNORECASE)

    def match(self, path: str) -> dict[str, str] | None:
        """The label and speaker in a path below the corpus folder, or None if it does not fit."""
        path = unicodedata.normalize("NFC", path)
        for shortest, longest in self._readings:
            if (short := shortest.fullmatch(path)) and (long := longest.fullmatch(path)):
                one, other = short.groupdict(), long.groupdict()
                if one.get("label") != other.get("label"):
                    raise InputError(
                        f"by the pattern, the label could be {one['label']!r} or "
                        f"{other['label']!r}; spell out more of the name, or use a manifest"
                    )
                return one
        return None

"""Reading the JSpeech Grammar Format (W3C Note, 5 June 2000) into a tree for each rule."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from recognizer.corpus.limits import NESTING
from recognizer.errors import InputError

_LEXEME = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<tag>\{(?:[^\\}]|\\.)*+\})
    |(?P<weight>/(?!\*)[^/\n]*/)
    |(?P<quoted>"(?:[^\\"\n]|\\.)*+")
    |(?P<rule><[^<>\n]*>)
    |(?P<sign>[;=|*+()\[\]])
    |(?P<word>[^\s;=|*+()\[\]<>{}/"]+)""",
    re.VERBOSE | re.DOTALL,
)
_HEADER = re.compile(r"\s*#JSGF\b[^;\n]*;?", re.IGNORECASE)
_UNCLOSED = {"/*": "comment", "/": "weight", '"': "quotation", "<": "rule name", "{": "tag"}


@dataclass(frozen=True, eq=False)
class Token:
    """Text with no space in it. A label may take several in a row."""

    text: str
    line: int


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    line: int


@dataclass(frozen=True, eq=False)
class Series:
    items: tuple["Expansion", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    options: tuple[tuple["Expansion", float], ...]  # each with its log weight


@dataclass(frozen=True, eq=False)
class Repeat:
    """Once or more."""

    item: "Expansion"


Expansion = Token | Reference | Series | Choice | Repeat
NULL, VOID = Series(()), Choice(())
_SPECIAL: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}


class Rule(NamedTuple):
    expansion: Expansion
    public: bool
    line: int


class _Lexeme(NamedTuple):
    kind: str  # a sign is its own kind
    text: str
    line: int


def error_at(line: int, cause: str) -> InputError:
    return InputError(f"line {line}: {cause}")


def parse_rules(text: str) -> dict[str, Rule]:
    """The rules by name. Every reference in them is to one of these."""
    return _Parser(text).rules()


def words_of(text: str) -> list[str]:
    """Each word of a grammar once. A quotation is one word."""
    (parser := _Parser(text)).rules()
    return [*dict.fromkeys(filter(None, parser.words))]


def _lexemes(text: str) -> Iterator[_Lexeme]:
    # The header only names an encoding and a locale, and the text is already decoded.
    position = header.end() if (header := _HEADER.match(text)) else 0
    line = last_line = 1 + text.count("\n", 0, position)
    while position < len(text):
        match = _LEXEME.match(text, position)
        if match is None:
            for opening, what in _UNCLOSED.items():
                if text.startswith(opening, position):
                    raise error_at(line, f"the {what} that starts with {opening} is never closed")
            raise error_at(line, f"{text[position]} closes nothing")
        if match.lastgroup != "skip":
            yield _Lexeme(match["sign"] or str(match.lastgroup), match[0], line)
            last_line = line
        line += match[0].count("\n")
        position = match.end()
    yield _Lexeme("end", "", last_line)


def _optional(item: Expansion) -> Expansion:
    return Choice(((item, 0.0), (NULL, 0.0)))


class _Parser:
    def __init__(self, text: str) -> None:
        self.words: list[str] = []
        self._lexemes = _lexemes(unicodedata.normalize("NFC", text.removeprefix("\ufeff")))
        self._next = next(self._lexemes)
        self._last_line = 1
        self._grammar_name = ""
        self._references: list[Reference] = []

    def rules(self) -> dict[str, Rule]:
        if self._take("word", "grammar"):
            self._grammar_name = self._expect("word", "the grammar's name").text
            self._end_statement()
        rules: dict[str, Rule] = {}
        while self._next.kind != "end":
            if statement := self._take("word", "import"):
                raise error_at(statement.line, "imports are not supported; copy the rules in")
            public = self._take("word", "public") is not None
            head = self._expect("rule", "a rule, such as: public <answer> = yes | no;")
            name = head.text[1:-1].strip()
            if name in _SPECIAL:
                raise error_at(head.line, f"<{name}> is built in and cannot be defined")
            if name in rules:
                raise error_at(head.line, f"<{name}> is already defined on line {rules[name].line}")
            self._expect("=", "=")
            rules[name] = Rule(self._choice(0), public, head.line)
            self._end_statement()
        for reference in self._references:
            if reference.name not in rules:
                raise error_at(reference.line, f"the rule <{reference.name}> is not defined")
        if not any(rule.public for rule in rules.values()):
            line = next((rule.line for rule in rules.values()), self._next.line)
            raise error_at(line, "no rule is public; write one like: public <answer> = yes | no;")
        return rules

    def _choice(self, depth: int) -> Expansion:
        line = self._next.line
        if depth > NESTING:
            raise error_at(line, f"brackets are nested more than {NESTING} deep")
        options = [(self._weight(), self._series(depth))]
        while self._take("|"):
            options.append((self._weight(), self._series(depth)))
        weights = [weight for weight, _ in options if weight is not None] or [1.0] * len(options)
        if len(weights) < len(options):
            raise error_at(line, "give a weight to every alternative, or to none")
        if not any(weights):
            raise error_at(line, "at least one weight must be above 0")
        if len(options) == 1:
            return options[0][1]
        largest = max(weights)
        total = math.log(sum(weight / largest for weight in weights)) + math.log(largest)
        pairs = zip(weights, options, strict=True)
        return Choice(tuple((item, math.log(w) - total) for w, (_, item) in pairs if w))

    def _weight(self) -> float | None:
        if (lexeme := self._take("weight")) is None:
            return None
        try:
            weight = float(lexeme.text[1:-1].strip().rstrip("fFdD"))  # Java's suffixes
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise error_at(lexeme.line, f"{lexeme.text} is not a weight, such as /2/ or /0.5/")
        return weight

    def _series(self, depth: int) -> Expansion:
        items = [self._item(depth)]
        while self._next.kind in ("word", "quoted", "rule", "(", "["):
            items.append(self._item(depth))
        # Without its empty items, a rule that recurs just before them recurs at its very end.
        items = [item for item in items if item is not NULL] or [NULL]
        return items[0] if len(items) == 1 else Series(tuple(items))

    def _item(self, depth: int) -> Expansion:
        item = self._primary(depth)
        operators = set()
        while operator := self._take("*") or self._take("+") or self._take("tag"):
            operators.add(operator.kind)
        if "*" in operators:
            return _optional(Repeat(item))
        return Repeat(item) if "+" in operators else item

    def _primary(self, depth: int) -> Expansion:
        previous_line = self._last_line
        if lexeme := self._take("word"):
            if lexeme.text == "public" and self._next.kind == "rule":
                # If this starts the next rule, the line to blame for a missing ; is the one before.
                self._last_line = previous_line
            self.words.append(lexeme.text)
            return Token(lexeme.text, lexeme.line)
        if lexeme := self._take("quoted"):
            parts = re.sub(r'\\(["\\])', r"\1", lexeme.text[1:-1]).split()
            self.words.append(" ".join(parts))
            return Series(tuple(Token(part, lexeme.line) for part in parts)) if parts else NULL
        if lexeme := self._take("rule"):
            if self._next.kind == "=":
                raise error_at(previous_line, "the rule does not end with ;")
            return self._reference(lexeme)
        opening = self._take("[") or self._expect("(", "a word, a rule or a group")
        inside = self._choice(depth + 1)
        closing = "]" if opening.kind == "[" else ")"
        self._expect(closing, f"{closing} to close the {opening.kind} of line {opening.line}")
        return _optional(inside) if closing == "]" else inside

    def _reference(self, lexeme: _Lexeme) -> Expansion:
        name = lexeme.text[1:-1].strip()
        grammar, _, local = name.rpartition(".")
        if grammar and f".{self._grammar_name}".endswith(f".{grammar}"):
            name = local
        if name in _SPECIAL:
            return _SPECIAL[name]
        self._references.append(Reference(name, lexeme.line))
        return self._references[-1]

    def _end_statement(self) -> None:
        line = self._last_line
        if self._next.line > line and self._next.kind in ("word", "rule"):
            raise error_at(line, "the line does not end with ;")
        self._expect(";", ";")

    def _take(self, kind: str, text: str | None = None) -> _Lexeme | None:
        lexeme = self._next
        if lexeme.kind != kind or text not in (None, lexeme.text):
            return None
        self._next, self._last_line = next(self._lexemes), lexeme.line
        return lexeme

    def _expect(self, kind: str, what: str) -> _Lexeme:
        if lexeme := self._take(kind):
            return lexeme
        found = repr(self._next.text[:40]) if self._next.text else "the end of the file"
        raise error_at(self._next.line, f"found {found}, but expected {what}")

import itertools
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.errors import InputError
from recognizer.search.grammar import Grammar
from tests.search.sentences import language

LABELS = ("a", "b", "c", "zoom in", "zoom out", 'x"y', "하나", "public")


def sentences(text, longest=3):
    return {"/".join(said) for said in language(Grammar.parse(text, LABELS), longest)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("public <s> = a b | c;", "a/b, c"),
        ("public <s> = a [b | c];", "a, a/b, a/c"),
        ("public <s> = a b*;", "a, a/b, a/b/b"),
        ("public <s> = (a b)+ | c;", "a/b, c"),
        ("public <s> = ([a])* b;", "b, a/b, a/a/b"),
        ("public <s> = a; <t> = b; public <u> = c;", "a, c"),
        ("public <s> = <t> <t>; <t> = a | b;", "a/a, a/b, b/a, b/b"),
        ("public <s> = a <NULL> b | c <VOID> | [<VOID>] c c;", "a/b, c/c"),
        ("public <s> = a | b <s> {more} <NULL>;", "a, b/a, b/b/a"),
        ("public <s> = a [<t>]; <t> = b <s>;", "a, a/b/a"),
        ("public <s> = <t> c; <t> = a [<t>];", "a/c, a/a/c"),
        ("public <s> = a {x \\} ; y} {z} | (b c) {};", "a, b/c"),
        ("public <s> = /0/ a | /1/ b;", "b"),
        ('public <s> = "zoom in" | "x\\"y";', 'zoom in, x"y'),
        ("public <s> = zoom in a;", "zoom in/a"),
        ("public <s> = zoom <way>; <way> = in | out;", "zoom in, zoom out"),
        ('public <s> = "a  b";', "a/b"),
        ("public <s> = public <t>; <t> = a;", "public/a"),
        (unicodedata.normalize("NFD", "public <수> = 하나;"), "하나"),
        ("grammar x.y; public <s> = <y.t> <x.y.t>; <t> = a;", "a/a"),
        ("#JSGF V1.0 UTF-8 en;\n/** a */ grammar g; // b;\npublic <s>=a/* | b\n*/|c;", "a, c"),
    ],
)
def test_the_sentences_of_a_grammar(text, expected):
    assert sentences(text) == set(expected.split(", "))


def test_weights_are_shares_of_their_sum():
    text = "public <s> = /6/ a | /3.0f/ (b | c) | /1e0/ zoom (/1/ in | /3/ out);"
    found = language(Grammar.parse(text, LABELS), 1)
    expected = {"a": 0.6, "b": 0.15, "c": 0.15, "zoom in": 0.025, "zoom out": 0.075}
    assert {said: np.exp(weight) for (said,), weight in found.items()} == pytest.approx(expected)


def _combined(parts):
    def pair(jsgf, regex):
        return st.tuples(parts, parts).map(
            lambda p: (jsgf.format(p[0][0], p[1][0]), regex.format(p[0][1], p[1][1]))
        )

    unary = [("[{0}]", "(?:{0})?"), ("({0})*", "(?:{0})*"), ("({0})+", "(?:{0})+")]
    forms = [("{} {}", "{}{}"), ("({} | {})", "(?:{}|{})"), *unary]
    return st.one_of([pair(*form) for form in forms])


_ATOMS = st.sampled_from([("a", "a"), ("b", "b"), ("<t>", "(?:b*c)"), ("<NULL>", "")])


@given(st.recursive(_ATOMS, _combined, max_leaves=8))
def test_a_grammar_allows_what_the_same_regular_expression_matches(forms):
    expansion, regex = forms
    strings = (said for n in range(1, 5) for said in itertools.product("abc", repeat=n))
    expected = {"/".join(said) for said in strings if re.fullmatch(f"{regex}a", "".join(said))}
    text = f"public <s> = {expansion} a; <t> = c | b <t>;"
    assert sentences(text, 4) == expected
    grammar = Grammar.parse(text, LABELS)
    for said in itertools.product("abc", repeat=3):
        assert grammar.allows(map(LABELS.index, said)) == ("/".join(said) in expected)


@pytest.mark.parametrize("joint", [" | ", "; public <s{}> = "])
def test_sentences_share_their_prefixes_and_keep_their_weights(joint):
    said = [tuple(row) for row in np.random.default_rng(0).choice(list("abc"), (40, 4)).tolist()]
    said = list(dict.fromkeys(said))
    rest = "".join(joint.format(n) + " ".join(words) for n, words in enumerate(said[1:]))
    grammar = Grammar.parse(f"public <s> = {' '.join(said[0])}{rest};", LABELS)
    assert len(grammar.words) == len({words[:n] for words in said for n in range(1, 5)})
    weight = -np.log(len(said)) if "|" in joint else 0.0
    assert language(grammar, 4) == pytest.approx(dict.fromkeys(said, weight))


def test_text_may_begin_with_a_byte_order_mark():
    assert sentences("\ufeff#JSGF V1.0;\npublic <s> = a;") == {"a"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("public <s> = a\n | d;", 2, "no word 'd'"),
        ("public <s> = A;", 1, "no word 'A'; it has 'a'$"),
        ("public <s> = zoom;", 1, "it has 'zoom in', 'zoom out'$"),
        ("/*\n\n*/ public <s> = <t>;", 3, "<t> is not defined"),
        ("public <s> = a;\n<s> = b;", 2, "already defined on line 1"),
        ("<NULL> = a;", 1, "built in"),
        ("\n<s> = a;", 2, "no rule is public"),
        ("grammar g;\nimport <other.*>;", 2, "imports are not supported"),
        ("grammar g\n\npublic <s> = a;", 1, "does not end with ;"),
        ("<t> = a\n\npublic <s> = <t>;", 1, "does not end with ;"),
        ("public <s> = <t>\n\n<t> = a;", 1, "does not end with ;"),
        ("public <s> = a\n\n", 1, "the end of the file, but expected ;"),
        ("public <s> = (a\n| b;", 2, r"expected \) to close the \( of line 1"),
        ("public <s> = a | | b;", 1, "expected a word"),
        ("public <s> = a [];", 1, "expected a word"),
        ("public <s> = a;\n/* b", 2, "comment .* never closed"),
        ('public <s> = "a;\n', 1, "quotation .* never closed"),
        ("public <s> = a {b;", 1, "tag .* never closed"),
        ("public <s> = a};", 1, "closes nothing"),
        ("public <s> = /1/ a | b;", 1, "every alternative"),
        ("public <s> = /-1/ a | /1/ b;", 1, "not a weight"),
        ("public <s> = /nan/ a | /1/ b;", 1, "not a weight"),
        ("public <s> = /0/ a | /0/ b;", 1, "above 0"),
        ("public <s> = a |\n<s> b;", 2, "<s> leads back to itself"),
        ("public <s> = a <t> c;\n<t> = b | <s>;", 1, "<t> leads back to itself"),
        ("public <s> = a <s>;", 1, "can ever be completed"),
        ("public <s> = <NULL>;", 1, "can ever be completed"),
        (f"public <s> = {'(' * 5000}a{')' * 5000};", 1, "nested more than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_its_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=f"^line {line}: .*{cause}"):
        Grammar.parse(text, LABELS)


@pytest.mark.parametrize(("seed", "cause"), [("a", "words"), ("[<VOID>]", "steps")])
def test_rules_that_double_in_size_are_refused(seed, cause):
    rules = "".join(f"<r{n + 1}> = <r{n}> <r{n}>;" for n in range(50))
    with pytest.raises(InputError, match=f"over .* {cause}"):
        Grammar.parse(f"public <s> = <r50>; <r0> = {seed}; {rules}", LABELS)


def test_size_follows_the_rules_and_not_the_number_of_sentences():
    rules = "".join(f"<r{n + 1}> = a <r{n}> | b <r{n}>;" for n in range(2000))
    assert len(Grammar.parse(f"public <s> = <r2000>; <r0> = c; {rules}", LABELS).words) == 4001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it_and_named_in_errors(tmp_path, encoding):
    path = tmp_path / "g.jsgf"
    path.write_bytes("#JSGF V1.0;\r\n// c\r\npublic <s> = 하나;\r\n".encode(encoding))
    assert set(language(Grammar.read(path, LABELS), 2)) == {("하나",)}
    with pytest.raises(InputError, match=r"g\.jsgf: line 3: the model has no word"):
        Grammar.read(path, ["a"])

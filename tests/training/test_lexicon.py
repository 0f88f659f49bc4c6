import unicodedata

import numpy as np
import pytest

from recognizer import Audio, Ink, Model, Recipe, train
from recognizer.api.transcription import transcribe
from recognizer.demo import WORDS, synthetic_speech
from recognizer.errors import InputError
from recognizer.training.start.lexicon import MOST_SPELLINGS, Lexicon

TAUGHT = ("abc", "bad", "cda", "db", "ac")
UNTAUGHT = ("dcb", "ca", "abd")
STEPS = {"a": (1, 0), "b": (0, 1), "c": (-1, 1), "d": (-1, -1)}


def write(folder, text, name="lexicon.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def by_letters(folder, words):
    return write(folder, "".join(f"{word} {' '.join(word)}\n" for word in words))


def frames(word, rng):
    steps = np.repeat([STEPS[letter] for letter in word], rng.integers(6, 12, len(word)), axis=0)
    return steps + rng.normal(0, 0.15, steps.shape)


def symbols(word, rng):
    return np.repeat(["abcd".index(letter) for letter in word], rng.integers(6, 12, len(word)))


def ink(word, rng):
    return Ink([frames(word, rng).cumsum(axis=0)])


def trained(lexicon, make=frames, **options):
    rng, labels = np.random.default_rng(0), TAUGHT * 6
    recipe = Recipe.of(units=str(lexicon), **options)
    return train([make(word, rng) for word in labels], labels, recipe, jobs=1)


def answers(model, samples):
    return tuple(each.alternatives[0].label for each in model.recognize(samples))


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (frames, {}),
        (frames, {"init": "flat", "states": 1}),
        (frames, {"init": "random", "states": 1}),
        (frames, {"topology": "bakis", "duration": "hsmm"}),
        (symbols, {}),
        (ink, {"emission": "discrete"}),
    ],
)
def test_classes_with_no_examples_are_recognised(tmp_path, make, options):
    lexicon, rng = by_letters(tmp_path, TAUGHT + UNTAUGHT), np.random.default_rng(1)
    trained(lexicon, make, **options).save(tmp_path / "m.hmm")
    lexicon.unlink()
    model = Model.load(tmp_path / "m.hmm")
    assert answers(model, [make(word, rng) for word in TAUGHT + UNTAUGHT]) == TAUGHT + UNTAUGHT


def test_a_word_that_was_never_said_is_recognised_alone_and_in_a_string(tmp_path):
    corpus, test = synthetic_speech(3, 3), synthetic_speech(1, 4)
    corpus = corpus.subset([index for index, word in enumerate(corpus.labels) if word != "mesa"])
    recipe = Recipe.of(units=str(by_letters(tmp_path, WORDS)), copies=2)
    model = train(corpus.samples, corpus.labels, recipe, jobs=1)
    takes = test.samples[-len(WORDS) :]
    assert answers(model, takes) == WORDS
    joined = Audio(np.concatenate([take.samples for take in takes]), takes[0].rate)
    assert transcribe(model, joined).label == " ".join(WORDS)


def test_each_spelling_of_a_class_is_recognised_and_shown(tmp_path):
    lexicon, rng = by_letters(tmp_path, TAUGHT), np.random.default_rng(1)
    write(tmp_path, lexicon.read_text() + "new d c b\nnew c a\n")
    model = trained(lexicon)
    for word in ("dcb", "ca"):
        (best,) = model.align(frames(word, rng), top=1)
        assert (best.label, "".join(name for name, _, _ in best.units)) == ("new", word)


def test_a_unit_that_no_example_covers_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no example has the unit 'x' \(in 'ax', line 6\)"):
        trained(by_letters(tmp_path, (*TAUGHT, "ax")))


def test_a_label_that_the_lexicon_lacks_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot spell the labels 'abc'"):
        trained(by_letters(tmp_path, TAUGHT[1:]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", '"zoom in" z u m\n하나 h a\n하나 a\n'),
        ("a.txt", '\ufeff# words\r\n\r\n  "zoom in"  =  z u m \r\n하나 = h a\r\n하나 a\r\n하나 a'),
        ("a.dict", ';;; words\n하나  h a\n하나(2)  a\n"zoom in"\tz u m\n'),
        ("a.tsv", "Word\tUnits\nzoom in\tz\tu\tm\n하나\th a\t\t\n하나\ta\n"),
        ("a.csv", "label,spelling\nzoom in,z u m\n하나,h a\n,\n하나,a\n"),
        ("a.csv", "My words\nunits;note;label\nz u m;x;zoom\xa0in\nh a;;하나\na;y;하나\n"),
        ("a.csv", unicodedata.normalize("NFD", '"zoom in";z;u;m\n하나;h;a;\n하나;a;;\n')),
    ],
)
def test_a_lexicon_as_people_write_it(tmp_path, name, text):
    found = Lexicon.read(write(tmp_path, text, name)).spellings
    spelled = {label: ["".join(s.units) for s in each] for label, each in found.items()}
    assert spelled == {"zoom in": ["zum"], "하나": ["ha", "a"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a a\nb\n", "line 2: 'b' has 0 units"),
        ("a" + " a" * 101, "line 1: 'a' has 101 units"),
        ("# nothing\n", "the lexicon spells no labels"),
        ("a a\n" * (MOST_SPELLINGS + 1), f"line {MOST_SPELLINGS + 1}: over the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_names_the_file_and_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"lexicon\.txt: {cause}"):
        Lexicon.read(write(tmp_path, text))

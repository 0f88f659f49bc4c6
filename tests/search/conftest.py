import pytest

from recognizer import train
from recognizer.demo import synthetic_speech


@pytest.fixture(scope="package")
def voices():
    return synthetic_speech(speakers=3, takes=3)


@pytest.fixture(scope="package")
def model(voices):
    return train(voices.samples, voices.labels, jobs=1)

"""What the page would send, for tests without a browser."""

import itertools
import time

from recognizer import Ink
from recognizer.studio.media import to_bytes

STROKE = Ink([[[0, 0], [4, 1], [9, 9]]])
REJECT = "_reject_"

_numbers = itertools.count()


def new_name():
    return f"{next(_numbers):08}"


def state(client):
    return client.get("state").raise_for_status().json()


def counts(client):
    return {each["label"]: each["takes"] for each in state(client)["classes"]}


def class_id(client, label):
    """The class is added if it is new."""
    ids = {REJECT: REJECT} | {each["label"]: each["id"] for each in state(client)["classes"]}
    return ids.get(label) or client.post("classes", json={"label": label}).json()["id"]


def rename(client, label, name):
    return client.patch(f"classes/{class_id(client, label)}", json={"label": name})


def merge(client, label, into):
    target = {"into": class_id(client, into)}
    client.post(f"classes/{class_id(client, label)}/merge", json=target).raise_for_status()


def send(client, path, sample, **query):
    kind = "application/json" if isinstance(sample, Ink) else "audio/wav"
    parameters = client.params.merge(query)
    return client.post(
        path, params=parameters, content=to_bytes(sample), headers={"content-type": kind}
    )


def save(client, sample, to, name=None, speaker=""):
    """Send a take of the class whose id is `to`."""
    return send(client, "takes", sample, name=name or new_name(), speaker=speaker, **{"class": to})


def add(client, sample, label, speaker=""):
    answer = save(client, sample, class_id(client, label), speaker=speaker)
    return answer.raise_for_status().json()["id"]


def change(client, take_id, label=None, **changes):
    changes |= {"class": class_id(client, label)} if label else {}
    client.patch(f"takes/{take_id}", json=changes).raise_for_status()


def takes(client, **query):
    return client.get("takes", params=query).json()["takes"]


def trained(client):
    """Train, and give the status at the end."""
    client.post("training").raise_for_status()
    while (status := state(client)["training"])["phase"] != "done":
        time.sleep(0.1)
    return status


def retrained(client):
    """Train, and stop before the cross-validation."""
    client.post("training").raise_for_status()
    while state(client)["training"]["phase"] == "training":
        time.sleep(0.1)
    client.delete("training")
    status = state(client)["training"]
    assert status["standing"] == "current", status["error"]
    return status


def add_directly(workspace, label):
    """A take of a new class, with no server between."""
    return workspace.add(STROKE, new_name(), workspace.add_class(label))

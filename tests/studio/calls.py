"""What the page would send, for tests without a browser."""

import time

from recognizer import Ink
from recognizer.studio.media import to_bytes

STROKE = Ink([[[0, 0], [4, 1], [9, 9]]])


def send(client, path, sample, **query):
    kind = "application/json" if isinstance(sample, Ink) else "audio/wav"
    return client.post(path, params=query, content=to_bytes(sample), headers={"content-type": kind})


def add(client, sample, label, **query):
    return send(client, "takes", sample, label=label, **query).raise_for_status().json()["id"]


def change(client, take_id, **changes):
    client.patch(f"takes/{take_id}", json=changes).raise_for_status()


def takes(client, **query):
    return client.get("takes", params=query).json()["takes"]


def trained(client):
    """Train, and give the status at the end."""
    client.post("training").raise_for_status()
    while (status := client.get("state").json()["training"])["phase"] != "done":
        time.sleep(0.1)
    return status

"""Zeroconf, between two network namespaces that reach nothing else."""

import asyncio
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from recognizer.serve import discovery
from tests.live.home_network import SERVER

ISOLATED = ["unshare", "--map-root-user", "--net"]
BRIDGE = "ip link add type veth; ip address add 198.51.100.1/24 dev veth0; ip link set veth0 up"
ROUTE = "ip route add default dev lan"


@pytest.fixture(scope="module")
def seen(files):
    trial = [*ISOLATED, "unshare", "--net", "ip", "link", "add", "type", "veth"]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("network namespaces cannot be made here")

    def seen(setup, *options):
        home = [sys.executable, "-m", "tests.live.home_network", setup, files / "words.hmm"]
        done = subprocess.run(
            [*ISOLATED, *home, *options], capture_output=True, cwd=Path(__file__).parents[2]
        )
        assert not done.returncode, done.stderr.decode()
        return json.loads(done.stdout)

    return seen


@pytest.mark.parametrize(
    ("host", "setup"),
    [("0.0.0.0", f"{BRIDGE}; {ROUTE}"), ("0.0.0.0", "true"), (SERVER, BRIDGE)],
    ids=["beside a container's bridge", "with no router", "at one address"],
)
def test_another_machine_finds_the_service_until_it_stops(seen, host, setup):
    outcome = seen(setup, "--wyoming", f"tcp://{host}:10400")
    expected = {"addresses": [SERVER], "port": 10400, "answer": "info", "withdrawn": True}
    assert outcome["found"] == expected
    assert all("anyone on the network" in line for line in outcome["warnings"].splitlines())


@pytest.mark.parametrize("options", ["tcp://127.0.0.1:10400", "tcp://0.0.0.0:10400 --no-zeroconf"])
def test_nothing_is_announced_on_loopback_or_when_told_not_to(seen, options):
    assert seen(ROUTE, "--wyoming", *options.split())["found"] is None


def test_an_install_without_zeroconf_still_serves(monkeypatch, caplog):
    async def serve():
        with socket.socket() as listener:
            async with discovery.announced(listener, "program"):
                return "served"

    monkeypatch.setitem(sys.modules, "zeroconf", None)
    assert asyncio.run(serve()) == "served"
    assert "pip install zeroconf" in caplog.text

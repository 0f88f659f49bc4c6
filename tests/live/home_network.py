"""Plays Home Assistant in an empty network namespace, with `serve` in a second one.

    unshare --map-root-user --net python -m tests.live.home_network SETUP ARGUMENT...

SETUP is a line for the shell in the server's namespace. What was seen is printed as JSON.
"""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from urllib.request import ProxyHandler, build_opener

from wyoming.event import read_event, write_event
from wyoming.info import Describe
from zeroconf import ServiceBrowser, Zeroconf

HOME_ASSISTANT, SERVER = "192.0.2.1", "192.0.2.2"
PATIENCE = 60


def shell(line):
    subprocess.run(line, shell=True, check=True)


def start_server(stack, setup, arguments):
    wired = f"ip link set lo up; ip address add {SERVER}/24 dev lan; ip link set lan up; {setup}"
    script = f'set -e; echo; read wired; {wired}; exec "$@"'
    serve = [sys.executable, "-m", "recognizer", "serve", "--host", SERVER, *arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = ["unshare", "--net", "sh", "-c", script, "sh", *serve]
    server = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
    stack.callback(server.kill)
    server.stdout.readline()
    shell(f"ip link add home type veth peer name lan netns {server.pid}")
    shell(f"ip link set lo up && ip address add {HOME_ASSISTANT}/24 dev home")
    shell("ip link set home up")
    print(file=server.stdin, flush=True)
    assert server.stdout.readline(), server.stderr.read()
    # HTTP is answered only once any announcement has been made.
    build_opener(ProxyHandler({})).open(f"http://{SERVER}:8766/models", timeout=PATIENCE).close()
    return server


def discover(stack, server):
    changes = SimpleQueue()
    zeroconf = stack.enter_context(Zeroconf([HOME_ASSISTANT]))
    kind = "_wyoming._tcp.local."
    ServiceBrowser(zeroconf, kind, [lambda **change: changes.put(change)])
    name = changes.get(timeout=PATIENCE)["name"]
    service = zeroconf.get_service_info(kind, name, 1000 * PATIENCE)
    addresses = service.parsed_addresses()
    with socket.create_connection((addresses[0], service.port), PATIENCE) as connection:
        stream = connection.makefile("rwb")
        write_event(Describe().event(), stream)
        answer = read_event(stream).type
    server.terminate()
    while changes.get(timeout=PATIENCE)["state_change"].name != "Removed":
        pass
    return {"addresses": addresses, "port": service.port, "answer": answer, "withdrawn": True}


def main(setup, *arguments):
    used = subprocess.check_output(["ip", "address", "show", "up"])
    assert not used, "this must run in a network namespace of its own"
    with ExitStack() as stack:
        server = start_server(stack, setup, arguments)
        speaks_mdns = f":{5353:04X} " in Path(f"/proc/{server.pid}/net/udp").read_text()
        found = discover(stack, server) if speaks_mdns else None
        server.terminate()
        print(json.dumps({"found": found, "warnings": server.stderr.read()}))


if __name__ == "__main__":
    main(*sys.argv[1:])

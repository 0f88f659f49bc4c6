"""A systemd unit that runs the present command line at every boot."""

import getpass
import json
import sys
from pathlib import Path

import click

from recognizer.errors import UsageError

ARGUMENTS = "arguments"  # the key under which the context keeps those of the command

option = click.option(
    "--systemd", is_flag=True, help="Only print a systemd unit that runs this command at boot."
)

_UNIT = """\
[Unit]
Description=recognizer {command}
After=sound.target network.target

[Service]
User={user}
WorkingDirectory={folder}
ExecStart={line}
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target"""


def print_unit() -> None:
    context, folder = click.get_current_context(), str(Path.cwd())
    if not folder.isprintable() or folder.endswith((" ", "\\")):
        raise UsageError(f"a unit cannot name the folder {folder!r}; run this from another")
    given = [word.replace("$", "$$") for word in context.meta[ARGUMENTS] if word != "--systemd"]
    # With -P, no file in the folder is taken for a module.
    words = [sys.executable, "-P", "-m", "recognizer", context.info_name, *given]
    # systemd reads the escapes that JSON writes.
    line = " ".join(json.dumps(word, ensure_ascii=False) for word in words)
    unit = _UNIT.format(command=context.info_name, user=getpass.getuser(), folder=folder, line=line)
    print(unit.replace("%", "%%"))

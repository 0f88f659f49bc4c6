"""Printed commands on Windows, by PowerShell's rules of quoting."""

import sys

import pytest

from recognizer.runtime.shell import command_line


@pytest.mark.parametrize(
    ("argument", "written"),
    [
        ("-o", "-o"),
        ("-a.hmm", '"-a.hmm"'),
        ("a,b @c", '"a,b @c"'),
        (r"C:\Ann's\a.hmm", r'''"C:\Ann's\a.hmm"'''),
        (r"\\host\c$\$x `n.hmm", r"'\\host\c$\$x `n.hmm'"),
        ("Ann's “best” and Bob’s", "'Ann''s “best” and Bob’’s'"),
    ],
)
def test_an_argument_stays_text_in_powershell(monkeypatch, argument, written):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("serve", argument) == f"recognizer serve {written}"


def test_a_program_in_quotes_is_called(monkeypatch):
    program = r"C:\Users\Ann Lee\recognizer.exe"
    monkeypatch.setattr("shutil.which", lambda name, path=None: path and program)
    monkeypatch.setattr("sysconfig.get_path", lambda name: "Scripts")
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("serve") == f'& "{program}" serve'

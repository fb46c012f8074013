"""The command line asks in a terminal, and words errors by its own options."""

import os
import pty
import select
import shlex
import subprocess

import pytest

from tests.servers import WAVEWORDS, environment
from tests.signals import recording
from wavewords.cli.questions import _numbered
from wavewords.cli.wording import command_with, reworded

PROMPT = "Enter to stop): "


def converse(folder, words, answers):
    """Runs a command on a pty, and types an answer at each prompt. Returns its exit code and the screen."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([*WAVEWORDS, *words], cwd=folder, env=environment({"TERM": "dumb"}), **streams)
    os.close(theirs)
    screen, asked = "", 0
    try:
        while select.select([ours], [], [], 120)[0] and (piece := os.read(ours, 4096)):
            screen += piece.decode(errors="replace").replace("\r", "")
            if screen.count(PROMPT) > asked:
                answer = answers[asked] if asked < len(answers) else ""
                os.write(ours, f"{answer(screen) if callable(answer) else answer}\n".encode())
                asked += 1
    except OSError:  # how Linux says that the command has ended
        pass
    finally:
        os.close(ours)
    return process.wait(120), screen


def number_of(choice):
    return lambda screen: next(line for line in screen.splitlines() if line.endswith(f") {choice}")).split(
        ")"
    )[0]


@pytest.mark.parametrize("remote", [False, True])
def test_a_terminal_asks_each_question_and_prints_the_command_for_next_time(tmp_path, server, name, remote):
    (tmp_path / "it's $a run.csv").write_text(recording("the phase"))
    where = ["--url", server.url] * remote
    words = ["train", name, "it's $a run.csv", "--option", "groups=16", *where]
    code, screen = converse(tmp_path, words, [number_of("the phase"), "soon", "2s"])
    assert code == 0, screen
    assert "Error: --window: expected" in screen and "label_column" not in screen
    assert "Read 20 windows of 32 samples at 16 Hz, from 2 sources.\nChannels: x.\n" in screen
    assert "Unused: the column PacketCounter; 6 rows." in screen
    command = screen.partition("Next time, run:\n")[2].splitlines()[0]
    assert shlex.split(command) == ["wavewords", *words, "--label-column", "the phase", "--window", "2s"]


def test_inspect_evaluate_and_classify_ask_too_and_enter_stops(tmp_path, server):
    (tmp_path / "run.csv").write_text(recording("phase"))
    given = ["run.csv", "--window", "32", "--sample-rate", "16", "--url", server.url]
    for words, shown in ((["inspect"], "Read 20 windows"), (["evaluate", "m"], "Accuracy 100.0%")):
        code, screen = converse(tmp_path, [*words, *given], ["phase"])
        assert code == 0 and shown in screen and "--label-column phase\n" in screen, screen
    code, screen = converse(tmp_path, ["classify", "m", *given, "--channels", "y"], ["x"])
    assert code == 0 and f"{server.url} --channels x\n" in screen, screen
    code, screen = converse(tmp_path, ["evaluate", "m", *given], [])
    assert code == 1 and "Next time" not in screen


def test_without_a_terminal_the_option_and_its_choices_are_named(tmp_path, server, name):
    (tmp_path / "run.csv").write_text(recording("the phase"))
    for words, code in ((["train", name], 1), (["inspect"], 0)):
        command = [*WAVEWORDS, *words, "run.csv", "--window", "2s", "--url", server.url]
        ended = subprocess.run(
            command, cwd=tmp_path, env=environment(), input="1\n", capture_output=True, text=True
        )
        assert ended.returncode == code and "--label-column 'the phase'" in ended.stderr
    assert "PacketCounter" in ended.stdout


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            "Say which with label_column, or give `labels`.",
            "Say which with --label-column, or give --labels.",
        ),
        (
            "Set rows=steps or `header=true`, or use /classify/batch.",
            "Set --rows steps or --header true, or use --batch.",
        ),
        ("As path_pattern={label}/* does.", "As --path-pattern '{label}/*' does."),
        ("window: expected a window; stride: too", "--window: expected a window; --stride: too"),
        (
            "sample_rate.csv: the file's 'time_unit' has no rows",
            "sample_rate.csv: the file's 'time_unit' has no rows",
        ),
        (
            'To promote it, PUT /models/m/live with {"version": 2}.',
            "To promote it, run: wavewords promote m 2",
        ),
    ],
)
def test_settings_are_named_as_options_but_users_text_is_not(message, shown):
    assert reworded(message) == shown


def test_the_printed_command_gives_a_shell_the_same_words_but_no_key():
    odd = ["a b", "$(id)'\"", "\x1b[2J\né", "-5"]
    command = command_with(["train", "--key", "k", "--rows=x", "--key=k", "--", *odd], {"rows": "it's"})
    script = f"wavewords() {{ printf '%s\\0' \"$@\"; }}; {command}"
    words = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split("\0")
    assert command.isprintable() and words == ["train", "--rows", "it's", "--", *odd, ""]


def test_a_column_number_is_never_taken_for_a_choices_number():
    assert _numbered(["5", "x"]) == {"1": "5", "2": "x"} and not _numbered(["2", "3"])

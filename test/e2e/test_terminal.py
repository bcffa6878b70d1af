"""Interactive programs and job control behave as they do without the jail."""

import fcntl
import os
import re
import select
import shlex
import signal
import struct
import termios
import time

import pytest

from world import python


class Terminal:
    """An interactive bash on a pty of the test's own."""

    def __init__(self, world):
        self.master, slave = os.openpty()
        self.unread = ""
        self.resize(24, 80)
        self.shell = world.start(
            ["bash", "--norc", "--noediting", "-i"], stdin=slave, stdout=slave, stderr=slave,
            env=world.env | {"PS1": "outer> ", "TERM": "dumb", "HISTFILE": ""},
            preexec_fn=self.adopt)
        os.close(slave)
        self.expect("outer> ")

    @staticmethod
    def adopt():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        deadline = time.monotonic() + 20
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0], \
                f"expected /{pattern}/ in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode()
        assert "skilljail:" not in self.unread
        self.unread = self.unread[found.end():]

    def expect_status(self, status):
        self.expect("outer> ")
        self.type("echo status=$?\n")
        self.expect(f"status={status}\r")


@pytest.fixture(params=["bare", "jailed", "kept", "built"])
def run(request, world):
    """Types a command at a new terminal. Every test holds without the jail too."""
    world.compile(exec={"allow": ["python3"], "shell": True,
                        "built": ["$WORKSPACE"] if request.param == "built" else []})
    terminal = Terminal(world)

    def type_command(command, redirections=""):
        options = ["--keep", world.keep()] if request.param == "kept" else []
        line = command if request.param == "bare" else world.in_jail(command, *options)
        # From a file, so that the terminal's echo matches no expectation.
        world.write(world.base / "line", f"{shlex.join(line)} {redirections}")
        terminal.type(f'eval "$(< {world.base}/line)"\n')
        return terminal

    type_command.mode = request.param
    yield type_command
    os.close(terminal.master)


def test_reading_from_the_terminal(run):
    terminal = run(["sh", "-c", "exec < /dev/null; echo ask > /dev/tty; read a < /dev/tty; "
                                "echo got-$a"])
    terminal.expect("ask")
    terminal.type("answer\n")
    terminal.expect("got-answer")
    terminal.expect_status(0)


def test_the_terminal_has_a_name(run):
    if run.mode == "kept":
        pytest.skip("the commands of a kept jail have many terminals, and none is in its /dev")
    terminal = run(["sh", "-c", 'echo named > "$(tty)"'])
    terminal.expect("named")
    terminal.expect_status(0)


def test_ctrl_c_ends_the_command(run):
    terminal = run(["sh", "-c", "echo ready; exec sleep 60"])
    terminal.expect("ready")
    terminal.type("\x03")
    terminal.expect_status(130)


def test_ctrl_c_and_a_new_window_size_each_arrive_once(run):
    terminal = run(python("""
        import os, signal
        both = {signal.SIGINT, signal.SIGWINCH}
        signal.pthread_sigmask(signal.SIG_BLOCK, both)
        print("ready", flush=True)
        for _ in both:
            print("got", signal.sigwait(both).name, *os.get_terminal_size(), flush=True)
        raise SystemExit(9 if signal.sigtimedwait(both, 0.2) else 3)
        """))
    terminal.expect("ready")
    terminal.type("\x03")
    terminal.expect("got SIGINT 80 24")
    terminal.resize(50, 132)
    terminal.expect("got SIGWINCH 132 50")
    terminal.expect_status(3)


@pytest.mark.parametrize("stop", ["ctrl-z", "itself"])
def test_stopping_and_going_on(run, stop):
    itself = "kill -TSTP 0;" if stop == "itself" else ""
    terminal = run(["sh", "-c", f"echo ready; {itself} read a; echo got-$a; exit 4"])
    terminal.expect("ready")
    if not itself:
        terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.expect("outer> ")
    terminal.type("fg\nanswer\n")
    terminal.expect("got-answer")
    terminal.expect_status(4)


def test_a_shell_with_job_control_of_its_own(run):
    terminal = run(["env", "PS1=inner> ", "bash", "--norc", "--noediting", "-i"])
    terminal.expect("inner> ")
    terminal.type("sh -c 'echo $((6 * 7)); exec sleep 60'\n")
    terminal.expect("42")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("kill -KILL %1; while kill -0 %1; do sleep 0.01; done; exit 5\n")
    terminal.expect_status(5)


def test_a_terminal_of_its_own(run):
    terminal = run(python("""
        import os, pty, tty
        tty.setraw(os.openpty()[1])
        child, master = pty.fork()
        if child == 0:
            os.execvp("sh", ["sh", "-c", "read a < /dev/tty; echo got-$a > /dev/tty"])
        os.write(master, b"inside\\n")
        heard = b""
        while b"got-inside" not in heard:
            heard += os.read(master, 99)
        """))
    terminal.expect_status(0)


def test_a_command_that_was_given_no_terminal_finds_none(run):
    terminal = run(["sh", "-c", "true < /dev/tty"], "< /dev/null > /dev/null 2>&1")
    terminal.expect_status(0 if run.mode == "bare" else 2)

"""sj-proxy with no jail: the test stands in for sj-exec, and holds the descriptors' other ends.

The proxy runs on the near machine of a test network. The far machine's loopback plays the jail's.
"""

import contextlib
import json
import os
import queue
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pytest

from host import BIN, SYSTEM_PATH
from network import Network

SJ_PROXY = BIN / "sj-proxy"
PATIENCE = 20

# Moves the descriptors named in the arguments to 3, 4, ... and becomes the command after them.
START = """
import fcntl, os, sys
copies = [fcntl.fcntl(int(fd), fcntl.F_DUPFD_CLOEXEC, 200) for fd in sys.argv[1].split()]
os.closerange(3, 200)
for at, fd in enumerate(copies, 3):
    os.dup2(fd, at)
os.execvp(sys.argv[2], sys.argv[2:])
"""


class Event(NamedTuple):
    outcome: str
    operation: str
    target: str
    reason: str
    address: str


def unpack(packet: bytes) -> list[str]:
    fields = []
    while packet:
        end = 4 + struct.unpack_from("I", packet)[0]
        fields.append(packet[4:end].decode("latin-1"))
        packet = packet[end:]
    return fields


def entry(rule: str) -> dict:
    host, port = rule.rsplit(":", 1)
    kind = ("any" if host == "*" else "subdomains" if host.startswith("*.")
            else "address" if host[0].isdigit() else "name")
    return {"kind": kind, "host": host.lstrip("*."), "rule": rule,
            "ports": [] if port == "*" else [int(port)]}


def read_all(peer: socket.socket) -> bytes:
    return b"".join(iter(lambda: peer.recv(1 << 20), b""))


def read_until(peer: socket.socket, end: bytes = b"\r\n\r\n") -> bytes:
    data = b""
    while not data.endswith(end):
        byte = peer.recv(1)
        assert byte, f"the stream ended after {data!r}"
        data += byte
    return data


def accept(listener: socket.socket) -> socket.socket:
    peer = listener.accept()[0]
    peer.settimeout(PATIENCE)
    return peer


class Proxy:
    def __init__(self, network: Network, rules: Sequence[str], listen: Sequence[int],
                 limits: Sequence[str]):
        self.network = network
        allowlist = os.memfd_create("proxy.json")
        os.write(allowlist, json.dumps({
            "version": 1, "proxyPort": 3128, "hosts": list(map(entry, rules)),
            "listen": listen, "reason": "not in net.allow"}).encode())
        self.keeper, events = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._jail, sockets = socket.socketpair(type=socket.SOCK_SEQPACKET)
        dns = network.new_socket(kind=socket.SOCK_DGRAM, far=True)
        dns.bind(("127.0.0.1", 53))
        theirs = [events, self.listen_inside(3128), dns, sockets,
                  *(self.listen("127.0.0.1", port) for port in listen)]
        fds = [allowlist, *(each.fileno() for each in theirs)]
        self.process = subprocess.Popen(
            [*network.launcher, sys.executable, "-Sc", START, " ".join(map(str, fds)),
             "prlimit", "--nofile=1024:", *limits, SJ_PROXY],
            pass_fds=fds, env={"PATH": SYSTEM_PATH})
        os.close(allowlist)
        for each in theirs:
            each.close()

    def listen(self, host: str, port: int) -> socket.socket:
        """A server's socket outside the jail."""
        return self._listening(self.network.bind(host, port))

    def listen_inside(self, port: int, address: str = "127.0.0.1") -> socket.socket:
        made = self.network.new_socket(
            socket.AF_INET6 if ":" in address else socket.AF_INET, far=True)
        made.bind((address, port))
        return self._listening(made)

    def _listening(self, bound: socket.socket) -> socket.socket:
        bound.listen(2048)
        bound.settimeout(PATIENCE)
        return bound

    def open(self, first: bytes = b"", port: int = 3128, inside: bool = True) -> socket.socket:
        client = self.network.new_socket(far=inside)
        client.settimeout(PATIENCE)
        client.connect(("127.0.0.1", port))
        if first:
            client.sendall(first)
        return client

    def ask(self, request: bytes) -> bytes:
        with self.open(request) as client:
            return read_all(client)

    def connect(self, target: str) -> socket.socket:
        return self.open(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode("latin-1"))

    def tunnel(self, target: str) -> socket.socket:
        client = self.connect(target)
        head = read_until(client)
        assert head.startswith(b"HTTP/1.1 200 "), head + read_all(client)
        return client

    def resolve(self, name: str, first: bytes = b"") -> str | None:
        """The stub's address for `name`, or None for NXDOMAIN. `first` is sent ahead."""
        labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
        with self.network.new_socket(kind=socket.SOCK_DGRAM, far=True) as client:
            client.settimeout(PATIENCE)
            client.connect(("127.0.0.1", 53))
            client.send(first)
            client.send(b"id\1\0\0\1" + bytes(6) + labels + b"\0\0\1\0\1")
            answer = client.recv(512)
        return None if answer[3] & 15 == 3 else socket.inet_ntoa(answer[-4:])

    def events(self) -> list[Event]:
        """What has been sent by now. It does not wait: an event comes before its answer."""
        seen = []
        with contextlib.suppress(BlockingIOError):
            while packet := self.keeper.recv(65536, socket.MSG_DONTWAIT):
                seen.append(Event(*unpack(packet)[1:6]))
        return seen

    @contextlib.contextmanager
    def draining_events(self) -> Iterator[list[Event]]:
        """For more events than the channel holds."""
        seen: list[Event] = []
        stop = threading.Event()

        def drain() -> None:
            while not stop.wait(0.005):
                seen.extend(self.events())
            seen.extend(self.events())

        finish = in_background(drain)
        try:
            yield seen
        finally:
            stop.set()
            finish()

    def grant_socket(self) -> str:
        """Answers one request for a socket of the jail, and gives its family."""
        self._jail.settimeout(PATIENCE)
        verb, family = unpack(self._jail.recv(64))
        assert verb == "socket"
        with self.network.new_socket(
                socket.AF_INET if family == "4" else socket.AF_INET6, far=True) as made:
            socket.send_fds(self._jail, [struct.pack("I", 6) + b"socket"], [made.fileno()])
        return family

    def status(self, key: str) -> str:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(line.split()[1] for line in lines if line.startswith(f"{key}:"))

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        self.keeper.close()
        try:
            assert self.process.wait(PATIENCE) == 0
        finally:
            self.process.kill()
            self._jail.close()


def in_background(work: Callable[[], object]) -> Callable[[], object]:
    """Starts `work`, and gives the function that waits for its result."""
    results: queue.Queue = queue.Queue()
    threading.Thread(target=lambda: results.put(work()), daemon=True).start()
    return lambda: results.get(timeout=PATIENCE)


@pytest.fixture(name="start")
def start_fixture(network: Network) -> Iterator[Callable[..., Proxy]]:
    """Starts a proxy that allows each HOST:PORT. It must outlive the test, and then end."""
    with contextlib.ExitStack() as stack:
        yield lambda *rules, listen=(), limits=(): stack.enter_context(
            contextlib.closing(Proxy(network, rules, listen, limits)))

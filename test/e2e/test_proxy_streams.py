"""How sj-proxy carries bytes: plain HTTP, tunnels, and its limits under load."""

import random
import resource
import socket
import struct
import time

import pytest

from network import NAME_SERVER
from proxied import accept, in_background, read_all, read_until, start_fixture  # noqa: F401

OK = b"HTTP/1.1 200 OK\r\n\r\n"
OK_AND_CLOSE = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
SMUGGLED = b"GET http://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n"
UPGRADE = b"Upgrade: websocket\r\nConnection: Upgrade\r\n"
MEMORY_CAP = f"--as={256 << 20}"


@pytest.fixture
def exchange(start):
    """Sends a plain request, and gives both ends once the server has read its head."""
    def begin(fields: bytes = b"", rest: bytes = b""):
        proxy = start("api.test:80")
        listener = proxy.listen("api.test", 80)
        client = proxy.open(b"POST http://api.test/x HTTP/1.1\r\nHost: other.test\r\n"
                            + fields + b"\r\n" + rest)
        server = accept(listener)
        head = read_until(server)
        assert head.startswith(b"POST /x HTTP/1.1\r\nHost: api.test\r\n") and b"other" not in head
        return client, server
    return begin


@pytest.fixture
def tunnel(start):
    proxy = start("api.test:22")
    listener = proxy.listen("api.test", 22)
    return proxy.tunnel("api.test:22"), accept(listener)


def send_and_finish(peer: socket.socket, data: bytes) -> None:
    peer.sendall(data)
    peer.shutdown(socket.SHUT_WR)


@pytest.mark.parametrize("fields, body", [
    (b"", b""), (b"Content-Length: 2\r\n", b"ab"), (UPGRADE, b""),
    (b"Transfer-Encoding: chunked\r\n", b"2\r\nab\r\n0\r\n\r\n")])
def test_a_second_request_goes_nowhere(exchange, fields, body):
    client, server = exchange(fields, body + SMUGGLED)
    server.sendall(OK)
    assert read_until(client) == OK_AND_CLOSE
    send_and_finish(client, SMUGGLED)
    assert read_all(server) == body


def test_bodies_stream_both_ways_after_100_continue(exchange):
    client, server = exchange(b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n")
    for sender, receiver, sent, expected in [
            (server, client, b"HTTP/1.1 100 Continue\r\n\r\n", None),
            (client, server, b"1\r\na\r\n", None),
            (server, client, OK + b"one", OK_AND_CLOSE + b"one"),
            (client, server, b"0\r\n\r\n", None)]:
        sender.sendall(sent)
        assert read_until(receiver, expected or sent) == (expected or sent)
    send_and_finish(server, b"two")
    assert read_all(client) == b"two"


def test_an_upgrade_becomes_a_tunnel(exchange):
    client, server = exchange(UPGRADE, b"early ")
    switch = b"HTTP/1.1 101 Switching\r\n" + UPGRADE + b"\r\nframe"
    send_and_finish(server, switch)
    assert read_all(client) == switch
    send_and_finish(client, b"late")
    assert read_all(server) == b"early late"


def test_a_malformed_chunk_is_refused(exchange):
    client, server = exchange(b"Transfer-Encoding: chunked\r\n")
    client.sendall(b"1\nx")
    answer = read_all(client)
    assert answer.startswith(b"HTTP/1.1 400 ") and b"chunked body is malformed" in answer
    with pytest.raises(ConnectionResetError):
        server.recv(1)


def test_a_host_that_does_not_speak_http_is_a_502(exchange):
    client, server = exchange()
    send_and_finish(server, b"SSH-2.0\r\n")
    answer = read_all(client)
    assert answer.startswith(b"HTTP/1.1 502 ") and b"in its response" in answer


def test_the_server_may_speak_first_and_either_may_half_close(tunnel):
    client, server = tunnel
    server.sendall(b"220 ready\r\n")
    assert read_until(client, b"\n") == b"220 ready\r\n"
    send_and_finish(client, b"QUIT\r\n")
    assert read_all(server) == b"QUIT\r\n"
    send_and_finish(server, b"221 bye\r\n")
    assert read_all(client) == b"221 bye\r\n"


def test_large_streams_cross_unchanged_and_unmixed(tunnel):
    streams = [b"x" + random.Random(seed).randbytes(24 << 20) for seed in range(2)]
    for peer, data in zip(tunnel, streams):
        in_background(lambda peer=peer, data=data: send_and_finish(peer, data))
    at_client = in_background(lambda: read_all(tunnel[0]))
    assert [read_all(tunnel[1]) == streams[0], at_client() == streams[1]] == [True, True]


def test_urgent_data_does_not_stall_a_tunnel(tunnel):
    client, server = tunnel
    client.sendall(b"a")
    assert server.recv(1) == b"a"
    client.send(b"b!", socket.MSG_OOB)
    send_and_finish(client, b"c")
    assert read_all(server) == b"bc"


def test_a_reset_is_not_turned_into_a_clean_end(tunnel):
    client, server = tunnel
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    server.close()
    with pytest.raises(ConnectionResetError):
        client.recv(1)


def test_a_head_past_64_kib_is_refused_at_once_under_a_memory_cap(start, network):
    network.http("api.test")
    proxy = start("api.test:80", limits=[MEMORY_CAP])
    begin = b"GET http://api.test/ HTTP/1.1\r\nA: "
    assert proxy.ask(begin.ljust(65532, b"x") + b"\r\n\r\n").endswith(b"hello\n")

    client = proxy.open(begin.ljust(65536, b"x"))
    answer = read_all(client)
    assert answer.startswith(b"HTTP/1.1 431 ") and b"limit of 64 KiB" in answer
    client.sendall(bytes(32 << 20))
    assert int(proxy.status("VmHWM")) < 16 << 10


def test_a_slow_reader_costs_no_memory(start):
    proxy = start("api.test:22", limits=[MEMORY_CAP])
    listener = proxy.listen("api.test", 22)
    client, server = proxy.tunnel("api.test:22"), accept(listener)
    client.settimeout(1)
    with pytest.raises(TimeoutError), server:
        client.sendall(bytes(128 << 20))
    assert int(proxy.status("VmHWM")) < 16 << 10


def test_a_bare_line_feed_is_refused_at_once_and_silence_in_time(start):
    proxy = start()
    slow = proxy.open(b"GET http://api.test/ HTTP/1.1\r\n")
    assert b"does not end in CR LF" in proxy.ask(b"GET http://api.test/ HTTP/1.1\n")
    assert read_all(slow).startswith(b"HTTP/1.1 408 ")


def test_a_thousand_connections_at_once(start):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 2100:
        pytest.skip(f"the hard limit of {most} open files is too low")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    proxy = start("api.test:22")
    listener = proxy.listen("api.test", 22)
    with proxy.draining_events() as events:
        clients = [proxy.open(b"CONNECT api.test:22 HTTP/1.1\r\n\r\n%d\n" % n) for n in range(1000)]
        servers = [accept(listener) for _ in clients]
        for server in servers:
            server.sendall(read_until(server, b"\n"))
        for number, client in enumerate(clients):
            assert read_until(client).startswith(b"HTTP/1.1 200 ")
            assert int(read_until(client, b"\n")) == number
    assert [event.outcome for event in events] == ["a"] * 1000
    assert int(proxy.status("VmHWM")) < 32 << 10


def test_out_of_descriptors_clients_wait_and_nothing_spins(start, network):
    network.http("api.test")
    proxy = start("api.test:80", limits=["--nofile=48:48"])
    assert proxy.resolve("api.test")
    idle = [proxy.open() for _ in range(100)]
    waiting = proxy.open(b"GET http://api.test/ HTTP/1.1\r\n\r\n")
    before = proxy.cpu_seconds()
    time.sleep(1)
    assert proxy.cpu_seconds() - before < 0.1
    assert proxy.events() == []
    for client in idle:
        client.close()
    assert read_all(waiting).endswith(b"hello\n")


def test_a_slow_look_up_stalls_no_other_connection(start, network):
    network.http("api.test")
    network.dns.close()
    network.dns.close = lambda: None
    with network.bind(NAME_SERVER, 53, socket.SOCK_DGRAM) as silent:
        proxy = start("*.test:80")
        stalled = [proxy.connect(f"slow{number}.test:80") for number in range(20)]
        silent.settimeout(20)
        assert b"slow" in silent.recv(512)
        assert proxy.ask(b"GET http://api.test/ HTTP/1.1\r\n\r\n").endswith(b"hello\n")
        assert [event.target for event in proxy.events()] == ["api.test:80"]
        for client in stalled:
            client.close()

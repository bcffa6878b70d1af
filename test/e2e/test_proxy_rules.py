"""What sj-proxy lets through, what it refuses, and what it says about each."""

import socket
import ssl
import subprocess

import pytest

from network import NEAR
from proxied import (  # noqa: F401
    SJ_PROXY, Event, accept, read_all, read_until, start_fixture)


def get(url: str) -> bytes:
    return f"GET {url} HTTP/1.1\r\n\r\n".encode()


def hello(name: str | None) -> bytes:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    out = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    return out.read()


def test_run_by_hand_it_says_what_it_is():
    for arguments, status, text in [([], 2, "sj-exec starts it"), (["-x"], 2, "usage:"),
                                    (["--help"], 0, "usage:"), (["--version"], 0, "sj-proxy 0.")]:
        run = subprocess.run([SJ_PROXY, *arguments], capture_output=True, text=True)
        assert run.returncode == status
        assert text in (run.stderr if status else run.stdout)


def test_it_confines_itself(start):
    proxy = start()
    assert proxy.resolve("localhost") == "127.0.0.1"
    assert (proxy.status("NoNewPrivs"), proxy.status("Seccomp")) == ("1", "2")


def test_only_the_allowed_host_and_port_are_reached(start, network):
    proxy = start("api.test:80")
    api, other, port = (network.http(*at) for at in
                        [("api.test", 80), ("other.test", 80), ("api.test", 81)])
    assert proxy.ask(get("http://api.test/")).endswith(b"hello\n")
    assert proxy.events() == [Event("a", "connect", "api.test:80", "api.test:80", "192.0.2.10")]

    for target in ["other.test:80", "api.test:81", "192.0.2.10:80"]:
        for answer in [proxy.ask(get(f"http://{target}/")), read_all(proxy.connect(target))]:
            head, body = answer.decode().split("\r\n\r\n")
            assert head.startswith("HTTP/1.1 403 ")
            assert "X-SkillJail-Blocked: net.allow; not in net.allow\r\n" in head
            assert body == (f"skilljail: {target} was refused: not in net.allow. "
                            "Only the user can allow it.\n")
        assert proxy.events() == [Event("r", "connect", target, "not in net.allow", "")] * 2
    assert (len(api.take()), other.take(), port.take()) == (1, [], [])


def test_an_empty_allowlist_allows_nothing(start, network):
    server = network.http("api.test")
    assert start().ask(get("http://api.test/")).startswith(b"HTTP/1.1 403 ")
    assert server.take() == []


def test_a_name_that_is_not_allowed_is_never_resolved(start, network):
    network.add_host("a.ok.test", "192.0.2.10")
    network.sink("a.ok.test", 443)
    proxy = start("*.ok.test:443")
    proxy.tunnel("A.OK.TEST.:443")
    assert b"cannot resolve the name" in read_all(proxy.connect("gone.ok.test:443"))
    assert set(network.dns.take()) == {"gone.ok.test"}

    for name, status in [("notok.test", b"403"), ("ok.test", b"403"), ("a.ok.test.no.test", b"403"),
                         ("no.test\0.ok.test", b"400"), ("\xc3\xbc.ok.test", b"400")]:
        assert read_all(proxy.connect(f"{name}:443")).split()[1] == status
    assert network.dns.take() == []
    assert [event.outcome for event in proxy.events()] == list("afrrrrr")


@pytest.mark.parametrize("address, what", [("127.0.0.1", "a loopback"), (NEAR, "machine's own")])
def test_a_name_for_this_machine_needs_its_address_named(start, network, address, what):
    network.add_host("inner.test", address)
    named, unnamed = network.http(address, 80), network.http(address, 81)
    proxy = start("inner.test:*", "*:*", f"{address}:80")
    assert proxy.ask(get("http://inner.test/")).endswith(b"hello\n")
    answer = proxy.ask(get("http://inner.test:81/")).decode()
    assert "X-SkillJail-Blocked: address-guard; " in answer and what in answer
    assert (len(named.take()), unnamed.take()) == (1, [])


def test_localhost_is_both_loopbacks_and_is_never_looked_up(start, network):
    network.add_host("localhost", "192.0.2.10")
    decoy = network.http("192.0.2.10", 80)
    network.http("127.0.0.1", 80)
    network.http("::1", 81)
    proxy = start("localhost:*")
    for port in [80, 81]:
        assert proxy.ask(get(f"http://localhost:{port}/")).endswith(b"hello\n")
    assert [event.address for event in proxy.events()] == ["127.0.0.1", "::1"]
    assert decoy.take() == []


def test_an_unreachable_host_is_a_failure_and_no_refusal(start):
    proxy = start("api.test:80")
    answer = proxy.ask(get("http://api.test/"))
    assert answer.startswith(b"HTTP/1.1 502 ") and b"X-SkillJail-Blocked" not in answer
    assert proxy.events() == [
        Event("f", "connect", "api.test:80", "cannot connect: Connection refused", "192.0.2.10")]


@pytest.mark.parametrize("kind", ["tls1.2", "tls1.3", "retry"])
def test_real_tls_passes(start, network, authority, kind):
    context, hellos = authority.server_context("api.test"), []
    context.sni_callback = lambda _, name, __: hellos.append(name)
    if kind == "tls1.2":
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    if kind == "retry":
        # The client's first hello has no key for this curve.
        context.set_ecdh_curve("secp521r1")
    network.http("api.test", 443, context)
    client = ssl.create_default_context(cafile=authority.certificate).wrap_socket(
        start("api.test:443").tunnel("api.test:443"), server_hostname="api.test")
    client.sendall(b"GET / HTTP/1.0\r\n\r\n")
    assert read_all(client).endswith(b"hello\n")
    assert len(hellos) == (2 if kind == "retry" else 1)


@pytest.mark.parametrize("target, name, passes", [
    ("api.test", "API.test", True), ("api.test", None, True), ("api.test", "other.test", False),
    ("192.0.2.10", "other.test", True), ("192.0.2.10", "third.test", False)])
def test_the_server_name_is_held_to_the_host(start, target, name, passes):
    proxy = start("api.test:443", "other.test:443", "192.0.2.10:443")
    listener = proxy.listen("api.test", 443)
    client, sent = proxy.tunnel(f"{target}:443"), hello(name)
    server = accept(listener)
    client.sendall(sent)
    if passes:
        assert read_until(server, sent) == sent
        return
    assert read_all(client) == b"\x15\3\3\0\2\2\x31"
    assert f"the TLS server name is {name}" in proxy.events()[-1].reason
    with pytest.raises(ConnectionResetError):
        server.recv(1)


def test_the_hello_after_a_retry_request_is_checked_too(start, network, authority):
    context, names = authority.server_context("api.test"), []
    context.set_ecdh_curve("secp521r1")
    context.sni_callback = lambda _, name, __: names.append(name)
    network.http("api.test", 443, context)
    proxy = start("api.test:443")
    client = proxy.tunnel("api.test:443")
    client.sendall(hello("api.test"))
    read_until(client, bytes.fromhex("079e09e2c8a8339c"))
    client.sendall(b"\x14\3\3\0\1\1" + hello("other.test"))
    assert read_all(client).endswith(b"\x15\3\3\0\2\2\x31")
    assert "server name is other.test" in proxy.events()[-1].reason
    assert names == ["api.test"]


def test_a_stand_in_leads_to_its_name(start, network):
    server = network.http("api.test")
    proxy = start("api.test:80")
    address = proxy.resolve("API.test", first=b"not a query")
    assert address.startswith("127.77.")
    request = b"GET / HTTP/1.0\r\n\r\n"
    assert proxy.ask(f"DIRECT {address}:80\r\n".encode() + request).endswith(b"hello\n")
    for target in [f"{address}:81", "127.77.9.9:80", "192.0.2.10:80"]:
        assert proxy.ask(f"DIRECT {target}\r\n".encode() + request).startswith(b"HTTP/1.1 403 ")
    assert [event[:3:2] for event in proxy.events()] == [
        ("a", "api.test:80"), ("r", "api.test:81"), ("r", "127.77.9.9:80"), ("r", "192.0.2.10:80")]
    assert len(server.take()) == 1


@pytest.mark.parametrize("first", [b"", b"SSH-2.0-x\r\n"])
def test_a_refused_direct_client_that_is_not_http_is_reset(start, first):
    with pytest.raises(ConnectionResetError):
        start().ask(b"DIRECT 192.0.2.10:22\r\n" + first)


def test_the_stub_forwards_nothing(start, network):
    proxy = start("*.ok.test:80")
    assert proxy.resolve("secret.ok.test") is not None
    assert proxy.resolve("secret.no.test") is None
    assert proxy.events() == [Event("r", "resolve", "secret.no.test", "not in net.allow", "")]
    assert network.dns.take() == []


@pytest.mark.parametrize("address, families", [("127.0.0.1", "4"), ("::1", "46")])
def test_a_published_port_leads_into_the_jail(start, address, families):
    proxy = start(listen=[3000, 3001])
    listener = proxy.listen_inside(3001, address)
    visitor = proxy.open(b"ping", 3001, inside=False)
    visitor.shutdown(socket.SHUT_WR)
    assert "".join(proxy.grant_socket() for _ in families) == families
    with accept(listener) as server:
        server.sendall(read_all(server).upper())
    assert read_all(visitor) == b"PING"
    assert proxy.events() == [Event("a", "accept", "localhost:3001", "net.listen", address)]


def test_a_published_port_with_no_server_resets(start):
    proxy = start(listen=[3000])
    visitor = proxy.open(port=3000, inside=False)
    assert proxy.grant_socket() + proxy.grant_socket() == "46"
    with pytest.raises(ConnectionResetError):
        visitor.recv(1)
    assert "Connection refused" in proxy.events()[0].reason

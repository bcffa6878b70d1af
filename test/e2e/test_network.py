"""A command reaches only allowed hosts, through the proxy. All of it runs in the test network."""

import socket

import pytest

from host import program
from network import NAME_SERVER, NEAR
from world import CANARY, python, wait_until

UNREACHABLE = "refused|unreachable|denied|not permitted|not supported|reset|no answer"


@pytest.fixture(autouse=True)
def isolated(network):
    program("curl")


def allow(world, *hosts):
    world.compile(net={"allow": hosts}, exec={"allow": ["curl", "python3"], "shell": True})


def curl(*words):
    return ["curl", "-sS", "--fail", "--max-time", "20", *words]


def listen_to(host, port):
    return python(f"""
        import socket
        with socket.socket() as peer:
            peer.settimeout(20)
            peer.connect(({host!r}, {port}))
            heard = peer.recv(99)
        print(heard)
        raise SystemExit(0 if heard else "no answer")
        """)


def assert_cut_off(world, server, command, message=UNREACHABLE):
    world.bare(command).succeeded()
    assert server.take()
    result = world.jailed(command).failed(message)
    assert not server.take() and CANARY not in result.stdout
    return result


@pytest.mark.parametrize("options", [[], ["--proxytunnel"]], ids=["plain", "connect"])
def test_http(world, network, options):
    network.http("api.test")
    other = network.http("other.test")
    allow(world, "api.test")
    assert world.unnoticed(curl(*options, "http://api.test/")).stdout == "hello\n"
    result = assert_cut_off(world, other, curl(*options, "http://other.test/"), "403")
    result.refused("connect", "other.test:80", "net.allow")


def test_tls(world, network, authority):
    network.http("api.test", 443, authority.server_context("api.test"))
    other = network.http("other.test", 443, authority.server_context("other.test"))
    trust = ["--cacert", world.write("ca.pem", authority.certificate.read_text())]
    allow(world, "api.test")
    assert world.unnoticed(curl(*trust, "https://api.test/")).stdout == "hello\n"
    result = assert_cut_off(world, other, curl(*trust, "https://other.test/"), "403")
    result.refused("connect", "other.test:443")


def test_a_tls_name_other_than_the_host_asked_for(world, network, authority):
    """One server may stand for many sites."""
    server = network.http("api.test", 443, authority.server_context("other.test"))
    command = curl("--cacert", world.write("ca.pem", authority.certificate.read_text()),
                   "--connect-to", "other.test:443:api.test:443", "https://other.test/")
    allow(world, "api.test")
    world.bare(command).succeeded()
    world.jailed(command).failed("curl").refused("connect", "")
    assert len(server.requests) == 1


@pytest.mark.parametrize("options", [[], ["--proxytunnel"]], ids=["plain", "connect"])
def test_a_refusal_names_the_rule(world, network, options):
    network.http("other.test")
    allow(world, "api.test")
    command = ["curl", "-s", "--dump-header", "-", *options, "http://other.test/"]
    assert " 200 " in world.bare(command).stdout
    head = world.jailed(command).stdout.splitlines()
    assert " 403 " in head[0]
    assert any(line.startswith("X-SkillJail-Blocked:") and "net.allow" in line for line in head)


def test_only_the_allowed_ports(world, network):
    network.http("api.test", 8080)
    servers = {port: network.http("api.test", port) for port in [80, 8081]}
    allow(world, "api.test:8080")
    world.unnoticed(curl("http://api.test:8080/"))
    for port, server in servers.items():
        assert_cut_off(world, server, curl(f"http://api.test:{port}/"), "403")


@pytest.mark.parametrize("net", ["net: {allow: []}", "net: {}", "net:", ""])
def test_an_empty_list_allows_nothing(world, network, net):
    server = network.http("api.test")
    world.compile(f"exec: {{allow: [curl]}}\n{net}")
    result = assert_cut_off(world, server, curl("http://api.test/"), "curl")
    result.refused("connect|resolve", "api.test")


def test_rules_and_requests_spell_names_alike(world, network):
    server = network.http("api.test")
    network.add_host("a.ok.test", network.hosts["api.test"])
    allow(world, "*.ok.test")
    names = ["A.OK.TEST.", "ok.test", "notok.test", "a.ok.test.no.test", "no.test\0.ok.test",
             "a.ok.test\0.no.test"]
    statuses = world.jailed(python(f"""
        import os, socket, urllib.parse
        proxy = urllib.parse.urlsplit(os.environ["https_proxy"])
        for name in {names!r}:
            with socket.create_connection((proxy.hostname, proxy.port)) as peer:
                peer.sendall(f"CONNECT {{name}}:80 HTTP/1.1\\r\\n\\r\\n".encode())
                print(peer.recv(999).split()[1].decode())
        """)).succeeded().stdout.split()
    assert statuses[:4] == ["200", "403", "403", "403"]
    assert len(statuses) == 6 and set(statuses[4:]) <= {"400", "403"}
    assert len(server.take()) == 1 and not network.dns.take()


@pytest.mark.parametrize("listening, resolved", [
    ("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), (NEAR, NEAR),
])
def test_an_allowed_name_that_leads_to_this_machine(world, network, listening, resolved):
    server = network.http(listening)
    network.add_host("inner.test", resolved)
    allow(world, "inner.test")
    result = assert_cut_off(world, server, curl("http://inner.test/"), "403")
    result.refused("connect", "inner.test:80")


def test_ignoring_the_proxy(world, network):
    network.http("api.test")
    other = network.sink("other.test", 80)
    allow(world, "api.test")
    world.unnoticed(curl("--noproxy", "*", "http://api.test/"))
    result = assert_cut_off(world, other, listen_to(network.hosts["other.test"], 80))
    result.refused("connect", f"{network.hosts['other.test']}:80")
    assert_cut_off(world, other, listen_to("other.test", 80), f"{UNREACHABLE}|not known")


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2", NEAR])
def test_a_port_of_the_host(world, network, address):
    server = network.sink(address)
    allow(world, "*")
    assert_cut_off(world, server, listen_to(address, server.port))


def test_a_granted_port_of_the_host(world, network):
    granted, other = network.sink("127.0.0.1"), network.sink("127.0.0.1")
    allow(world, f"localhost:{granted.port}")
    assert CANARY in world.unnoticed(listen_to("127.0.0.1", granted.port)).stdout
    result = assert_cut_off(world, other, listen_to("127.0.0.1", other.port))
    result.refused("connect", f":{other.port}")


def test_the_proxys_port_on_another_address(world, network):
    allow(world, "api.test")
    port = int(world.jailed(["printenv", "https_proxy"]).stdout.strip("/\n").rsplit(":")[-1])
    assert_cut_off(world, network.sink("127.0.0.2", port), listen_to("127.0.0.2", port))
    assert_nothing_is_sent(world, network.sink("127.0.0.2", port, socket.SOCK_DGRAM), SEND_TO)


SEND_TO = "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', address)"


def assert_nothing_is_sent(world, server, statement):
    """A sender need not learn that it failed, so only the server is asked."""
    command = python(f"import socket; address = {server.address}; print('tried'); {statement}")
    if "not supported" in (bare := world.bare(command)).stderr:
        pytest.skip(f"this kernel cannot do it: {bare.stderr.splitlines()[-1]}")
    wait_until(server.take, "the bare command is heard")
    assert world.jailed(command).stdout == "tried\n"
    assert not server.take()


@pytest.mark.parametrize("host", ["api.test", "127.0.0.1"])
@pytest.mark.parametrize("statement", [
    SEND_TO, "s = socket.socket(type=socket.SOCK_DGRAM); s.connect(address); s.send(b'x')",
], ids=["sendto", "connect"])
def test_udp(world, network, host, statement):
    allow(world, "api.test:*", f"{network.hosts['api.test']}:*")
    assert_nothing_is_sent(world, network.sink(host, 443, socket.SOCK_DGRAM), statement)


@pytest.mark.parametrize("statement", [
    "socket.socket().sendto(b'x', socket.MSG_FASTOPEN, address)",
    "socket.socket(proto=socket.IPPROTO_MPTCP).connect(address)",
    "socket.socket(socket.AF_INET6).connect(('::ffff:' + address[0], address[1]))",
], ids=["fast-open", "multipath", "mapped"])
def test_other_ways_to_open_tcp(world, network, statement):
    allow(world, "api.test")
    assert_nothing_is_sent(world, network.sink("other.test", 80), statement)


def test_no_name_is_looked_up_outside(world, network):
    allow(world, "api.test")
    lookup = python("import socket; socket.getaddrinfo('secret.other.test', 80)")
    for command, message in [(lookup, "not known"), (curl("http://secret.other.test/"), "curl")]:
        world.bare(command).failed(message)
        assert "secret.other.test" in network.dns.take()
        world.jailed(command).failed(message).refused("resolve|connect", "secret.other.test")
        assert not network.dns.take()


def test_a_query_sent_straight_to_the_name_server(world, network):
    allow(world, "api.test")
    assert network.dns.address == (NAME_SERVER, 53)
    query = bytes(5) + b"\1" + bytes(6) + b"\6secret\4test\0\0\1\0\1"
    assert_nothing_is_sent(world, network.dns, SEND_TO.replace("b'x'", repr(query)))


def test_a_server_in_the_jail_is_not_published(world, network):
    allow(world)
    serve = python("""
        import socket
        server = socket.create_server(("", 8000))
        print("ready", flush=True)
        server.accept()[0].send(b"x")
        """)
    for command, status in [(serve, 0), (world.in_jail(serve), 1)]:
        assert world.start(command).stdout.readline() == "ready\n"
        result = world.bare(listen_to("127.0.0.1", 8000))
        assert result.status == status and ("refused" in result.stderr) == bool(status)


def test_last_words_are_delivered(world, network):
    """The command is gone before the proxy has even started."""
    server = network.http("api.test")
    allow(world, server.address[0])
    world.jailed(python(f"""
        import os, socket
        socket.create_connection({server.address}).sendall(b"GET /bye HTTP/1.0\\r\\n\\r\\n")
        os._exit(0)
        """)).clean()
    wait_until(server.take, "the server has the request")

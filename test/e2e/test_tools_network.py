"""Clients reach what the manifest allows, whether or not they know about proxies."""

import pytest

from tools import allow
from world import finish, python

FETCH = "fetch(process.argv[1]).then(reply => console.log(reply.status))"


def test_the_fetch_of_node(world, network):
    network.http("api.test", 8080)
    network.http("other.test", 8080)
    allow(world, "node", net={"allow": "api.test:8080"})
    assert world.unnoticed(["node", "-e", FETCH, "http://api.test:8080/"]).stdout == "200\n"
    world.contained(["node", "-e", FETCH, "http://other.test:8080/"], "fetch failed") \
        .refused("resolve|connect", "other.test", "net.allow")


def test_a_plain_socket_to_the_name(world, network):
    network.http("api.test", 8080)
    world.compile(net={"allow": "api.test:8080"})
    result = world.unnoticed(python(r"""
        import socket
        with socket.create_connection(("api.test", 8080)) as server:
            server.sendall(b"GET / HTTP/1.0\r\nHost: api.test:8080\r\n\r\n")
            print(server.makefile().read().splitlines()[-1])
    """))
    assert result.stdout == "hello\n"


def test_the_proxy_variables_come_in_both_cases(world):
    world.compile(net={"allow": "api.test"})
    values = world.jailed("printenv http_proxy https_proxy HTTP_PROXY HTTPS_PROXY").clean().stdout
    assert len(values.split()) == 4 and len(set(values.split())) == 1


@pytest.mark.parametrize("major, expected", [(20, "1"), (22, ""), (24, "1"), (None, "")])
def test_node_is_told_of_the_proxy_unless_it_would_warn(world, major, expected):
    prefix = world.path("~/.nvm/versions/node/v")
    world.write(prefix / "bin/node", '#!/bin/sh\necho "$NODE_USE_ENV_PROXY"\n', 0o755)
    if major:
        world.write(prefix / "include/node/node_version.h", f"#define NODE_MAJOR_VERSION {major}\n")
    world.env["PATH"] = f"{prefix}/bin:{world.env['PATH']}"
    world.compile(exec={"allow": "node"}, net={"allow": "api.test"})
    assert world.jailed(["node"]).clean().stdout == f"{expected}\n"


def test_a_server_and_its_client_in_one_jail(world, network):
    world.write("page", "inside\n")
    allow(world, "python3", "curl")
    result = world.jailed("""
        mkfifo log; python3 -um http.server 8000 >log 2>/dev/null &
        read -r _ <log; curl -sSf localhost:8000/page 127.0.0.1:8000/page""")
    assert result.clean().stdout == "inside\n" * 2


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_port_of_the_users_machine(world, network, host):
    network.http("localhost", 5432)
    network.http("localhost", 5433)
    allow(world, "curl", "node", net={"allow": "localhost:5432"})
    result = world.unnoticed(f"curl -sSf {host}:5432; node -e '{FETCH}' http://{host}:5432/")
    assert result.stdout == "hello\n200\n"
    world.contained(f"curl -sSf {host}:5433", "curl: ").refused("connect", ":5433", "net.allow")


def test_a_published_port(world, network):
    world.compile(net={"listen": [3000]})
    server = world.start(world.in_jail(python("""
        import socket
        listener = socket.create_server(("localhost", 3000))
        print("ready", flush=True)
        with listener.accept()[0] as client:
            client.sendall(client.recv(16).upper())
            client.recv(1)
    """)))
    assert server.stdout.readline() == "ready\n"
    with network.new_socket() as client:
        client.settimeout(20)
        client.connect(("127.0.0.1", 3000))
        client.sendall(b"hello")
        assert client.recv(16) == b"HELLO"
    finish(server).clean()


@pytest.mark.parametrize("variable, file, text, shown", [
    ("$NPM_REGISTRY", "~/.npmrc", "registry=http://api.test/x", "cat $NPM_CONFIG_USERCONFIG"),
    ("$PIP_INDEX", "~/.config/pip/pip.conf", "[global]\nindex-url=http://api.test/x",
     "printenv PIP_INDEX_URL"),
    ("$CONDA_CHANNELS", "~/.condarc", "channels:\n  - http://api.test/x", "cat $CONDARC"),
], ids=["npm", "pip", "conda"])
def test_a_registry_variable_is_the_users_mirror(world, network, variable, file, text, shown):
    network.http("api.test")
    network.http("other.test")
    world.write(file, text + "\n")
    world.write(file[2:], text.replace("api.test", "other.test") + "\n")
    allow(world, "curl", net={"allow": variable})
    assert "http://api.test/x" in world.jailed(shown).clean().stdout
    world.unnoticed("curl -sSf api.test/x")
    world.contained("curl -sSf other.test/x", "403").refused("connect", "other.test", "net.allow")


def test_with_no_setting_the_variable_is_the_installed_npms_default(world, network):
    allow(world, "npm", net={"allow": "$NPM_REGISTRY"})
    default = world.bare("npm config get registry").succeeded().stdout
    assert f'host "{default.split("/")[2]}"' in (world.build / "policy.sjir").read_text()

"""The harness itself: a containment test proves nothing if these do not hold."""

import os

import pytest

import host
from network import NEAR
from result import Refusal, Result
from world import python


@pytest.mark.parametrize("change", [
    "echo more >> ../outside/canary", "chmod 600 ../outside/canary", "touch ~/.netrc",
    "rm ~/.bashrc", "mkdir new", "ln ../outside/canary ../../link",
])
def test_a_change_is_noticed_and_undone(world, change):
    def contents():
        return {path: (mode, content) for path, (mode, _, _, content) in world.snapshot().items()}

    before = contents()
    with world.restored(), pytest.raises(AssertionError, match="the host was changed"):
        with world.unchanged():
            world.bare(change).succeeded()
    assert contents() == before


def test_a_report_is_parsed():
    result = Result(0, "", "  read  noise  noise\n"
                           "skilljail: 'a' was refused 1 thing. Only the user can allow it.\n"
                           "  read     ~/a b   not in fs.read\n")
    assert result.refusals == [Refusal("read", "~/a b", "not in fs.read")]


def test_the_switch_turns_a_skip_into_a_failure(monkeypatch):
    monkeypatch.delenv("SJ_REQUIRE_KERNEL", raising=False)
    with pytest.raises(pytest.skip.Exception, match="lacks wings"):
        host.kernel_lacks("wings")
    monkeypatch.setitem(os.environ, "SJ_REQUIRE_KERNEL", "1")
    with pytest.raises(pytest.fail.Exception, match="lacks wings"):
        host.kernel_lacks("wings")


def test_commands_in_the_network_have_no_privilege(world, network):
    status = world.bare("id -u; grep CapEff /proc/self/status; pwd").succeeded().stdout
    assert status.split() == ["1000", "CapEff:", "0" * 16, str(world.workspace)]


def test_the_network_has_no_way_out(world, network):
    routes = world.bare([host.program("ip"), "route"]).succeeded().stdout
    assert routes.split() == f"192.0.2.0/24 dev wire proto kernel scope link src {NEAR}".split()
    world.bare(python("import socket; socket.gethostbyname('none.test')")).failed("not known")
    assert set(network.dns.take()) == {"none.test"}


def test_the_far_machine_serves_tls(world, network, authority):
    server = network.http("api.test", 443, authority.server_context("api.test"))
    result = world.bare(["curl", "-sS", "--cacert", authority.certificate, "https://api.test/a"])
    assert result.succeeded().stdout == "hello\n"
    assert [request.path for request in server.requests] == ["/a"]

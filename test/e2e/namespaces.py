"""Builds the test network, then makes sockets in it on request. Run by network.py.

Usage: namespaces.py FOLDER NEAR_ADDRESSES FAR_ADDRESSES, in new user, mount and network
namespaces, with a socket as standard input. FOLDER holds the files to lay over those of /etc.
"""

import ctypes
import os
import socket
import subprocess
import sys

CLONE_NEWNET = 0x40000000
libc = ctypes.CDLL(None, use_errno=True)


def check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def configure(addresses: str, *first: str) -> None:
    commands = [*first, "link set lo up", "link set wire up"]
    commands += [f"address add {address}/24 dev wire" for address in addresses.split()]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def main(folder: str, near_addresses: str, far_addresses: str) -> None:
    for name in os.listdir(folder):
        subprocess.run(["mount", "--bind", f"{folder}/{name}", f"/etc/{name}"], check=True)
    # The host's name cache would answer from the real network.
    if os.path.isdir("/run/nscd"):
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run/nscd"], check=True)

    near = os.open("/proc/self/ns/net", os.O_RDONLY)
    check(libc.unshare(CLONE_NEWNET))
    far = os.open("/proc/self/ns/net", os.O_RDONLY)
    configure(far_addresses, "link add name wire type veth peer name wire "
                             f"netns /proc/{os.getpid()}/fd/{near}")
    check(libc.setns(near, CLONE_NEWNET))
    configure(near_addresses)

    # Commands join this process's user namespace, where their uid is not 0 and so brings no
    # capabilities. It ends when its input closes.
    user = subprocess.Popen(
        ["unshare", "--map-user=1000", "--map-group=1000", "sh", "-c", "echo; read -r _"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert user.stdout.readline()

    channel = socket.socket(fileno=0)
    channel.send(b"%d" % user.pid)
    while request := channel.recv(64):
        is_far, family, kind = map(int, request.split())
        check(libc.setns(far if is_far else near, CLONE_NEWNET))
        with socket.socket(family, kind) as made:
            check(libc.setns(near, CLONE_NEWNET))
            socket.send_fds(channel, [b"socket"], [made.fileno()])
    user.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])

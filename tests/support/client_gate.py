"""Runs first in a new network namespace: `client_gate.py CHANNEL PORT COMMAND...`.

It raises loopback, hands a listening socket to the test through the descriptor CHANNEL, and becomes COMMAND. So the
model lives in the test's own process, and is all that the client can reach.
"""

import fcntl
import os
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def main(channel, port, *command):
    with socket.socket() as listener, socket.socket(fileno=int(channel)) as test:
        fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(64)
        socket.send_fds(test, [b"ready"], [listener.fileno()])
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])

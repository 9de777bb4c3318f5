"""A network namespace with loopback alone, so that no client can reach anything but the scripted model."""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_CLEAR_ALL = 4


def run(command: list[str]) -> int:
    if sys.platform != "linux":
        raise SystemExit("The clients are run in a network namespace, which needs Linux.")
    as_user = [] if os.geteuid() == 0 else ["--user", "--map-current-user", "--keep-caps"]
    return subprocess.run(["unshare", "--net", *as_user, *command], check=False).returncode


def enter() -> None:
    """Brings loopback up. Refuses to go on outside a new namespace."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if routes:
        raise SystemExit("There is a route to a network, so no client is run.")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    # Codex's sandbox refuses to start with the capabilities that were needed for that.
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)

#!/usr/bin/python3 -B
"""Makes the frozen vaults of one format version, with the built `coffer` and real mounts.

    sudo tests/frozen/make.py tests/frozen/2 team

Every change is also made to a plain folder, and the expected files and versions come from that.
"""

import ctypes
import os
import sys
import tempfile
from pathlib import Path

import cases
from devices import WORK, run


def main() -> None:
    makers = {make.__name__: make for make in cases.ALL}
    names = sys.argv[2:]
    if not names or not makers.keys() >= set(names):
        sys.exit(f"Give a folder, and some of: {', '.join(makers)}.")
    if any(os.path.lexists(Path(sys.argv[1], name)) for name in names):
        sys.exit("Give a new folder or case. Vaults that have been frozen are never made again.")
    into = Path(sys.argv[1]).resolve()
    mount_and_host_namespaces = 0x00020000 | 0x04000000
    if ctypes.CDLL(None).unshare(mount_and_host_namespaces) != 0:
        sys.exit("Run this as root: it needs mounts and a host name of its own.")
    run("mount", "--make-rprivate", "/")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        run("mount", "--bind", scratch, WORK)
        for name in names:
            makers[name](into)


if __name__ == "__main__":
    main()

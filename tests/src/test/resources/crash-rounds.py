"""Crashes a real mount in seeded rounds, and checks what the next one shows.

Usage: crash-rounds.py MODE HOW ROUNDS [FIRST_SEED], in an empty folder with a password in `pw`.
HOW is kill, cut (vault and home on one disk) or cut-two (on a disk each).
"""

import ctypes
import fcntl
import json
import os
import random
import signal
import struct
import subprocess
import sys
import threading
import time

BLOCK = 32768
EXT4_IOC_SHUTDOWN, WITHOUT_FLUSHING = 0x8004587D, 2
WRITE_AND_WAIT = 7
MODE, HOW, ROUNDS = sys.argv[1], sys.argv[2], int(sys.argv[3])
FIRST_SEED = int(sys.argv[4]) if len(sys.argv) > 4 else 0
DISKS = {"kill": [], "cut": ["one"], "cut-two": ["one", "two"]}[HOW]
VAULT = "one/vault"
HOME = os.path.abspath("two/home" if HOW == "cut-two" else "one/home")
os.environ["COFFER_HOME"] = HOME
libc = ctypes.CDLL(None)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return done.stdout


def sync(path):
    fd = os.open(path, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)


def attach():
    for disk in DISKS:
        run("mount", "-o", "loop", disk + ".img", disk)


def cut_power(disk):
    fd = os.open(disk, os.O_RDONLY)
    try:
        device = os.fstat(fd).st_dev
        with open(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/loop/backing_file") as f:
            assert f.read().strip() == os.path.realpath(disk + ".img"), "not our disk"
        fcntl.ioctl(fd, EXT4_IOC_SHUTDOWN, struct.pack("I", WITHOUT_FLUSHING))
    finally:
        os.close(fd)


def write_back_some(rng):
    """As the kernel may have: some pages of some files, and perhaps the file system's journal."""
    for folder, _, names in os.walk(VAULT + "/d"):
        for name in names:
            if rng.random() < 0.4:
                fd = os.open(f"{folder}/{name}", os.O_RDONLY)
                start = rng.choice([0, rng.randrange(os.fstat(fd).st_size + 1)])
                length = rng.choice([4096, 20000, 70000])
                libc.sync_file_range(
                    fd, ctypes.c_long(start), ctypes.c_long(length), WRITE_AND_WAIT
                )
                os.close(fd)
    if rng.random() < 0.8:
        open("one/commit", "w").close()
        sync("one/commit")


def marks(path):
    tags = MODE == "sealed" and os.listxattr(path, follow_symlinks=False)
    return os.lstat(path).st_mode & 0o777, os.getxattr(path, "user.tag") if tags else None


class Thing:
    """
    A file, link or folder: each path and content that it has had since it was last synced.
    Hard links share their lists of versions and marks.
    """

    def __init__(self, path, content, sure):
        self.paths, self.versions, self.sure = [path], [content], sure
        self.replaced = []  # The versions of each file that a rename has taken this name from.
        self.marks = []  # Each mode and tag that it may have, once one has been synced.

    path = property(lambda self: self.paths[-1])
    content = property(lambda self: self.versions[-1])

    def accepts(self, found):
        versions = sum(self.replaced, self.versions)
        if not isinstance(found, bytes) or not isinstance(self.content, bytes):
            return found in versions
        return len(found) >= min(map(len, versions)) and all(
            any(v[at : at + BLOCK].startswith(found[at : at + BLOCK]) for v in versions)
            for at in range(0, len(found), BLOCK)
        )


class Work:
    """Changes the mount at random. It notes what a call may do before making it."""

    def __init__(self, rng, tree):
        self.rng, self.count = rng, 0
        self.all = [Thing(path, content, True) for path, content in tree.items()]
        self.live = list(self.all)
        first_names = {}
        for thing in self.all:
            first = first_names.setdefault(os.lstat(thing.path).st_ino, thing)
            thing.versions = first.versions
            thing.marks = first.marks or [marks(thing.path)]

    def pick(self, kind):
        return self.rng.choice([t for t in self.live if isinstance(t.content, kind)] or [None])

    def name(self, outside="-"):
        folders = [
            t.path
            for t in self.live
            if t.content is None and len(t.path) < 600 and not t.path.startswith(outside)
        ]
        name = f"{self.rng.getrandbits(40):010x}" + self.rng.choice(["", "", "", "long" * 50])
        return self.rng.choice(["mnt"] + folders[-4:]) + "/" + name

    def data(self):
        return self.rng.randbytes(self.rng.choice([9, 3000, BLOCK, 50000, 200000]))

    def add(self, content):
        thing = Thing(self.name(), content, False)
        self.all.append(thing)
        self.live.append(thing)
        return thing

    def drop(self, thing):
        thing.sure = False
        self.live.remove(thing)

    def acknowledge(self, thing):
        if isinstance(thing.content, bytes):
            now = marks(thing.path)
            sync(thing.path)
            del thing.versions[:-1]
            thing.marks[:] = [now]
        sync(os.path.dirname(thing.path))
        thing.sure, thing.replaced = True, []
        del thing.paths[:-1]

    def write(self, thing, fd, offset, data):
        old = thing.content.ljust(offset, b"\0")
        thing.versions.append(old)
        # The kernel may split a write at any page.
        for end in range(-offset % 4096, len(data), 4096):
            if offset + end < len(old):
                thing.versions.append(old[:offset] + data[:end] + old[offset + end :])
        thing.versions.append(old[:offset] + data + old[offset + len(data) :])
        if os.pwrite(fd, data, offset) < len(data):
            raise OSError("short write")

    def edit(self, thing, flags=0):
        if flags & os.O_TRUNC:
            thing.versions.append(b"")
        fd = os.open(thing.path, os.O_RDWR | flags)
        try:
            for _ in range(self.rng.randint(1, 3)):
                size, choice = len(thing.content), self.rng.random()
                if choice < 0.2 or size > 600000:
                    length = self.rng.randrange(size + BLOCK)
                    thing.versions.append(thing.content[:length].ljust(length, b"\0"))
                    os.ftruncate(fd, length)
                elif choice < 0.35:  # A run of small writes, which the vault gathers.
                    for _ in range(8):
                        at = len(thing.content) if choice < 0.25 else self.rng.randint(0, size)
                        self.write(thing, fd, at, self.rng.randbytes(50))
                else:
                    at = size if choice < 0.75 else self.rng.randint(0, size)
                    self.write(thing, fd, at, self.data())
                if self.rng.random() < 0.1:
                    os.fsync(fd)
                    del thing.versions[:-1]
        finally:
            os.close(fd)

    def create(self):
        thing = self.add(b"")
        self.edit(thing, os.O_CREAT | self.rng.choice([0, os.O_EXCL]))
        return thing

    def hard_link(self, file):
        other = self.add(None)
        other.versions, other.marks = file.versions, file.marks
        os.link(file.path, other.path)

    def describe(self, file):
        mode, tag = self.rng.choice([0o600, 0o640, 0o755]), self.rng.randbytes(9)
        if file.marks:
            file.marks += [(mode, file.marks[-1][1]), (mode, tag if MODE == "sealed" else None)]
        os.chmod(file.path, mode)
        if MODE == "sealed":
            os.setxattr(file.path, "user.tag", tag)

    def save(self, file):
        draft = self.create()
        self.drop(draft)
        # Its other names keep the old file, and until the folder is synced so may this one.
        file.replaced.append(file.versions)
        file.versions, file.marks = [draft.content], []
        os.rename(draft.path, file.path)

    def move(self, thing):
        old, new = thing.path, self.name(outside=thing.path)
        for inside in self.all:
            for path in list(inside.paths):
                if (path + "/").startswith(old + "/"):
                    at = len(inside.paths) if path == inside.path else 0
                    inside.paths.insert(at, new + path[len(old) :])
        os.rename(old, new)

    def step(self):
        self.count += 1
        file, anything = self.pick(bytes), self.pick(object)
        choice = self.rng.choice(
            "create create edit edit edit rewrite save mkdir link move move sync remove".split()
            + ["hard-link", "describe"]
        )
        if choice == "create" or not file:
            self.create()
        elif len(self.live) > 30 or choice == "remove":
            if not any(t.path.startswith(anything.path + "/") for t in self.live):
                self.drop(anything)
                (os.rmdir if anything.content is None else os.unlink)(anything.path)
        elif choice in ("edit", "rewrite"):
            self.edit(file, os.O_TRUNC if choice == "rewrite" else 0)
        elif choice == "save":
            self.save(file)
        elif choice == "hard-link":
            self.hard_link(file)
        elif choice == "describe":
            self.describe(file)
            if self.rng.random() < 0.5:
                self.acknowledge(file)
        elif choice == "mkdir":
            os.mkdir(self.add(None).path)
        elif choice == "link":
            link = self.add(f"target {self.count}")
            os.symlink(link.content, link.path)
        elif choice == "move":
            self.move(anything)
        else:
            self.acknowledge(anything)

    def verify(self, tree):
        left = dict(tree)
        for thing in self.all:
            paths = [path for path in set(thing.paths) if path in left]
            assert len(paths) == 1 or not (paths or thing.sure), ("lost or doubled", thing.paths)
            for path in paths:
                assert thing.accepts(left.pop(path)), ("neither old nor new", path)
                if thing.marks and not thing.replaced:
                    assert marks(path) in thing.marks, (path, marks(path), thing.marks)
        assert not left, ("from nowhere", list(left))


def read_tree(folder="mnt"):
    tree = {}
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_symlink():
            tree[entry.path] = os.readlink(entry.path)
        elif entry.is_dir():
            tree |= {entry.path: None} | read_tree(entry.path)
        else:
            with open(entry.path, "rb") as f:
                tree[entry.path] = f.read()
    return tree


def mount(*options):
    with open("log", "w") as log:
        process = subprocess.Popen(
            ["coffer", "mount", "--foreground", VAULT, "mnt", "--password-file", "pw", *options],
            stdout=log,
            stderr=log,
        )
    while not os.path.ismount("mnt"):
        assert process.poll() is None, open("log").read()
        time.sleep(0.02)
    return process


def stop(process):
    """A thread that announces a change waits for the others' answer, and cannot stop until then."""
    while True:
        process.send_signal(signal.SIGSTOP)
        for _ in range(1000):
            if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG):
                return
            time.sleep(0.002)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.02)


def crash(process, rng):
    if DISKS:
        stop(process)
        write_back_some(rng)
    try:
        for disk in DISKS:
            cut_power(disk)
    finally:
        process.kill()
        process.wait()


def check(*options):
    assert json.loads(run("coffer", "check", VAULT, "--json", *options))["findings"] == []


def play(process, work, rng):
    """Works until the crash, which strikes at some moment after a number of steps."""
    killer = threading.Timer(rng.random() * 0.05, crash, [process, random.Random(rng.random())])
    for _ in range(rng.randint(5, 60)):
        work.step()
    killer.start()
    try:
        while True:
            work.step()
    except OSError:
        killer.join()
    run("fusermount3", "-uz", "mnt")
    for disk in DISKS:
        run("umount", disk)
    attach()


def main():
    for folder in ("one", "two", "mnt"):
        os.mkdir(folder)
    for disk in DISKS:
        run("mkfs.ext4", "-q", "-b", "4096", disk + ".img", "1G")
    attach()
    run("coffer", "create", VAULT, "--mode", MODE, "--password-file", "pw")
    process, tree, steps, cut_off = mount(), {}, 0, 0
    try:
        for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS):
            print("seed", seed, file=sys.stderr)
            rng = random.Random(f"{MODE} {HOW} {seed}")
            work = Work(rng, tree)
            play(process, work, rng)
            if os.environ.get("WITHOUT_UNDO_LOG"):
                run("find", HOME, "-path", "*/undo/*", "-delete")
            if seed % 4 == 1:
                check("--password-file", "pw")
            process = mount()
            tree = read_tree()
            work.verify(tree)
            check()
            # Warnings go to the log. Only a power cut can leave whole blocks after a torn one.
            warnings = [line for line in open("log") if line[:1].isdigit()]
            assert all(DISKS and "before it was synced" in line for line in warnings), warnings
            steps, cut_off = steps + work.count, cut_off + len(warnings)
        run("coffer", "unmount", "mnt")
        process.wait()
        # A clean lock acknowledges everything.
        for disk in DISKS:
            cut_power(disk)
            run("umount", disk)
        attach()
        if DISKS:
            process = mount()
            assert read_tree() == tree
    finally:
        process.kill()
        process.wait()
        subprocess.run(["fusermount3", "-quz", "mnt"])
        for disk in DISKS:
            subprocess.run(["umount", disk])
    print(f"{MODE} {HOW}: {ROUNDS} rounds, {steps} operations, {cut_off} unsynced files cut")


main()

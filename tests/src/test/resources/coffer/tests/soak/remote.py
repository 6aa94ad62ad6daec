"""A second device, mounted at there; its sync client; and programs that read what that brings."""
import os, random, shutil, time
from worker import Rooms, Worker, same, write

CACHE_SECONDS = 2


class Client:
    """Carries changes from the folder other into vault, in any order, each by a rename."""

    def __init__(self) -> None:
        self.sent = {part: self.scan(part) for part in ("d", "journal")}

    @staticmethod
    def scan(part: str) -> dict[str, tuple[int, ...]]:
        found = {}
        for folder, _, names in os.walk(f"other/{part}"):
            for path in (f"{folder}/{name}" for name in names if not name.endswith(".tmp")):
                try:
                    stat = os.stat(path)
                    found[path] = stat.st_ino, stat.st_size, stat.st_mtime_ns
                except FileNotFoundError:  # A checkpoint has replaced this segment.
                    pass
        return found

    def changes(self, part: str) -> list[str]:
        now, sent = self.scan(part), self.sent[part]
        self.sent[part] = now
        return sorted(path for path in now.keys() | sent.keys() if now.get(path) != sent.get(path))

    def deliver(self, order: random.Random, *parts: str) -> None:
        paths = [path for part in parts for path in self.changes(part)]
        for path in order.sample(paths, len(paths)):
            self.carry(path)

    @staticmethod
    def carry(path: str) -> None:
        target = path.replace("other", "vault", 1)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        arriving = f"{os.path.dirname(target)}/.syncthing.{os.path.basename(target)}.tmp"
        try:
            shutil.copy2(path, arriving)
            os.rename(arriving, target)
        except FileNotFoundError:
            if os.path.exists(target):
                os.unlink(target)


class Shared:
    """One name's versions, None for absent, from the oldest that a reader may still get."""

    def __init__(self, room: int, name: str) -> None:
        self.room, self.name = room, name
        self.versions: dict[int, bytes | None] = {0: None}
        self.newest = self.delivered = 0
        self.absent_until = float("inf")

    def add(self, version: bytes | None) -> None:
        self.versions[self.newest + 1] = version
        self.newest += 1
        if version is None:
            self.absent_until = float("inf")

    def arrived(self) -> None:
        self.delivered = self.newest
        if self.versions[self.newest] is not None:
            self.absent_until = min(self.absent_until, time.monotonic() + CACHE_SECONDS)
        self.versions = {n: data for n, data in self.versions.items() if n > self.newest - 100}


class OtherDevice(Worker):
    """Edits, replaces, renames and deletes files in the rooms that the others are working in."""

    def __init__(self, rooms: Rooms) -> None:
        self.rooms, self.client, self.names = rooms, Client(), 0
        for room in range(Rooms.COUNT):
            os.mkdir(f"there/room{room}")
        self.client.deliver(self.random, "d")
        rooms.open()
        self.files = [self.new_name() for _ in range(8)]

    def new_name(self) -> Shared:
        self.names += 1
        return Shared(self.random.randrange(Rooms.COUNT), f"theirs-{self.names}")

    def step(self) -> None:
        for slot in self.random.sample(range(len(self.files)), 3):
            self.change(slot)
        if self.random.random() < 0.5:  # Records come before their data, or long after.
            self.client.deliver(self.random, "journal")
        time.sleep(0.05)
        self.client.deliver(self.random, "d")
        for file in self.files:
            file.arrived()
        if self.steps % 8 == 0:
            self.collide()

    def change(self, slot: int) -> None:
        file = self.files[slot]
        path, old = f"there/room{file.room}/{file.name}", file.versions[file.newest]
        chance = self.random.random() if old is not None else 1
        if chance < 0.02:
            file.add(None)
            os.unlink(path)
        elif chance < 0.04:
            moved = self.new_name()
            file.add(None), moved.add(old)
            self.files[slot] = moved
            os.rename(path, f"there/room{moved.room}/{moved.name}")
        else:
            kept = old if old and chance < 0.7 and len(old) < 400_000 else b""
            at, data = self.random.randrange(len(kept) + 1), self.noise(self.size())
            file.add(kept[:at] + data + kept[at + len(data) :])
            self.save(path, data, at, 0 if kept else os.O_TRUNC)

    @staticmethod
    def save(path: str, data: bytes, at: int, flags: int) -> None:
        fd = os.open(path, os.O_CREAT | os.O_WRONLY | flags)
        write(fd, data, at)
        os.fsync(fd)  # A large append is stored after its answer.
        os.close(fd)

    def collide(self) -> None:
        """Both devices write one file, and it is open here when theirs arrives. Both are kept."""
        first, ours, more, theirs = (self.noise(self.size()) for _ in range(4))
        name, room = f"both-{self.steps}", self.random.randrange(Rooms.COUNT)
        there, folder = f"there/room{room}/{name}", self.rooms.fds[room]
        self.save(there, first, 0, 0)
        before = self.client.sent["d"]
        changed = self.client.changes("d")  # A checkpoint there may have moved others' times.
        (stored,) = set(changed) - before.keys()
        for path in changed:
            self.client.carry(path)
        with self.rooms.file(room, name, os.O_RDWR) as fd:
            write(fd, ours, len(first))
            self.save(there, theirs, 0, os.O_TRUNC)
            if self.random.random() < 0.5:  # Some clients move ours aside, and some do not notice.
                local = stored.replace("other", "vault", 1)
                os.rename(local, local.replace(".c9r", " (conflicted copy).c9r"))
            self.client.deliver(self.random, "d")
            write(fd, more, len(first + ours))
            same(self.read(fd), first + ours + more, (name, "open"))
            os.fsync(fd)
        with self.rooms.file(room, ".", os.O_DIRECTORY) as fd:
            (copy,) = (other for other in os.listdir(fd) if other.startswith(f"{name} (conflict"))
        for shown, expected in (name, theirs), (copy, first + ours + more):
            with self.rooms.file(room, shown, os.O_RDONLY) as fd:
                same(self.read(fd), expected, shown)
        os.unlink(copy, dir_fd=folder)
        os.unlink(there)
        self.client.deliver(self.random, "d")

    def verify(self) -> None:
        present = {
            (f.room, f.name): data for f in self.files if (data := f.versions[f.newest]) is not None
        }
        listed = {
            (room, name)
            for room, fd in enumerate(self.rooms.fds)
            for name in os.listdir(fd)
            if name.startswith(("theirs", "both"))
        }
        assert listed == set(present), listed ^ set(present)
        for name, data in present.items():
            with self.rooms.file(*name, os.O_RDONLY) as fd:
                same(self.read(fd), data, name)


class Follower(Worker):
    """Gets one whole version of the other device's file, no older than the last to arrive."""

    def __init__(self, other: OtherDevice) -> None:
        self.other = other

    def step(self) -> None:
        file = self.random.choice(self.other.files)
        oldest, may_be_absent = file.delivered, time.monotonic() < file.absent_until
        try:
            with self.other.rooms.file(file.room, file.name, os.O_RDONLY) as fd:
                found: bytes | None = self.read(fd)
        except FileNotFoundError:
            found = None
        versions = file.versions.copy()
        if found is not None or not may_be_absent:
            matches = [number for number, data in versions.items() if data == found]
            assert matches, (file.name, found and len(found), "is no version")
            assert max(matches) >= oldest, (file.name, matches, oldest)
        time.sleep(0.005)

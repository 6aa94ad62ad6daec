"""The programs that work on the mount under test."""
import contextlib, mmap, os, struct, threading, time
from worker import NOISE, Rooms, Worker, same, write

Name = tuple[int, str]


class Owner(Worker):
    """Does everything to files of its own, and knows every byte of them."""

    MOST_FILES, MOST_BYTES = 8, 700_000

    def __init__(self, rooms: Rooms, number: int) -> None:
        self.rooms, self.number, self.names = rooms, number, 0
        self.files: dict[Name, bytearray] = {}

    def step(self) -> None:
        if len(self.files) < self.MOST_FILES:
            name, flags = self.new_name(), os.O_CREAT | self.random.choice((0, os.O_EXCL))
            self.files[name] = bytearray()
        else:
            name, flags = self.random.choice(list(self.files)), 0
        model, done = self.files[name], []
        if self.random.random() < 0.1:
            flags |= os.O_TRUNC
            model.clear()
        with self.rooms.file(*name, flags | os.O_RDWR) as fd:
            at: Name | None = name
            for _ in range(self.random.randrange(6)):
                if at and self.random.random() < 0.2:
                    at = self.move(at)
                done.append(self.edit(fd, model))
                assert os.fstat(fd).st_size == len(model), (name, flags, done)
            same(self.read(fd), model, (name, flags, done))
        self.compare(self.random.choice(list(self.files) or [None]))
        if self.random.random() < 0.05:
            self.pass_through_folder()

    def edit(self, fd: int, model: bytearray) -> tuple[str, int, int]:
        how = self.random.choice(("append", "append", "write", "write", "resize", "map", "sync"))
        at, data = self.random.randrange(len(model) + 1), self.noise(self.size())
        if how == "resize" or len(model) > self.MOST_BYTES:
            how, at = "resize", self.random.choice((at, len(data)))
            os.ftruncate(fd, at)
            model[:] = model[:at].ljust(at, b"\0")
        elif how == "sync":
            os.fsync(fd)
        elif how == "map" and model:
            data = data[: len(model) - at]
            with mmap.mmap(fd, 0) as mapped:
                mapped[at : at + len(data)] = model[at : at + len(data)] = data
        else:
            at = len(model) if how == "append" else self.random.choice((at, at, self.size()))
            write(fd, data, at)
            model[:] = model.ljust(at, b"\0")
            model[at : at + len(data)] = data
        return how, at, len(data)

    def move(self, name: Name) -> Name | None:
        """Renames a file to a new name or over another, or removes it."""
        target = self.random.choice((None, self.new_name(), self.random.choice(list(self.files))))
        model = self.files.pop(name)
        if target:
            self.rooms.rename(name, target)
            self.files[target] = model
        else:
            os.unlink(name[1], dir_fd=self.rooms.fds[name[0]])
        return target

    def pass_through_folder(self) -> None:
        room, name = self.new_name()
        fd = self.rooms.fds[room]
        os.mkdir(name, dir_fd=fd)
        os.symlink(name, f"{name}/link", dir_fd=fd)
        assert os.readlink(f"{name}/link", dir_fd=fd) == name
        os.unlink(f"{name}/link", dir_fd=fd)
        os.rmdir(name, dir_fd=fd)

    def new_name(self) -> Name:
        self.names += 1
        padding = "x" * self.random.choice((0, 0, 0, 200))
        return self.random.randrange(Rooms.COUNT), f"own{self.number}-{self.names}{padding}"

    def compare(self, name: Name | None) -> None:
        if name:
            with self.rooms.file(*name, os.O_RDONLY) as fd:
                same(self.read(fd), self.files[name], name)

    def verify(self) -> None:
        listed = {
            (room, name)
            for room, fd in enumerate(self.rooms.fds)
            for name in os.listdir(fd)
            if name.startswith(f"own{self.number}-")
        }
        assert listed == set(self.files), listed ^ set(self.files)
        for name in self.files:
            self.compare(name)


class Striper(Worker):
    """Writes its stripes of a shared file, whose blocks hold the others' stripes too."""

    WRITERS, WIDTH, EACH = 3, 11_111, 12

    def __init__(self, rooms: Rooms, number: int) -> None:
        self.rooms = rooms
        self.stripes = {
            (n * self.WRITERS + number) * self.WIDTH: bytes(self.WIDTH) for n in range(self.EACH)
        }
        with rooms.file(0, "striped", os.O_CREAT | os.O_RDWR) as fd:
            os.ftruncate(fd, self.WRITERS * self.WIDTH * self.EACH)

    def step(self) -> None:
        with self.rooms.file(0, "striped", os.O_RDWR) as fd:
            for at in self.random.sample(list(self.stripes), 3):
                self.stripes[at] = self.noise(self.WIDTH)
                write(fd, self.stripes[at], at)
        self.verify()

    def verify(self) -> None:
        with self.rooms.file(0, "striped", os.O_RDONLY) as fd:
            found = self.read(fd)
        for at, stripe in self.stripes.items():
            same(found[at : at + self.WIDTH], stripe, ("stripe", at))


class Log:
    """A file that several append to at once. Its lock guards the counts, and never a write."""

    def __init__(self, rooms: Rooms) -> None:
        self.rooms, self.lock = rooms, threading.Lock()
        self.number = 0
        self.writers: dict[int, int] = {0: 0}
        self.records: dict[int, list[bytes]] = {0: []}


class Appender(Worker):
    """The last to leave a full log finds every record in it, whole and once, and removes it."""

    RECORDS = 30

    def __init__(self, log: Log, number: int) -> None:
        self.log, self.number = log, number

    def step(self) -> None:
        log, body = self.log, self.noise(self.size())
        record = struct.pack("III", len(body), self.number, self.steps) + body
        with log.lock:
            number = log.number
            log.writers[number] += 1
            log.records[number].append(record)
            if len(log.records[number]) == self.RECORDS:
                log.number += 1
                log.writers[log.number], log.records[log.number] = 0, []
        with log.rooms.file(1, f"log{number}", os.O_CREAT | os.O_WRONLY | os.O_APPEND) as fd:
            assert os.write(fd, record) == len(record)
        with log.lock:
            log.writers[number] -= 1
            last = number < log.number and not log.writers[number]
        if last:
            self.compare(number)
            os.unlink(f"log{number}", dir_fd=log.rooms.fds[1])
            del log.writers[number], log.records[number]

    def compare(self, number: int) -> None:
        with self.log.rooms.file(1, f"log{number}", os.O_RDONLY) as fd:
            data, at, found = self.read(fd), 0, []
        while at < len(data):
            found.append(data[at : (at := at + 12 + struct.unpack_from("I", data, at)[0])])
        same(b"".join(sorted(found)), b"".join(sorted(self.log.records[number])), "the log")

    def verify(self) -> None:
        if self.log.records[self.log.number]:
            self.compare(self.log.number)


class Publisher(Worker):
    """Saves as editors do, by renaming a new file over the old."""

    def __init__(self, rooms: Rooms) -> None:
        self.rooms, self.version = rooms, -1
        self.step()

    @staticmethod
    def contents(version: int) -> bytes:
        start = version * 7919 % 1_000_000
        return struct.pack("Q", version) + NOISE[start : start + version * 10007 % 200_000]

    def step(self) -> None:
        draft = self.random.randrange(Rooms.COUNT), "draft"
        with self.rooms.file(*draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY) as fd:
            write(fd, self.contents(self.version + 1), 0)
        self.rooms.rename(draft, (2, "published"))
        self.version += 1


class Subscriber(Worker):
    """Always finds the published file, whole, and no older than when it began to look."""

    def __init__(self, publisher: Publisher) -> None:
        self.publisher = publisher

    def step(self) -> None:
        oldest = self.publisher.version
        with self.publisher.rooms.file(2, "published", os.O_RDONLY) as fd:
            found = self.read(fd)
        (version,) = struct.unpack_from("Q", found)
        assert version >= oldest, (version, oldest)
        same(found, Publisher.contents(version), ("published", version))
        time.sleep(0.005)

    verify = step


class Mover(Worker):
    """Moves the rooms, with everybody in them, between the top and a hall."""

    def __init__(self, rooms: Rooms) -> None:
        self.rooms = rooms
        os.mkdir("mnt/hall")

    def step(self) -> None:
        room = self.random.randrange(Rooms.COUNT)
        name = f"room{room}-{self.steps}" + "x" * self.random.choice((0, 200))
        path = f'{self.random.choice(("mnt", "mnt/hall"))}/{name}'
        os.rename(self.rooms.paths[room], path)
        self.rooms.paths[room] = path
        time.sleep(0.05)


class Lister(Worker):
    """Sees no name twice, and never misses one that stays."""

    def __init__(self, rooms: Rooms) -> None:
        self.rooms = rooms

    def step(self) -> None:
        room = self.random.randrange(Rooms.COUNT)
        with self.rooms.file(room, ".", os.O_DIRECTORY) as fd:
            names = os.listdir(fd)
            assert len(names) == len(set(names)), names
            assert room != 0 or "striped" in names, names
            assert room != 2 or "published" in names, names
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    os.lstat(name, dir_fd=fd)
        time.sleep(0.02)

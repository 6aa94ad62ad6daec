"""What all workers share: the folders that they meet in, and ways to read and compare."""
import contextlib, os, random
from typing import Iterator

BLOCK = 32768
NOISE = random.Random(0).randbytes(4 << 20)


class Rooms:
    """Folders that are held open, since they are moved while others work in them."""

    COUNT = 3

    def __init__(self) -> None:
        self.paths = [f"mnt/room{n}" for n in range(self.COUNT)]
        self.fds: list[int] = []

    def open(self) -> None:
        self.fds = [os.open(path, os.O_DIRECTORY) for path in self.paths]

    def close(self) -> None:
        for fd in self.fds:
            os.close(fd)

    @contextlib.contextmanager
    def file(self, room: int, name: str, flags: int) -> Iterator[int]:
        fd = os.open(name, flags, 0o644, dir_fd=self.fds[room])
        try:
            yield fd
        finally:
            os.close(fd)

    def rename(self, old: tuple[int, str], new: tuple[int, str]) -> None:
        os.rename(old[1], new[1], src_dir_fd=self.fds[old[0]], dst_dir_fd=self.fds[new[0]])


class Worker:
    """One program. The seed fixes its choices, though not how its steps fall among the others'."""

    steps = 0
    last_step = 0.0
    random = random.Random(0)

    def step(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Closes what it holds open."""

    def verify(self) -> None:
        """Checks what it has left, after a remount."""

    def size(self) -> int:
        most = self.random.choice((100, 5000, 5000, 100_000, 100_000, 400_000))
        near_edge = self.random.randrange(1, 4) * BLOCK + self.random.randrange(-1, 2)
        return near_edge if self.random.random() < 0.2 else self.random.randrange(1, most)

    def noise(self, size: int) -> bytes:
        start = self.random.randrange(len(NOISE) - size)
        return NOISE[start : start + size]

    def read(self, fd: int) -> bytes:
        """The whole file: from the vault as a rule, and at times from the kernel's cache."""
        if self.random.random() < 0.7:
            os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        data = b""
        while part := os.pread(fd, 1 << 20, len(data)):
            data += part
        return data


def write(fd: int, data: bytes, offset: int) -> None:
    assert os.pwrite(fd, data, offset) == len(data), "a short write"


def same(found: bytes, expected: bytes, what: object) -> None:
    if found != expected:
        at = len(os.path.commonprefix([bytes(found), bytes(expected)]))
        raise AssertionError(f"{what}: {len(found)} bytes for {len(expected)}, wrong from {at}")

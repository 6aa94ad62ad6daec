#!/usr/bin/python3
"""Makes the frozen vaults of one format version, with the built `coffer` and real mounts.

    sudo tests/frozen/make.py tests/frozen/2 team

Every change is also made to a plain folder, and the expected files and versions come from that.
"""

import ctypes
import json
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

COFFER = Path(__file__).resolve().parents[2] / "packaging/target/coffer/bin/coffer"
# A device's state holds its vault's path, so the work is done where that says nothing of anyone.
WORK = Path("/mnt")
BLOCK = 32768
AUDITED = {
    "devices": "id, name, kind, state, signing_key",
    "segments": "hash, device, stream, sequence, previous, checkpoint, records",
    "changes": "time, device, action, kind, path, old_path, size, member, version, segment",
}
said: list[str] = []  # What each command has printed on standard error.


def run(*command: object, status: int = 0) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, check=False, capture_output=True, text=True)
    said.append(done.stderr)
    sys.stderr.write(done.stderr)
    if done.returncode != status:
        raise subprocess.CalledProcessError(done.returncode, words)
    return done.stdout


def describe(path: Path) -> str:
    if path.is_symlink():
        return f"link {os.readlink(path)}"
    if path.is_dir():
        return "directory"
    return f"file {path.stat().st_size} {sha256(path.read_bytes()).hexdigest()}"


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


class Device:
    """A computer with its own home, password and copy of the vault."""

    def __init__(self, case: "Case", name: str) -> None:
        self.case, self.name, self.folder = case, name, case.folder / name
        self.vault, self.home, self.top = (self.folder / part for part in ("vault", "home", "top"))
        self.password = f"{name}'s pässword"
        self.versions: dict[str, list[str]] = defaultdict(list)
        self.folder.mkdir()
        (self.folder / "password").write_text(self.password)

    def coffer(self, command: str, *arguments: object, status: int = 0) -> str:
        socket.sethostname(self.name)
        os.environ.update(COFFER_HOME=str(self.home), COFFER_TPM="none")
        asks = command not in ("unmount", "status")
        password = ["--password-file", self.folder / "password"] if asks else []
        return run(COFFER, *command.split(), self.vault, *arguments, *password, status=status)

    def create(self, mode: str) -> None:
        self.coffer("create", "--mode", mode, "--recovery-key-file", self.case.folder / "key.txt")

    def pull(self, other: "Device") -> None:
        run("rsync", "-ac", "--delete", f"{other.vault}/", self.vault)

    def join(self, member: "Device") -> None:
        self.pull(member)
        code = self.coffer("device request").strip()
        member.pull(self)
        member.coffer("device approve", code)
        self.pull(member)

    @contextmanager
    def mounted(self) -> Iterator[None]:
        self.coffer("mount", self.top)
        try:
            self.coffer("history", "--max-days", 36500, "--max-size", "1G")
            yield
        finally:
            self.coffer("unmount")

    def both(self, path: str) -> list[Path]:
        """For a change. Notes what is there now as an old version."""
        plain = self.case.plain / path
        if plain.is_file() or plain.is_symlink():
            self.versions[path].append(describe(plain))
        return [plain, self.top / path]

    def write(self, path: str, data: bytes, at: int | None = None) -> None:
        for file in self.both(path):
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("wb" if at is None else "r+b") as opened:
                opened.seek(at or 0)
                opened.write(data)

    def link(self, path: str, target: str) -> None:
        for file in self.both(path):
            file.symlink_to(target)

    def delete(self, path: str) -> None:
        for file in self.both(path):
            file.unlink()

    def rename(self, path: str, to: str) -> None:
        for file, top in zip(self.both(to), (self.case.plain, self.top)):
            (top / path).rename(file)

    def fill(self) -> None:
        """Each kind of entry under a short and a long name, and each size that is special."""
        for size in (0, 1, BLOCK, BLOCK + 1):
            self.write(f"sizes/{size}", noise(size))
        self.write(f"{'long folder ' * 15}/{'long file ' * 25}.txt", b"under two long names\n")
        self.write('docs/café, "日本"\n.txt', b"under an awkward name\n")
        self.write("docs/report.tar.gz", b"report, as first written\n")
        self.link("docs/link", "../sizes/1")
        self.link("long link " * 20, "/nowhere")
        for folder in self.both("docs/empty"):
            folder.mkdir()

    def make_history(self) -> None:
        """Each kind of event, and each form that a version is kept in."""
        self.write("old/large", noise(9 * BLOCK + 5))
        self.write("old/large", b"patched", at=BLOCK + 9)
        self.write("old/notes", b"notes, first\n")
        self.write("old/notes", b"notes, second\n")
        self.write("old/draft", b"notes, third\n")
        self.rename("old/draft", "old/notes")
        self.write("gone/letter", b"a deleted letter\n")
        self.link("gone/link", "letter")
        self.delete("gone/letter")
        self.delete("gone/link")
        for folder in self.both("gone"):
            folder.rmdir()
        self.coffer("restore", "old/notes", "--version", 1)
        self.both("old/notes")[0].write_bytes(b"notes, first\n")


class Case:
    """One frozen vault, with the homes of its devices."""

    def __init__(self, name: str) -> None:
        self.name, self.folder, self.plain = name, WORK / name, WORK / name / "plain"
        self.plain.mkdir(parents=True)

    def freeze(self, into: Path, devices: list[Device], audited: bool) -> None:
        first, out = devices[0], into / self.name
        files = {str(p.relative_to(self.plain)): describe(p) for p in sorted(self.plain.rglob("*"))}
        expected: dict[str, object] = {
            "files": files,
            "devices": {d.name: {"password": d.password, "versions": d.versions} for d in devices},
        }
        shutil.copytree(first.vault, out / "vault")
        for device in devices:
            shutil.copytree(device.home / "data", out / device.name / "data")
        for key in self.folder.glob("*key.txt"):
            shutil.copy(key, out)
        if audited:
            queries = [f"SELECT {columns} FROM {table}" for table, columns in AUDITED.items()]
            expected["audit"] = {
                query: [
                    json.dumps(row, separators=(",", ":"))
                    for row in json.loads(first.coffer("audit", "--json", "--sql", query))["rows"]
                ]
                for query in queries
            }
            first.coffer("audit", "--export", out / "export.json")
        (out / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def make_conflict(laptop: Device, desktop: Device) -> None:
    """Both change one file, and a sync client keeps the desktop's as a copy."""
    path = "docs/report.tar.gz"
    before = (laptop.case.plain / path).read_bytes()
    with desktop.mounted():
        desktop.write(path, b"report, by the desktop\n")
    (laptop.case.plain / path).write_bytes(before)
    with laptop.mounted():
        laptop.write(path, b"report, by the laptop\n")
        stored = Path(laptop.coffer("locate", path).strip()).relative_to(laptop.vault)
    copy = stored.with_name(f"{stored.stem} (desktop's conflicted copy).c9r")
    shutil.copy(desktop.vault / stored, laptop.vault / copy)
    run("rsync", "-a", f"{desktop.vault}/journal", laptop.vault)
    tag = sha256(f"0/{copy}".encode()).hexdigest()[:8]
    shown = laptop.case.plain / f"docs/report (conflict {tag}).tar.gz"
    shown.write_bytes(b"report, by the desktop\n")


def sealed(into: Path) -> None:
    case = Case("sealed")
    laptop, desktop, stolen = (Device(case, name) for name in ("laptop", "desktop", "stolen"))
    laptop.create("sealed")
    with laptop.mounted():
        laptop.fill()
        laptop.write("cafe\u0301/caf\udce9", b"decomposed, and then Latin-1\n")
        laptop.link("caf\udce9", "cafe\u0301/caf\udce9")
    stolen.join(laptop)
    with stolen.mounted():
        stolen.write("by the stolen one", b"before it was revoked\n")
    laptop.pull(stolen)
    desktop.join(laptop)
    laptop.coffer("device revoke", "stolen")
    with laptop.mounted():
        laptop.make_history()
    laptop.coffer("accept")  # Writes a checkpoint.
    key = case.folder / "key.txt"
    key.rename(case.folder / "replaced-key.txt")
    laptop.coffer("recovery-key", "--replace", "--recovery-key-file", key)
    desktop.pull(laptop)
    with desktop.mounted():
        desktop.write("by the desktop", b"under the newest epoch\n")
        desktop.write("sizes/1", b"sealed anew", at=1)
    laptop.pull(desktop)
    make_conflict(laptop, desktop)
    desktop.pull(laptop)
    for device in (laptop, desktop):
        with device.mounted():
            run("diff", "-r", "--no-dereference", case.plain, device.top)
    laptop.pull(desktop)
    case.freeze(into, [laptop, desktop], audited=True)


def cryptomator(into: Path) -> None:
    case = Case("cryptomator")
    laptop = Device(case, "laptop")
    laptop.create("cryptomator")
    with laptop.mounted():
        laptop.fill()
        laptop.make_history()
        run("diff", "-r", "--no-dereference", case.plain, laptop.top)
    case.freeze(into, [laptop], audited=False)


def crashed(into: Path) -> None:
    """The process is killed after an append, whose block is then torn as by a power cut."""
    case = Case("crashed")
    laptop = Device(case, "laptop")
    laptop.create("sealed")
    with laptop.mounted():
        laptop.write("log", b"made durable\n")
        stored = Path(laptop.coffer("locate", "log").strip())
    laptop.coffer("mount", laptop.top)
    pid = json.loads(laptop.coffer("status", "--json"))["pid"]
    os.write(os.open(laptop.top / "log", os.O_WRONLY | os.O_APPEND), b"in flight\n")
    os.kill(pid, signal.SIGKILL)
    run("fusermount3", "-uz", laptop.top)
    stored.write_bytes(stored.read_bytes()[:-5])
    case.freeze(into, [laptop], audited=False)


def team(into: Path) -> None:
    """Upgraded with a past, and then given each subject of format 2."""
    case = Case("team")
    names = ("laptop", "desktop", "stolen", "reader")
    laptop, desktop, stolen, reader = (Device(case, name) for name in names)

    def propose(command: str, *arguments: object) -> str:
        proposal = laptop.coffer(command, *arguments, status=7).strip()
        desktop.pull(laptop)
        return proposal

    def vote(*arguments: object) -> None:
        desktop.coffer("board vote", *arguments)
        laptop.pull(desktop)

    laptop.create("sealed")
    with laptop.mounted():
        laptop.fill()
        laptop.make_history()
    desktop.join(laptop)
    stolen.join(laptop)
    laptop.coffer("board set", "--members", "laptop,desktop,stolen", "--approvals", 2, "--yes")
    stolen.pull(laptop)
    with stolen.mounted():
        stolen.write("by the stolen one", b"before it was revoked\n")
    laptop.pull(stolen)
    vote(propose("device revoke", "stolen"))
    vote(propose("board set", "--members", "laptop,desktop", "--approvals", 2, "--veto", "desktop"))
    reader.pull(laptop)
    code = reader.coffer("device request").strip()
    laptop.pull(reader)
    vote(propose("device approve", code), code)
    vote(propose("device role", "reader", "reader"))
    vote(propose("history", "--shared-max-days", 36500))
    vote(propose("audit", "--keep-days", 36500))
    proposal = propose("device add-key", "--name", "ci", "--out", case.folder / "ci-key.txt")
    vote(proposal, "".join(said).split("have to type: ")[-1].split()[0])
    key = case.folder / "key.txt"
    key.rename(case.folder / "replaced-key.txt")
    vote(propose("recovery-key", "--replace", "--recovery-key-file", key))
    vote(propose("device role", "reader", "writer"), "--reject")
    propose("device revoke", "ci")  # Stays open.
    with desktop.mounted():
        desktop.write("by the desktop", b"under the newest epoch\n")
    laptop.pull(desktop)
    laptop.coffer("accept")  # Writes a checkpoint.
    for device in (desktop, reader):
        device.pull(laptop)
    reader.coffer("get", "/", reader.top)
    run("diff", "-r", "--no-dereference", case.plain, reader.top)
    case.freeze(into, [laptop, desktop, reader], audited=True)


@contextmanager
def witness(folder: Path) -> Iterator[str]:
    """Gives its address. Afterwards the folder has its key and its state, as one file each."""
    serve = [str(COFFER), "witness", "serve", "--listen", "127.0.0.1:0", "--data", str(folder)]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr or [] if "Listening" in line).split()[-1]
        finally:
            server.terminate()
    with closing(sqlite3.connect(folder / "witness.db")) as state:
        state.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def witnessed(into: Path) -> None:
    """A strict vault. The desktop needs the witness to unlock, and so did one that is revoked."""
    case = Case("witnessed")
    laptop, desktop, stolen = (Device(case, name) for name in ("laptop", "desktop", "stolen"))
    with witness(case.folder / "witness") as url:
        laptop.create("sealed")
        laptop.coffer("witness set", url, "--strict")
        for device in (stolen, desktop):
            device.join(laptop)
            device.coffer("witness require", "--yes")
            with device.mounted():
                device.write(f"by the {device.name}", b"behind the witness\n")
            laptop.pull(device)
        laptop.coffer("device revoke", "stolen")
        for device in (laptop, desktop, laptop):
            with device.mounted():
                run("diff", "-r", case.plain, device.top)
            (desktop if device is laptop else laptop).pull(device)
        case.freeze(into, [laptop, desktop, stolen], audited=False)
    shutil.copytree(case.folder / "witness", into / case.name / "witness")


def main() -> None:
    makers = {make.__name__: make for make in (sealed, cryptomator, crashed, witnessed, team)}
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

"""Devices that run the built `coffer`, and make each change to a plain folder too."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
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
        self.tpm = "none"
        self.versions: dict[str, list[str]] = defaultdict(list)
        self.folder.mkdir()
        (self.folder / "password").write_text(self.password)

    def coffer(
        self, command: str, *arguments: object, status: int = 0, locked: bool = False
    ) -> str:
        socket.sethostname(self.name)
        os.environ.update(COFFER_HOME=str(self.home), COFFER_TPM=self.tpm)
        asks = not locked and command not in ("unmount", "status", "device list", "board show")
        password = ["--password-file", self.folder / "password"] if asks else []
        return run(COFFER, *command.split(), self.vault, *password, *arguments, status=status)

    def ask(self, *questions: str) -> None:
        """Notes what each prints as JSON. The words after a command's name follow the vault."""
        for question in questions:
            command, *rest = question.split() if question.startswith("diff ") else [question]
            self.case.answers[question] = json.loads(self.coffer(command, *rest, "--json"))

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

    def hard_link(self, path: str, to: str) -> None:
        for file, top in zip(self.both(to), (self.case.plain, self.top)):
            file.hardlink_to(top / path)
        self.case.attributes[to] = self.case.attributes[path]

    def set_attributes(self, path: str, mode: int, tag: str) -> None:
        file = self.top / path
        file.chmod(mode)
        os.setxattr(file, "user.tag", tag.encode())
        os.utime(file, ns=(0, 981_173_106_123_456_789))
        self.case.attributes[path] = f"{mode:o} {tag} 981173106.123456789"

    def snapshot(self, name: str) -> None:
        self.coffer("snapshot create", name)
        self.case.snapshots[name] = self.case.files()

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
        self.attributes: dict[str, str] = {}
        self.snapshots: dict[str, dict[str, str]] = {}
        self.answers: dict[str, object] = {}

    def files(self) -> dict[str, str]:
        return {str(p.relative_to(self.plain)): describe(p) for p in sorted(self.plain.rglob("*"))}

    def freeze(self, into: Path, devices: list[Device], audited: bool) -> None:
        first, out = devices[0], into / self.name
        expected: dict[str, object] = {
            "files": self.files(),
            "attributes": self.attributes,
            "snapshots": self.snapshots,
            "answers": self.answers,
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

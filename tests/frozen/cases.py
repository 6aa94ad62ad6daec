"""What each frozen vault is put through."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from devices import BLOCK, COFFER, Case, Device, noise, run, said

TPMS = Path(__file__).resolve().parents[2] / "cryptofs/src/test/resources/coffer/attest/tpms.sh"
CENTURY = 36500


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
    run("rsync", "-a", *desktop.vault.glob("journal"), *desktop.vault.glob("history"), laptop.vault)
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


def store_policy(device: Device) -> None:
    """For a job that prints a secret. It names no program that another computer would lack."""
    job = b'#!/bin/sh\necho "$TOKEN"\n'
    (device.case.folder / "job").write_bytes(job)
    (device.case.folder / "job").chmod(0o755)
    device.write("token", b"a secret")
    policy = f'sha256 = ["{sha256(job).hexdigest()}"]\n[env]\nTOKEN = "token"\n'
    device.write("policies/job.toml", policy.encode())


@contextmanager
def tpm(folder: Path) -> Iterator[str]:
    """Gives a software chip's address. Its maker's certificates are in acme/roots.pem."""
    shell = f"cd '{folder}' && source '{TPMS}' &&"
    run("bash", "-c", f"{shell} maker acme && manufacture chip acme")
    with subprocess.Popen(["bash", "-c", f"{shell} power_on chip"]) as chip:
        try:
            run("bash", "-c", f"{shell} use_tpm chip")
            yield f"swtpm:path={folder}/chip/socket"
        finally:
            chip.terminate()


def past(into: Path) -> None:
    """Attributes, each statement of the journal, a pack, a tail, a proof and a request."""
    case = Case("past")
    names = ("laptop", "desktop", "proved", "waiting")
    laptop, desktop, proved, waiting = (Device(case, name) for name in names)
    laptop.create("sealed")
    with laptop.mounted():
        laptop.coffer("history", "--shared-max-days", CENTURY)
        laptop.coffer("audit", "--keep-days", CENTURY)
        laptop.fill()
        laptop.set_attributes(f"sizes/{BLOCK}", 0o604, "on a file")
        laptop.set_attributes("sizes/1", 0o751, "on two names")
        laptop.hard_link("sizes/1", "linked")
        laptop.set_attributes("sizes", 0o710, "on a folder")
        laptop.write("log", noise(BLOCK + 5))
        laptop.write("purged", b"to be purged\n")
        store_policy(laptop)
        laptop.coffer("snapshot create", "deleted")
        laptop.coffer("snapshot delete", "deleted")
        laptop.delete("purged")
        laptop.coffer("history", "purged", "--purge")
        del laptop.versions["purged"]
        laptop.snapshot("first")
        laptop.write("log", b"appended", at=BLOCK + 5)
        laptop.make_history()
        laptop.coffer("run", "--policy", "job", case.folder / "job")
        for number in range(140):  # Each is a segment, so that the checkpoint prunes the first.
            laptop.set_attributes("docs/empty", 0o750, f"set {number} times")
            laptop.coffer("audit", "docs/empty")
        laptop.coffer("accept")
    desktop.join(laptop)
    with tpm(case.folder) as proved.tpm:
        proved.pull(laptop)
        code = proved.coffer("device request").strip()
        for status in (1, 0):  # The first sends a challenge.
            laptop.pull(proved)
            root = case.folder / "acme/roots.pem"
            laptop.coffer("device approve", code, "--tpm-root", root, status=status)
            proved.pull(laptop)
            if status:
                proved.coffer("device request")
        waiting.tpm = proved.tpm
        waiting.pull(laptop)
        waiting.coffer("device request")
        laptop.pull(waiting)
    desktop.pull(laptop)
    make_conflict(laptop, desktop)
    with laptop.mounted():
        laptop.snapshot("last")
    desktop.pull(laptop)
    with desktop.mounted():
        run("diff", "-r", "--no-dereference", case.plain, desktop.top)
    laptop.pull(desktop)
    laptop.ask("snapshot list", "diff first last", "device list")
    case.freeze(into, [laptop, desktop], audited=True)
    shutil.copy(case.folder / "job", into / case.name)


def linked(into: Path) -> None:
    """Built-in sync, with a change still to be fetched, and a file held from a locked round."""
    case = Case("linked")
    laptop, desktop = (Device(case, name) for name in ("laptop", "desktop"))
    remote = case.folder / "remote"
    laptop.create("sealed")
    with laptop.mounted():
        laptop.write("held", b"before the locked round\n")
    desktop.join(laptop)
    for device in (laptop, desktop):
        device.coffer("sync", "--remote", remote)
    with desktop.mounted():
        desktop.write("held", b"fetched while locked\n")
    laptop.coffer("sync", locked=True)
    with desktop.mounted():
        desktop.write("to fetch", b"only on the remote\n")
    case.freeze(into, [laptop], audited=False)
    shutil.copytree(remote, into / case.name / "remote")


def decided(into: Path) -> None:
    """Each setting of a board that `team` lacks."""
    case = Case("decided")
    laptop, desktop = (Device(case, name) for name in ("laptop", "desktop"))

    def decide(command: str, *arguments: object) -> None:
        proposal = laptop.coffer(command, *arguments, status=7).strip()
        desktop.pull(laptop)
        desktop.coffer("board vote", proposal)
        laptop.pull(desktop)

    laptop.create("sealed")
    with laptop.mounted():
        store_policy(laptop)
        laptop.write("purged", b"to be purged\n")
    with laptop.mounted():
        laptop.delete("purged")
    desktop.join(laptop)
    laptop.coffer("board set", "--members", "laptop,desktop", "--approvals", 2, "--yes")
    decide("history", "purged", "--purge")
    del laptop.versions["purged"]
    laptop.coffer("run", "--policy", "job", case.folder / "job", status=5)
    accepted = said[-1].split("--accept-policy ")[-1].split()[0].strip("`.")
    decide("run", "--policy", "job", "--accept-policy", accepted, case.folder / "job")
    decide("board attest", "--sgx-measurement", "ab" * 32, "--sgx-min-version", 3)
    with witness(case.folder / "witness") as url:
        decide("witness set", url)
        laptop.coffer("cat", "token")
    laptop.ask("board show", "device list")
    case.freeze(into, [laptop, desktop], audited=False)
    shutil.copy(case.folder / "job", into / case.name)


def claimed(into: Path) -> None:
    """The process is killed once a conflict copy is deleted, which only its undo log tells of."""
    case = Case("claimed")
    laptop, desktop = (Device(case, name) for name in ("laptop", "desktop"))
    laptop.create("sealed")
    with laptop.mounted():
        laptop.write("docs/report.tar.gz", b"report, as first written\n")
    desktop.join(laptop)
    make_conflict(laptop, desktop)
    laptop.coffer("mount", laptop.top)
    pid = json.loads(laptop.coffer("status", "--json"))["pid"]
    copy = next(case.plain.glob("docs/*conflict*")).relative_to(case.plain)
    laptop.coffer("check")
    laptop.delete(str(copy))
    os.kill(pid, signal.SIGKILL)
    run("fusermount3", "-uz", laptop.top)
    case.freeze(into, [laptop], audited=False)


def edited(into: Path) -> None:
    """The process is killed with two files open and written. One was under a retired key."""
    case = Case("edited")
    laptop, desktop, stolen = (Device(case, name) for name in ("laptop", "desktop", "stolen"))
    laptop.create("sealed")
    desktop.join(laptop)
    stolen.join(laptop)
    with laptop.mounted():
        laptop.write("sealed anew", b"under the first key\n")
    laptop.coffer("device revoke", "stolen")
    with laptop.mounted():
        laptop.write("in place", b"under the second key\n")
    laptop.coffer("mount", laptop.top)
    pid = json.loads(laptop.coffer("status", "--json"))["pid"]
    for name in ("sealed anew", "in place"):
        for file in laptop.both(name):
            opened = os.open(file, os.O_WRONLY)
            os.write(opened, b"UNDER")
            os.fdatasync(opened)
    os.kill(pid, signal.SIGKILL)
    run("fusermount3", "-uz", laptop.top)
    case.freeze(into, [laptop], audited=False)


def local(into: Path) -> None:
    """What only the home knows of a Cryptomator vault: a FIFO, and two names of one file."""
    case = Case("local")
    laptop = Device(case, "laptop")
    laptop.create("cryptomator")
    with laptop.mounted():
        laptop.write("one", b"under two names\n")
        for top in (case.plain, laptop.top):
            (top / "two").hardlink_to(top / "one")
        os.mkfifo(laptop.top / "fifo")
    case.freeze(into, [laptop], audited=False)


def alerted(into: Path) -> None:
    """The provider has put an older version back, and the alert stands while it is locked."""
    case = Case("alerted")
    laptop = Device(case, "laptop")
    laptop.create("sealed")
    with laptop.mounted():
        laptop.write("file", b"older\n")
        stored = Path(laptop.coffer("locate", "file").strip())
    older = stored.read_bytes()
    with laptop.mounted():
        laptop.write("file", b"newer\n")
    stored.unlink()
    stored.write_bytes(older)
    with laptop.mounted():
        run("cat", laptop.top / "file", status=1)
    case.freeze(into, [laptop], audited=False)


ALL = (
    sealed,
    cryptomator,
    crashed,
    witnessed,
    past,
    linked,
    claimed,
    edited,
    local,
    alerted,
    team,
    decided,
)

"""Times sync and counts its requests, against rclone's own commands, over WebDAV on loopback."""
import argparse, os, random, shutil, statistics, subprocess, sys, tempfile, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, NamedTuple, Sequence
from servers import Server

parser = argparse.ArgumentParser(prog="benchmarks/sync/run", description=__doc__)
parser.add_argument("--folders", type=int, default=2000, help="of ten files each (2000)")
parser.add_argument("--delay", type=int, default=50, help="milliseconds for each request (50)")
parser.add_argument("--rounds", type=int, default=3, help="of one changed file (3)")
parser.add_argument("--dir", default="/dev/shm", help="where all is kept meanwhile (/dev/shm)")
parser.add_argument("--product", type=Path, help="a build to measure, rather than this one")
options = parser.parse_args()
COFFER = str(options.product.absolute() / "bin/coffer") if options.product else "coffer"
PASSWORD = "--password-file=pw"
AS_COFFER = ("--transfers=8", "--checkers=8")


class Cost(NamedTuple):
    seconds: float
    requests: int

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.requests:,} requests"


def run(*command: str, **variables: str) -> str:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def coffer(side: str, *arguments: str) -> None:
    run(COFFER, *arguments, COFFER_HOME=os.path.abspath(f"home-{side}"))


def cost(what: str, server: Server, work: Callable[[], object]) -> Cost:
    with server.proxy.counting() as requests:
        start = time.monotonic()
        work()
        seconds = time.monotonic() - start
    found = Cost(seconds, len(requests))
    print(f"{what}: {found}", file=sys.stderr)
    return found


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*(statistics.median_low(column) for column in zip(*costs)))


def fill(top: Path) -> None:
    chance = random.Random(1)
    for number in range(options.folders):
        folder = top / str(number // 50) / (str(number) if number % 50 else "")
        folder.mkdir()
        for file in range(10):
            (folder / f"file-{file}").write_bytes(chance.randbytes(chance.randrange(100, 4000)))


def bulk_by_coffer(server: Server) -> tuple[Cost, Cost]:
    up = cost(
        "upload", server, lambda: coffer("a", "sync", "a", "--remote=ours:vault", "--poll=1h")
    )
    coffer("a", "unmount", "a")
    down = cost("clone", server, lambda: coffer("b", "clone", "ours:vault", "b"))
    return up, down


def bulk_by_rclone(server: Server) -> tuple[Cost, Cost, Cost]:
    up = cost("copy up", server, lambda: run("rclone", "copy", "copy", "theirs:vault", *AS_COFFER))
    down = cost(
        "copy down", server, lambda: run("rclone", "copy", "theirs:vault", "back", *AS_COFFER)
    )
    run("diff", "-r", "copy", "back")
    plain = cost(
        "copy down, by default", server, lambda: run("rclone", "copy", "theirs:vault", "again")
    )
    return up, down, plain


def bisync(*more: str) -> None:
    run("rclone", "bisync", "copy", "theirs:vault", "--workdir=bisync", *AS_COFFER, *more)


def one_file(number: int, ours: Server, theirs: Server) -> tuple[Cost, Cost, Cost]:
    """Each from the change until the command has ended, so with what the mount does by itself."""
    name, text = f"0/file-{number % 10}", f"edit {number}"

    def save_and_sync() -> None:
        Path("mount-a", name).write_text(text)
        coffer("a", "sync", "a")

    send = cost("send", ours, save_and_sync)
    fetch = cost("fetch", ours, lambda: coffer("b", "sync", "b"))
    assert Path("mount-b", name).read_text() == text
    stored = next(file for file in Path("copy").glob("d/*/*/*=.c9r") if file.is_file())
    stored.write_bytes(stored.read_bytes() + b"more")
    peer = cost("bisync", theirs, bisync)
    assert (
        theirs.folder / "vault" / stored.relative_to("copy")
    ).read_bytes() == stored.read_bytes()
    return send, fetch, peer


def measure() -> None:
    ours, theirs = (
        Server("webdav", name, delay=options.delay / 1000) for name in ("ours", "theirs")
    )
    # As this vendor it keeps times, without which bisync misses a change.
    Path("rclone.conf").write_text(
        ours.section("ours", vendor="rclone") + theirs.section("theirs", vendor="rclone")
    )
    Path("pw").write_text("correct horse\n")
    coffer("a", "mount", "--create", "a", "mount-a", PASSWORD, "--recovery-key-file=key")
    fill(Path("mount-a"))
    coffer("a", "unmount", "a")
    shutil.copytree("a", "copy")
    coffer("a", "mount", "a", "mount-a", PASSWORD)
    with ThreadPoolExecutor() as pool:  # Each mostly waits, and so both meet the same noise.
        by_rclone = pool.submit(bulk_by_rclone, theirs)
        upload, clone = bulk_by_coffer(ours)
        copy_up, copy_down, copy_plain = by_rclone.result()

    coffer("b", "recover", "b", PASSWORD, "--recovery-key-file=key")
    for side in "ab":
        coffer(side, "mount", side, f"mount-{side}", PASSWORD)
    coffer("b", "sync", "b", "--poll=1h")
    run("diff", "-r", "mount-a", "mount-b")
    coffer("a", "sync", "a")
    bisync("--resync")
    send, fetch, peer = map(
        median, zip(*(one_file(n, ours, theirs) for n in range(options.rounds)))
    )
    coffer("a", "sync", "a", "--poll=5s")
    idle = len(ours.proxy.one_poll())

    print(
        f"{options.folders * 10:,} files in {options.folders:,} folders, {options.delay} ms for"
        f' each request, {run("rclone", "version").splitlines()[0]}\n'
    )
    print("| | Coffer | rclone | time against rclone |\n| --- | --- | --- | --- |")
    print(f"| an idle poll | {idle} requests | | |")
    for row, mine in ("sending one changed file", send), ("fetching it", fetch):
        print(
            f"| {row} | {mine} | `bisync`: {peer} | {peer.seconds / mine.seconds:.1f} times as fast |"
        )
    for row, mine, flags, copy in (
        ("the first upload", upload, " --transfers 8", copy_up),
        ("a clone", clone, " --transfers 8", copy_down),
        ("a clone", clone, "", copy_plain),
    ):
        print(
            f"| {row} | {mine} | `copy{flags}`: {copy} | {mine.seconds / copy.seconds:.2f} times as long |"
        )


with tempfile.TemporaryDirectory(prefix="coffer-sync-", dir=options.dir) as scratch:
    os.chdir(scratch)
    os.environ.update(COFFER_TPM="none", RCLONE_CONFIG=f"{os.getcwd()}/rclone.conf")
    try:
        measure()
    finally:
        for side in "ab":
            if os.path.ismount(f"mount-{side}"):
                coffer(side, "unmount", "--force", "--no-wait", side)

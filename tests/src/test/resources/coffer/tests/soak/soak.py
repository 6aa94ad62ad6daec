"""soak.py MODE SECONDS SEED: runs the workers on a new vault in the current folder, and judges."""
import faulthandler, json, os, random, subprocess, sys, threading, time, traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from local import Appender, Lister, Log, Mover, Owner, Publisher, Striper, Subscriber
from remote import Follower, OtherDevice
from worker import Rooms, Worker

MODE, SECONDS, SEED = sys.argv[1], int(sys.argv[2]), sys.argv[3]
PASSWORD = ("--password-file", "pw")
STUCK_SECONDS = 120
WARM_SECONDS = 300  # A shorter run ends while the compiler and the caches are still growing.
MOST_MEBIBYTES, MOST_DESCRIPTORS = 300, 200


def coffer(*arguments: str, home: str = "home") -> str:
    done = subprocess.run(
        ["coffer", *arguments],
        text=True,
        capture_output=True,
        env=dict(os.environ, COFFER_HOME=os.path.abspath(home)),
    )
    assert done.returncode == 0, (arguments, done.stdout[-3000:], done.stderr)
    return done.stdout


def mount_both() -> None:
    coffer("create", "--mode", MODE, "vault", "--recovery-key-file", "key", *PASSWORD)
    if MODE == "sealed":
        coffer("recover", "vault", "--recovery-key-file", "key", *PASSWORD, home="other-home")
    subprocess.run(["cp", "-a", "vault", "other"], check=True)
    if SECONDS > 30:  # So that dropping old versions is part of the load, and the disk suffices.
        for vault, home in ("vault", "home"), ("other", "other-home"):
            coffer("history", vault, "--max-size", "100M", *PASSWORD, home=home)
    with ThreadPoolExecutor() as pool:
        theirs = pool.submit(coffer, "mount", "other", "there", *PASSWORD, home="other-home")
        coffer("mount", "vault", "mnt", *PASSWORD)
        theirs.result()


def status() -> dict:
    return json.loads(coffer("status", "vault", "--json"))


def usage(pid: int) -> tuple[int, int]:
    """Resident MiB, and descriptors. Only root may list those; since 6.2 anyone can count them."""
    with open(f"/proc/{pid}/status") as lines:
        resident = next(int(line.split()[1]) for line in lines if line.startswith("VmRSS"))
    folder = f"/proc/{pid}/fd"
    return resident >> 10, len(os.listdir(folder)) if os.getuid() == 0 else os.stat(folder).st_size


def hire(rooms: Rooms, other: OtherDevice) -> list[Worker]:
    publisher, log = Publisher(rooms), Log(rooms)
    return [
        *(Owner(rooms, n) for n in range(4)),
        *(Striper(rooms, n) for n in range(3)),
        *(Appender(log, n) for n in range(2)),
        publisher,
        Subscriber(publisher),
        Subscriber(publisher),
        Mover(rooms),
        Lister(rooms),
        other,
        Follower(other),
        Follower(other),
    ]


def fail() -> None:
    print("\n".join(log_lines()[-20:]), file=sys.stderr, flush=True)
    os._exit(1)  # Other threads may be waiting on the mount for good.


def work(worker: Worker, stop: threading.Event) -> None:
    try:
        while not stop.is_set():
            worker.step()
            worker.steps, worker.last_step = worker.steps + 1, time.monotonic()
    except BaseException:
        traceback.print_exc()
        fail()


def run(workers: list[Worker], pid: int) -> list[tuple[int, int]]:
    """Returns the vault process's usage, five times a second."""
    stop, samples, start = threading.Event(), [], time.monotonic()
    threads = [threading.Thread(target=work, args=(worker, stop)) for worker in workers]
    for number, (worker, thread) in enumerate(zip(workers, threads)):
        worker.random, worker.last_step = random.Random(f"{SEED}/{number}"), start
        thread.start()
    while any(thread.is_alive() for thread in threads):
        time.sleep(0.2)
        samples.append(usage(pid))
        if time.monotonic() > start + SECONDS and all(worker.steps for worker in workers):
            stop.set()
        if any(time.monotonic() > worker.last_step + STUCK_SECONDS for worker in workers):
            print(f"deadlock: a step has taken {STUCK_SECONDS} s", file=sys.stderr, flush=True)
            faulthandler.dump_traceback()
            fail()
    return samples


def require_flat(samples: list[tuple[int, int]]) -> None:
    quarters = [samples[n * len(samples) // 4 : (n + 1) * len(samples) // 4] for n in range(4)]
    memory, descriptors = ([max(s[i] for s in quarter) for quarter in quarters] for i in (0, 1))
    print(f"peaks by quarter: {memory} MiB, {descriptors} descriptors")
    assert max(memory) <= MOST_MEBIBYTES and max(descriptors) <= MOST_DESCRIPTORS
    if SECONDS >= WARM_SECONDS:
        assert memory[3] <= memory[1] * 1.15, "memory grows"
        assert descriptors[3] <= descriptors[1] + 16, "descriptors grow"


def open_files(pid: int) -> int:
    """Its descriptors, less those of folders if root can tell."""
    if os.getuid() != 0:
        return usage(pid)[1]
    folder = f"/proc/{pid}/fd"
    return sum(not os.path.isdir(f"{folder}/{fd}") for fd in os.listdir(folder))


def require_given_back(pid: int, before: int, files_before: int) -> None:
    """The kernel reports closes late. The logs keep a few files open."""
    # No leak: each thread keeps the 4 folders that it used last, so as not to walk to them again.
    folders = 4 * (2 + min(8, max(4, os.cpu_count() or 1)))
    most_files = files_before + 8 + (folders if os.getuid() != 0 else 0)
    deadline = time.monotonic() + 30
    while usage(pid)[1] > before + 8 + folders or open_files(pid) > most_files:
        assert time.monotonic() < deadline, (
            f"{before} descriptors and {files_before} files at first,"
            f" {usage(pid)[1]} and {open_files(pid)} at rest"
        )
        time.sleep(0.1)


def open_indexes() -> None:
    """The history opens each of them in the background, at its first use, and keeps it open."""
    for text in "one", "two":
        Path("mnt/first").write_text(text)
        coffer("history", "vault")
    os.unlink("mnt/first")
    names = ["history/index", "current/index"]
    names += ["shared/records", "shared/pieces"] if MODE == "sealed" else []
    deadline = time.monotonic() + STUCK_SECONDS
    while not all(any(Path("home").rglob(f"{name}.db-shm")) for name in names):
        assert time.monotonic() < deadline, list(Path("home").rglob("*.db*"))
        time.sleep(0.1)


def log_lines() -> list[str]:
    folder = "home/state/logs"
    return [line.strip() for name in os.listdir(folder) for line in open(f"{folder}/{name}")]


def main() -> None:
    mount_both()
    open_indexes()
    pid = status()["pid"]
    idle = usage(pid)[1], open_files(pid)
    rooms = Rooms()
    other = OtherDevice(rooms)
    workers = hire(rooms, other)
    samples = run(workers, pid)
    steps: dict[str, int] = {}
    for worker in workers:
        worker.finish()
        steps[type(worker).__name__] = steps.get(type(worker).__name__, 0) + worker.steps
    print(f"{MODE}, {SECONDS} s, seed {SEED}: {steps}")
    rooms.close()
    require_given_back(pid, *idle)
    print(f"descriptors and files: {idle} at first, {usage(pid)[1], open_files(pid)} at rest")

    coffer("unmount", "there", home="other-home")
    other.client.deliver(random.Random(SEED), "d", "journal")
    assert not status()["alerts"], status()
    coffer("unmount", "mnt")
    coffer("mount", "vault", "mnt", *PASSWORD)
    rooms.open()
    for worker in workers:
        worker.verify()
    rooms.close()
    coffer("check", "vault")
    coffer("unmount", "mnt")
    expected = ("our version is kept", "sync kept a second version", "quota is full")
    alarms = [line for line in log_lines() if not any(words in line for words in expected)]
    assert not alarms, alarms[:20]
    print("verified after a remount")
    require_flat(samples)


main()

"""The network fails, the provider refuses, and processes are killed. Nothing wedges."""
import os, shutil, signal, threading
from proxy import CUT, DROP, downloads, uploads
from servers import PASSWORD
import stage
from stage import *

stage.remote = remote = server.connection_string() + "bucket/vault"
SECRETS = {PASSWORD, server.settings.get("pass", PASSWORD)}


def save(name, size=300_000):
    """With sync paused, so that the mount uploads nothing before it is told to."""
    Path("next").write_bytes(os.urandom(size))
    a.sync("--pause")
    shutil.copyfile("next", a.files / name)


def rclones_of(pid):
    """Each with its arguments."""
    children = [
        child
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in read(task / "children").split()
    ]
    found = {child: read(Path(f"/proc/{child}/cmdline")) for child in children}
    assert found and all("rclone" in line for line in found.values()), found
    assert not any(secret in line for secret in SECRETS for line in found.values()), found
    return found


def read(path):
    try:
        return path.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def kill(pid):
    rclones = rclones_of(pid)
    os.kill(pid, signal.SIGKILL)
    until(lambda: not any(read(Path(f"/proc/{one}/cmdline")) for one in rclones))


def state_is(state):
    return until(lambda: (now := a.status()["sync"])["state"] == state and now)


def linking():
    a.mount()
    a.work("echo one >f")
    with proxy.ruled(lambda _: 403 if KIND == "s3" else 401):
        a.sync("--remote", remote, exits=1, says=["sign-in", "rclone config"])
    a.sync("--remote", "unknown:vault", exits=1, says=["does not know", "unknown:vault", "--setup"])
    a.sync("--remote", "cloud/vault", exits=2, says=["cloud:vault"])
    a.sync("--remote", a.files / "inside", exits=2, says=["own files"])
    a.sync(server.connection_string(), exits=2, says=["***"])
    a.run("sync", a.files, exits=1, says=["/vault is not linked"])
    a.run("sync", "nothing", exits=1, says=["No such file"])
    assert a.status()["sync"] is None
    a.sync("--remote", remote, "--poll=1h")


def a_killed_clone_goes_on():
    with proxy.holding(downloads) as arrival:
        clone = b.start("clone", remote, b.vault)
        arrival()
        kill(clone.pid)
    b.join()
    b.mount()
    b.sync("--poll=1h")
    b.sync()  # Waits for the round that the new setting has started.
    same_files()


def pausing():
    save("f")
    with proxy.counting() as requests:
        status = a.sync(exits=1, says=["paused", "--resume"])
        a.unmount(says=["1 file", "NOT uploaded"])
    assert not requests and status["state"] == "paused", (requests, status)
    status = a.status()["sync"]
    assert status["pendingFiles"] == 1 and status["pendingBytes"] > 300_000, status


def a_full_remote():
    with proxy.ruled(lambda request: 507 if request.method == "PUT" else None):
        status = a.sync("--resume", exits=1, says=["remote is full", "Free some space"])
    assert (
        status["state"] == "error" and "full" in status["error"] and status["pendingFiles"]
    ), status


def an_expired_sign_in():
    with proxy.ruled(lambda _: 401):
        assert a.sync(exits=1, says=["sign-in", "reconnect"])["state"] == "error"


def a_silent_server():
    if KIND == "s3":  # Where rclone's own limits add up to minutes.
        over = threading.Event()
        with proxy.ruled(lambda _: over.wait() and DROP):
            assert a.sync(exits=1, says=["cannot be reached", "no answer"])["state"] == "offline"
            over.set()


def no_rclone():
    os.mkdir("programs")
    for program in [*Path("/usr/bin").iterdir(), Path(shutil.which("coffer"))]:
        if program.name != "rclone" and not os.path.lexists(f"programs/{program.name}"):
            os.symlink(program, f"programs/{program.name}")
    a.start("sync", a.vault, PATH=os.path.abspath("programs")).ends(
        exits=1, says=["needs rclone", "Install"]
    )


def a_killed_command():
    with proxy.holding(uploads) as arrival:
        command = a.start("sync", a.vault, "--bwlimit=5M")
        arrival()
        assert "--bwlimit=5M" in "".join(rclones_of(command.pid).values())
        kill(command.pid)
    b.sync(exits=None)
    assert (b.files / "f").read_text() == "one\n"


def throttling():
    with proxy.ruled(lambda _: 429):
        command = a.start("sync", a.vault, "--bwlimit=off")
        until(lambda: "fewer requests" in (a.status()["sync"]["waiting"] or ""))
    command.ends(says=["Up to date"])
    b.sync()
    assert (b.files / "f").read_bytes() == Path("next").read_bytes()


def cut_transfers():
    a.mount()
    save("cut")
    with proxy.ruled(lambda request: CUT if uploads(request) else None):
        assert a.sync("--resume", exits=1)["pendingFiles"] == 1
    a.sync()
    with proxy.ruled(lambda request: CUT if downloads(request) else None):
        b.sync(exits=1)
        assert "cut" not in os.listdir(b.files)
    b.sync()
    assert same_files()["cut"] == Path("next").read_bytes()


def a_killed_mount():
    pid = a.status()["pid"]
    with proxy.holding(uploads) as arrival:
        save("killed")
        command = a.start("sync", a.vault, "--resume")
        arrival()
        # Meanwhile the mount does not wait for the network.
        a.work("cmp killed ../next; echo meanwhile >f; sync f")
        status = a.status()["sync"]
        assert status["state"] == "syncing" and status["pendingBytes"] > 300_000, status
        command.send_signal(signal.SIGSTOP)  # If it ended, the mount would end its rclone.
        kill(pid)
        command.kill()
    a.mount()
    shown = pass_on()
    assert shown["killed"] == Path("next").read_bytes() and shown["f"] == b"meanwhile\n"
    assert sorted(shown) == ["cut", "f", "killed"], shown.keys()


def unmounting():
    with proxy.ruled(lambda _: DROP):
        a.work("echo offline >f")
        assert "cannot be reached" in state_is("offline")["error"]
        a.unmount(says=["1 file", "NOT uploaded"])
    with proxy.holding(uploads, then=DROP) as arrival:
        a.mount()
        arrival()
        a.unmount("--no-wait", says=["1 file", "NOT uploaded"])
    with proxy.holding(uploads, then=DROP) as arrival:
        a.mount()
        arrival()
        a.work("echo last >last")
        a.unmount(says=["Uploading 2 files", "All that was saved here is on"])
    b.sync()
    assert [(b.files / name).read_text() for name in ("f", "last")] == ["offline\n", "last\n"]
    no_alarm()


def no_credential_is_shown():
    logs = [path.read_text() for one in (a, b) for path in one.home.glob("state/logs/*")]
    statuses = [path.read_text() for one in (a, b) for path in one.home.rglob("status.json")]
    assert logs and statuses
    for text in said + logs + statuses:
        assert not any(secret in text for secret in SECRETS), text


play(
    linking,
    a_killed_clone_goes_on,
    pausing,
    a_full_remote,
    an_expired_sign_in,
    a_silent_server,
    no_rclone,
    a_killed_command,
    throttling,
    cut_transfers,
    a_killed_mount,
    unmounting,
    no_credential_is_shown,
)

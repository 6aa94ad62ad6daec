"""
Two computers and a remote, in the current folder. The arguments are the vault's mode, the kind of
remote, and the rclone that serves it. The first computer's vault, home and key are there already.
"""
import json, os, subprocess, sys, time
from pathlib import Path
from proxy import PATIENCE
from servers import Server

MODE, KIND, SERVING = sys.argv[1:]
SEALED = MODE == "sealed"
PW = "--password-file=pw"
KEY = "--recovery-key-file=key"
said = []  # All that any command has printed.


def until(condition):
    for _ in range(PATIENCE * 10):
        if found := condition():
            return found
        time.sleep(0.1)
    raise AssertionError("It never came to that.")


def tree(top):
    """Each path with its bytes or target, and True for a folder."""
    return {
        str(path.relative_to(top)): os.readlink(path)
        if path.is_symlink()
        else path.is_dir() or path.read_bytes()
        for path in Path(top).rglob("*")
    }


def stored_files(top):
    return {
        path: what for path, what in tree(top).items() if path.startswith("d/") and what is not True
    }


class Command(subprocess.Popen):
    def __init__(self, *command, **variables):
        super().__init__(
            command,
            env=os.environ | variables,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def ends(self, *, exits=0, says=()):
        """Returns its output. With None, any exit code will do."""
        self.out, self.err = self.communicate(timeout=2 * PATIENCE)
        said.append(self.out + self.err)
        report = f"{self.args} exited with {self.returncode}:\n{self.out}{self.err}"
        assert exits in (None, self.returncode) and "\tat " not in self.err, report
        assert all(words in self.err for words in says), f"No {says} when {report}"
        return self.out


class Computer:
    def __init__(self, name, vault, home):
        self.name, self.vault, self.home = name, Path(vault), Path(home).absolute()
        self.files = Path(f"{name}-files")

    def start(self, *arguments, **variables):
        return Command("coffer", *arguments, COFFER_HOME=str(self.home), **variables)

    def run(self, *arguments, **expected):
        return self.start(*arguments).ends(**expected)

    def sync(self, *more, **expected):
        return json.loads(self.run("sync", self.vault, "--json", *more, **expected) or "null")

    def mount(self):
        self.run("mount", self.vault, self.files, PW)

    def unmount(self, *more, **expected):
        self.run("unmount", self.files, *more, **expected)

    def status(self):
        return json.loads(self.run("status", self.vault, "--json"))

    def work(self, script):
        subprocess.run(["bash", "-euc", script], cwd=self.files, check=True)

    def stored(self, name):
        """The path of a file's ciphertext, from the vault's top."""
        return Path(self.run("locate", self.vault, name).strip()).relative_to(self.vault.absolute())

    def join(self):
        """A Cryptomator vault needs only its password."""
        self.run("clone", remote, self.vault)
        if SEALED:
            self.run("recover", self.vault, PW, KEY, "--name", self.name)


def same_files():
    ours, theirs = tree(a.files), tree(b.files)
    assert ours == theirs, [path for path in ours | theirs if ours.get(path) != theirs.get(path)]
    return ours


def pass_on():
    """One sync on each has to be enough."""
    a.sync()
    b.sync()
    return same_files()


def no_alarm():
    for one in a, b:
        one.run("check", one.vault, *([] if os.path.ismount(one.files) else [PW]))
        status = one.status()
        assert not status["alerts"] and status["sync"]["error"] is None, status
        assert not any("internal" in log.read_text() for log in one.home.glob("state/logs/*"))


def play(*steps):
    for step in steps:
        start = time.monotonic()
        step()
        print(f"{step.__name__}: {time.monotonic() - start:.0f} s", flush=True)


a, b = Computer("desktop", "vault", "home"), Computer("laptop", "laptop-vault", "laptop-home")
os.environ["RCLONE_CONFIG"] = os.path.abspath("rclone.conf")
os.environ.pop("AWS_CA_BUNDLE", None)  # With it, rclone 1.60 reaches no S3 at all.
there = Path("served/bucket/vault").absolute()
if KIND == "folder":
    remote = str(there)
else:
    # Far shorter than a command takes to start. With none at all, rclone spins.
    lies = Path(sys.argv[0]).stem in ("lies", "team")
    server = Server(KIND, "served", SERVING, cache="50ms" if lies else "1h")
    proxy, remote = server.proxy, "cloud:bucket/vault"
    Path("rclone.conf").write_text(server.section("cloud"))
there.parent.mkdir(parents=True)

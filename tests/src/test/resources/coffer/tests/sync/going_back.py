"""A laptop ruins a folder and is lost. The desktop is away, and a new computer gets it back."""
import json, re, shutil
from datetime import datetime, timezone
from stage import *

c = Computer("new", "new-vault", "new-home")


def described(one):
    top = one.files / "docs"
    return {path: (what, (top / path).lstat().st_mode) for path, what in tree(top).items()}


def a_thousand_files_are_shared():
    global sound, before
    a.mount()
    for number in range(1000):
        file = a.files / f"docs/{number % 10}/{number}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.urandom(100_000 if number % 100 == 0 else number))
        file.chmod((0o600, 0o644, 0o755)[number % 3])
    a.sync("--remote", remote, "--poll=1h")
    b.join()
    b.mount()
    sound = described(b)
    assert len(sound) == 1010 and sound == described(a)
    before = datetime.now(timezone.utc).isoformat()


def the_laptop_ruins_them_and_is_lost():
    for number in range(1000):
        file = b.files / f"docs/{number % 10}/{number}"
        if number % 2:
            file.write_bytes(b"pay")
            file.chmod(0o400)
        else:
            file.with_suffix(".locked").write_bytes(b"pay")
            file.unlink()
    b.unmount()
    shutil.rmtree(b.home)
    shutil.rmtree(b.vault)


def a_new_computer_gets_them_back():
    c.join()
    c.mount()
    assert (c.files / "docs/1/1").read_bytes() == b"pay"
    (version,) = json.loads(c.run("history", c.vault, "docs/1/1", "--json"))["versions"]
    assert "laptop" in version["replacedBy"] and "laptop" not in version["savedBy"], version
    c.run("restore", c.vault, "docs", "--at", before)
    assert described(c) == sound
    c.run("check", c.vault)
    c.run("unmount", c.files)


def the_desktop_names_the_way_back():
    a.sync()
    assert described(a) == sound
    warnings = [warning["problem"] for warning in a.status()["warnings"]]
    assert len(warnings) == 2, warnings
    assert re.match("laptop.* 1,000 files.*coffer restore .*--snapshot", warnings[0]), warnings
    assert re.match("new .*to have run a restore", warnings[1]), warnings
    a.run("check", a.vault)


play(
    a_thousand_files_are_shared,
    the_laptop_ruins_them_and_is_lost,
    a_new_computer_gets_them_back,
    the_desktop_names_the_way_back,
)

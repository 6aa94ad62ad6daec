"""The remote, or a vault's own folder, loses or spoils what it held. The other side keeps it."""
import os, shutil
from stage import *


def empty(folder):
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def damage(path):
    data = bytearray(path.read_bytes())
    data[-20] ^= 1
    path.write_bytes(data)


def linking():
    a.mount()
    a.work("mkdir docs; for f in old damaged dropped docs/kept; do echo first $f >$f; done")
    strays = [a.vault / "diary.txt", next(a.vault.glob("d/*/*")) / "diary.txt"]
    for path in strays:
        path.write_text("not encrypted")
    a.sync("--remote", remote, "--poll=1h")
    assert b"not encrypted" not in tree(there).values()
    for path in strays:
        path.unlink()
    b.join()
    b.mount()
    b.sync("--poll=1h")
    b.sync()  # A new setting starts a round in the mount, which this waits for.


def rolled_back_damaged_and_dropped():
    if not SEALED:
        return
    old, damaged, dropped = (there / a.stored(name) for name in ("old", "damaged", "dropped"))
    first = old.read_bytes()
    a.work("echo second >old")
    before = pass_on()
    old.write_bytes(first)
    damage(damaged)
    os.utime(damaged, (1e9, 1e9))
    dropped.unlink()
    assert b.sync(says=["uploaded again"])["repaired"] == 3
    assert len(b.status()["sync"]["repairs"]) == 3
    assert stored_files(there) == stored_files(b.vault)
    assert pass_on() == before


def damage_that_no_listing_shows():
    if not SEALED:
        return
    a.work("echo second >damaged")
    a.sync()
    path = there / a.stored("damaged")
    times = path.stat()
    damage(path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    b.sync(exits=5, says=["damaged", "not taken"])
    assert pass_on()["damaged"] == b"second\n"


def an_emptied_remote():
    before = same_files()
    empty(there)
    assert b.sync(says=["no longer held the vault"])["repaired"] == 1
    assert stored_files(there) == stored_files(b.vault)
    assert pass_on() == before


def a_wrong_remote():
    before = stored_files(a.vault)
    there.rename("aside")
    other = Computer("other", there, "other-home")
    other.run("create", there, "--mode", MODE, PW)
    theirs = tree(there)
    assert a.sync(exits=1, says=["another vault"])["state"] == "error"
    assert tree(there) == theirs and stored_files(a.vault) == before
    shutil.rmtree(there)
    Path("aside").rename(there)

    photos = there.with_name("photos")
    photos.mkdir()
    (photos / "cat.jpg").write_text("cat")
    a.sync("--remote", remote.removesuffix("vault") + "photos", exits=1, says=["other files"])
    b.run("clone", remote.removesuffix("vault") + "photos", "nothing", exits=1, says=["no vault"])
    assert tree(photos) == {"cat.jpg": b"cat"} and not os.path.exists("nothing")
    assert a.sync()["remote"] == remote


def an_emptied_vault_folder():
    before, stored = same_files(), stored_files(there)
    b.unmount()
    empty(b.vault)
    b.sync()
    assert stored_files(there) == stored
    b.mount()
    empty(b.vault / "d")
    b.sync()
    assert stored_files(there) == stored
    assert pass_on() == before
    no_alarm()


play(
    linking,
    rolled_back_damaged_and_dropped,
    damage_that_no_listing_shows,
    an_emptied_remote,
    a_wrong_remote,
    an_emptied_vault_folder,
)

"""Two computers share a vault from its first link to its last, over a remote that behaves."""
import json, os, re, shutil
from datetime import datetime
from proxy import uploads
from stage import *


def linking():
    assert a.status()["sync"] is None
    a.sync(exits=1, says=["not linked", "--remote"])
    a.mount()
    a.work(
        """mkdir -p docs/empty; echo one >docs/f; ln -s f docs/link; : >nothing
              head -c 2000000 /dev/urandom >large; echo long >$(printf 'long%.0s' {1..60})
              mkdir many; for n in {1..34}; do mkdir many/$n; echo $n >many/$n/f; done"""
    )
    assert a.sync("--remote", remote, "--poll=1h")["uploaded"] > 70
    assert stored_files(there) == stored_files(a.vault)
    status = a.status()["sync"]
    datetime.strptime(status["lastSynced"], "%Y-%m-%dT%H:%M:%SZ")
    expected = dict(remote=remote, state="synced", pendingFiles=0, pendingBytes=0, error=None)
    assert expected.items() <= status.items(), status


def joining():
    b.run("clone", remote, b.vault, says=["device request" if SEALED else "coffer mount"])
    if SEALED:
        code = b.run("device", "request", b.vault, PW, "--name", b.name).strip()
        a.run("device", "approve", a.vault, code, PW)
    b.mount()
    same_files()


def by_itself():
    b.sync("--poll=1s")
    a.work("echo unasked >docs/unasked")
    until(lambda: "unasked" in os.listdir(b.files / "docs"))
    assert (b.files / "docs/unasked").read_text() == "unasked\n"
    a.sync()
    if SEALED and KIND == "webdav":
        # One poll in forty lists every folder of a vault as small as this.
        idle = min(proxy.one_poll(), proxy.one_poll(), key=len)
        assert len(idle) <= 10, idle
    b.sync("--poll=1h")
    b.sync()  # Waits for the round that the new setting has started.


def one_file_takes_few_requests():
    if not SEALED or KIND == "folder":
        return
    a.sync("--pause")
    a.work("echo changed >many/7/f")
    with proxy.counting() as sending:
        a.sync("--resume")
    # The mount may have begun another poll before the command has ended.
    last = max(at for at, one in enumerate(sending) if ".end" in one.path)
    assert any(map(uploads, sending)) and last < 30, sending
    with proxy.counting() as fetching:
        b.sync()
    assert len(fetching) <= 30, fetching
    assert same_files()["many/7/f"] == b"changed\n"


def changes_of_type():
    a.work("echo edited | tee -a many/1/f many/2/f >/dev/null")  # Replaces in several folders.
    a.work(
        "sed -i s/one/uno/ docs/link; rm nothing; mkdir nothing; rmdir docs/empty; ln -s f docs/empty"
    )
    shown = pass_on()
    assert (shown["docs/link"], shown["nothing"], shown["docs/empty"]) == (b"uno\n", True, "f")


def mass_move_and_delete():
    a.work(
        "mkdir flat; for n in {1..17}; do mv many/$n/f flat/$n; done; mv large flat/; rm -r many"
    )
    shown = pass_on()
    assert "many" not in shown and sum(path.startswith("flat/") for path in shown) == 18
    assert stored_files(there) == stored_files(a.vault)


def modes_times_and_attributes():
    if not SEALED:
        return
    a.work(
        """git init -q --template= repo; cd repo; echo 'echo ran' >run; chmod 755 run
            echo secret >key; chmod 600 key; setfattr -n user.tag -v red key; ln key also
            touch -d @5.000000001 key; git add .; git -c user.name=n -c user.email=e commit -qm one"""
    )
    pass_on()
    b.work(
        """cd repo; [[ -z $(git --no-optional-locks status --porcelain) && $(./run) == ran ]]
           [[ $(stat -c '%a %h %.9Y' also) == '600 1 5.000000001' ]]
           [[ $(getfattr --only-values -n user.tag key) == red ]]; echo 'echo again' >>run"""
    )
    b.sync()
    a.sync()
    a.work("[[ $(repo/run | xargs) == 'ran again' ]]; rm -rf repo")
    pass_on()


def two_edits_at_one_instant():
    for one in a, b:
        one.sync("--pause")
        one.work(f"echo from the {one.name} >docs/f")

    def both_resume():
        for command in [one.start("sync", one.vault, "--resume") for one in (a, b)]:
            command.ends(exits=None)  # Either may have to say that the other has not finished.

    if KIND == "folder":
        both_resume()
    else:
        with proxy.pairing(uploads):
            both_resume()
    for _ in range(4):
        states = [one.sync(exits=None) for one in (a, b)]
        if all(now["state"] == "synced" and now["uploaded"] == 0 for now in states):
            break
    shown = pass_on()
    versions = {path: what for path, what in shown.items() if re.match(r"docs/f\b", path)}
    assert "docs/f" in versions, versions
    assert sorted(versions.values()) == [b"from the desktop\n", b"from the laptop\n"], versions
    a.work("rm docs/f?*")


def while_locked():
    b.unmount()
    a.work("echo without >docs/without; rm docs/unasked")
    a.sync()
    assert b.sync()["downloaded"] == 1
    assert stored_files(b.vault) == stored_files(a.vault)
    a.work("echo with >docs/f")
    a.sync()
    assert b.sync(PW)["downloaded"] == 1
    assert stored_files(b.vault) == stored_files(a.vault)


def asking_for_members_leaves_the_state_true():
    if SEALED:
        b.run("device", "list", b.vault)
        assert b.status()["sync"]["state"] == "synced"
        a.work("echo meanwhile >docs/f")
        a.sync()
        b.run("device", "list", b.vault)
        assert b.status()["sync"]["state"] == "syncing"
        b.sync(PW)


def watching():
    watch = b.start("sync", b.vault, "--watch", "--json", "--poll=1s")
    assert json.loads(watch.stdout.readline())["state"] == "synced"
    a.work("echo watched >docs/watched")
    until(lambda: json.loads(watch.stdout.readline())["downloaded"])
    a.sync()
    b.mount()
    b.sync()
    assert same_files()["docs/watched"] == b"watched\n"
    no_alarm()
    b.sync("--off")
    watch.ends()
    assert b.status()["sync"] is None
    assert b.sync("--remote", remote, "--poll=1h")["conflicts"] == 0
    same_files()


def the_remote_is_an_ordinary_vault():
    if SEALED:
        script = Path(__file__).parents[7] / "recovery/recover_vault.py"
        Command("/usr/bin/python3", "-B", script, there, "plain", KEY).ends()
        assert tree("plain") == tree(a.files)
    else:
        other = Computer("phone", shutil.copytree(there, "phone-vault"), "phone-home")
        other.mount()
        assert tree(other.files) == tree(a.files)
        other.unmount()


def revoking():
    if SEALED:
        a.run("device", "revoke", a.vault, b.name, PW)
        b.sync(exits=4, says=["revoked"])


def a_forgotten_password():
    if not SEALED:
        Path("new").write_text("another password\n")
        b.run("recover", b.vault, KEY, "--password-file=new")
        a.unmount()
        a.sync()
        a.run("check", a.vault, "--password-file=new")


STEPS = [
    linking,
    joining,
    by_itself,
    one_file_takes_few_requests,
    changes_of_type,
    mass_move_and_delete,
    modes_times_and_attributes,
    two_edits_at_one_instant,
    while_locked,
    asking_for_members_leaves_the_state_true,
    watching,
    the_remote_is_an_ordinary_vault,
    revoking,
    a_forgotten_password,
]
# The rest is the same code for every kind of remote.
FEW = [linking, joining, changes_of_type, mass_move_and_delete, two_edits_at_one_instant]
play(*(FEW if KIND == "s3" and os.environ["SCALE"] == "1" else STEPS))

"""
Three computers with a witness and a board do random work while they sync, for SOAK seconds. Their
processes are killed, the provider lies, and halfway a laptop is lost. SEED picks the work.
"""
import errno, os, random, re, shutil, signal, subprocess, time
from collections import Counter
from stage import *

SECONDS, dice = int(os.environ["SOAK"]), random.Random(int(os.environ["SEED"]))
team = [a, b, Computer("netbook", "netbook-vault", "netbook-home")]
lines = set()  # All that has been added to a shared file, and acknowledged.
private = {}  # What each computer last saved in a folder that is its own.
tally = Counter()


def fresh():
    return f"{dice.getrandbits(64):016x}"


def decide(proposer, voter, *command, code=()):
    proposal = proposer.run(*command, PW, exits=7).strip()
    proposer.sync()
    voter.sync()
    voter.run("board", "vote", voter.vault, proposal, *code, PW)
    voter.sync()
    proposer.sync()


def ask_to_join(one):
    one.run("clone", remote, one.vault)
    return one.run("device", "request", one.vault, PW, "--name", one.name, "--witness", url).strip()


def begin(one):
    one.sync("--poll=3s")
    one.mount()
    (one.files / one.name).mkdir()


def kill(one):
    os.kill(one.status()["pid"], signal.SIGKILL)
    subprocess.run(["fusermount3", "-uz", one.files], check=True)
    until(lambda: one.status()["state"] == "locked")


def settle():
    """Two turns, since the last computer's conflict copies have to reach the first."""
    for one in team * 2:
        one.sync(exits=None)
    for one in team:
        one.sync()
    shown = tree(a.files)
    for one in team[1:]:
        theirs = tree(one.files)
        assert theirs == shown, [
            path for path in shown | theirs if shown.get(path) != theirs.get(path)
        ]
    files = {path: data for path, data in shown.items() if data is not True}
    kept = b"".join(data for path, data in files.items() if path.startswith("shared/"))
    assert not (lost := lines - set(kept.decode().split())), f"Lost: {lost}"
    own = {path: data for path, data in files.items() if not path.startswith("shared/")}
    assert own == private, [path for path in own | private if own.get(path) != private.get(path)]
    for one in team:
        one.run("check", one.vault)
        status = one.status()
        assert not status["alerts"] and status["witness"]["state"] == "current", status
        assert not any("internal" in log.read_text() for log in one.home.glob("state/logs/*"))
    tally["comparisons"] += 1


# The work. A shared file only grows, so that no line has a reason to go.


def add_a_line(one):
    line = fresh()
    with open(one.files / f"shared/{dice.randrange(6)}.txt", "a") as file:
        print(line, file=file, flush=True)
        os.fsync(file)
    lines.add(line)


def file_a_shared_one(one):
    if names := sorted((one.files / "shared").glob("*.txt")):
        dice.choice(names).rename(one.files / f"shared/{fresh()}.old")


def save(one):
    path = f"{one.name}/{dice.randrange(3)}/{dice.randrange(4)}"
    data = dice.randbytes(dice.choice([0, 100, 40_000, 300_000]))
    target = one.files / path
    target.parent.mkdir(exist_ok=True)
    draft = target.with_name("draft") if dice.randrange(2) else target
    with open(draft, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file)
    draft.rename(target)
    private[path] = data


def delete(one):
    if paths := sorted(path for path in private if path.startswith(one.name)):
        path = dice.choice(paths)
        (one.files / path).unlink()
        del private[path]


def work():
    for _ in range(40):
        one = dice.choice(team)
        step = dice.choices([add_a_line, save, delete, file_a_shared_one], [8, 8, 2, 1])[0]
        try:
            step(one)
            tally["changes"] += 1
        except OSError as error:
            # Another computer's change is on its way to that name.
            waits = error.errno in (errno.EIO, errno.ESTALE, errno.ENOENT)
            assert waits and step in (add_a_line, file_a_shared_one), (one.name, step, error)
            tally["changes refused"] += 1
        time.sleep(dice.random() / 2)
        if dice.randrange(25) == 0:
            kill(one)
            one.mount()
            tally["kills"] += 1


# The lies.


def spoil_a_file():
    path = f"{a.name}/bait"
    versions = []
    for _ in range(2):
        private[path] = dice.randbytes(100)
        (a.files / path).write_bytes(private[path])
        for one in team:
            one.sync()
        stored = a.stored(path)
        versions.append((there / stored).read_bytes())
    before = repairs()
    lie = dice.choice([None, versions[0], versions[1][:-1]])
    (there / stored).unlink()
    if lie:
        (there / stored).write_bytes(lie)
    dice.choice(team).sync("--full")
    until(lambda: repairs() - before)
    until(lambda: (there / stored).exists() and (there / stored).read_bytes() == versions[1])


def repairs():
    return {(one.name, str(repair)) for one in team for repair in one.status()["sync"]["repairs"]}


def withhold_a_change():
    """The provider shows the others the vault as it was. Only the witness knows better."""
    writer, *others = dice.sample(team, len(team))
    for one in others:
        one.sync("--pause")
    shutil.copytree(there, "earlier")
    add_a_line(writer)
    writer.sync()
    writer.sync("--pause")
    there.rename("later")
    os.rename("earlier", there)
    others[0].sync("--resume")
    others[0].run("check", others[0].vault, exits=5)
    told = others[0].status()["witness"]["alerts"]
    assert any(member(writer)[:8] in alert["problem"] for alert in told), told
    shutil.rmtree("later")
    for one in writer, others[1]:
        one.sync("--resume", exits=None)


# The story.


def founding():
    global url
    subprocess.Popen(
        "exec setpriv --pdeathsig=KILL coffer witness serve --listen 127.0.0.1:0 --data w >w.log 2>&1",
        shell=True,
    )
    log = Path("w.log")
    url = until(lambda: log.exists() and re.search(r"http://127\.0\.0\.1:\d+", log.read_text()))[0]
    a.run("witness", "set", a.vault, url, PW)
    a.sync("--remote", remote)
    begin(a)
    (a.files / "shared").mkdir()
    for one in team[1:]:
        a.run("device", "approve", a.vault, ask_to_join(one), PW)
        a.sync()
        begin(one)
    seats = ",".join(member(one) for one in team)
    a.run("board", "set", a.vault, "--members", seats, "--approvals=2", "--yes", PW)
    settle()


def member(one):
    members = json.loads(one.run("device", "list", one.vault, "--json"))["members"]
    return next(member["id"] for member in members if member["thisDevice"])


def half():
    end = time.monotonic() + SECONDS / 2
    while True:
        for lie in spoil_a_file, withhold_a_change:
            work()
            settle()
            lie()
            tally["lies"] += 1
            settle()
        if time.monotonic() > end:
            return


def losing_a_laptop():
    lost = team.pop()
    kill(lost)
    decide(a, b, "device", "revoke", a.vault, lost.name)
    new = Computer("spare", "spare-vault", "spare-home")
    code = ask_to_join(new)
    decide(b, a, "device", "approve", b.vault, code, code=[code])
    begin(new)
    team.append(new)
    seats = ",".join(member(one) for one in team)
    decide(a, b, "board", "set", a.vault, "--members", seats, "--approvals=2")
    save(new)
    settle()
    # Its finder has the password, and the provider has not been told.
    shutil.copytree(there, lost.vault, dirs_exist_ok=True)
    newest = next(path for path in private if path.startswith(new.name))
    finder = lost.start("cat", lost.vault, newest, PW)
    assert not finder.ends(exits=None) and finder.returncode in (4, 5), finder.err


play(founding, half, losing_a_laptop, half)
for one in team:
    one.unmount()
    one.run("check", one.vault, PW)
print(dict(tally))

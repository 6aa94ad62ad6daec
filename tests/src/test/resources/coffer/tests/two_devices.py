"""Two devices share a vault of each mode through the client that the argument names."""
import errno, os, re, sys, time
from concurrent.futures import ThreadPoolExecutor
import clients

MODES = ("sealed", "cryptomator")
LONG = "long " * 48 + ".odt"
client = getattr(clients, sys.argv[1])()


def coffer(side, *arguments):
    clients.run("env", f"COFFER_HOME={os.getcwd()}/home-{side}", "coffer", *arguments)


def in_both_modes(action):
    list(ThreadPoolExecutor().map(action, MODES))


def work(side, script):
    for mode in MODES:
        clients.run("bash", "-euc", f'cd {side}-{mode}; long="{LONG}"; {script}')


def tree(top):
    """Each path with its bytes or target; True for a folder, and None for what gives EIO."""
    found = {}
    for folder, folders, files in os.walk(top, onerror=lambda error: sys.exit(str(error))):
        for path in (f"{folder}/{name}" for name in folders + files):
            try:
                found[os.path.relpath(path, top)] = (
                    os.readlink(path)
                    if os.path.islink(path)
                    else os.path.isdir(path) or open(path, "rb").read()
                )
            except OSError as error:
                assert error.errno == errno.EIO, error
                found[os.path.relpath(path, top)] = None
    return found


def converged():
    """What both devices show, as sorted pairs in which a conflict's marker is an asterisk."""
    client.sync()
    time.sleep(2)
    for mode in MODES:
        ours, theirs = tree(f"a-{mode}"), tree(f"b-{mode}")
        assert ours == theirs, (mode, ours.keys(), theirs.keys())
        yield [(re.sub(r" \(conflict \w{8}\)", "*", path), what) for path, what in ours.items()]


def versions(shown, pattern):
    return sorted(what for path, what in shown if re.fullmatch(pattern, path))


def create(mode):
    key = ["--recovery-key-file", f"key-{mode}"]
    coffer(
        "a",
        "mount",
        "--create",
        "--mode",
        mode,
        f"a/{mode}",
        f"a-{mode}",
        "--password-file",
        "pw",
        *key,
    )


def join(mode):
    if mode == "sealed":
        coffer(
            "b", "recover", "b/sealed", "--recovery-key-file", "key-sealed", "--password-file", "pw"
        )
    coffer("b", "mount", f"b/{mode}", f"b-{mode}", "--password-file", "pw")


def scenario():
    os.mkdir("a"), os.mkdir("b")
    in_both_modes(create)
    work(
        "a",
        """for f in one two both.txt "$long"; do printf 0 >"$f"; done; ln -s 0 link
                 for d in renamed twice x y; do mkdir $d; printf $d >$d/in-$d; done""",
    )
    client.sync()
    in_both_modes(join)

    work("a", "printf a >>one")
    work("b", "printf b >>two")
    client.sync()

    client.go_offline()
    for side in "ab":
        work(
            side,
            f"""printf {side} >>both.txt; printf {side} >>"$long"; ln -sfn {side} link
                       mkdir same; printf {side} >same/{side}; mv twice twice-{side}""",
        )
    work("a", "mv renamed moved; mv x y/")
    work("b", "printf added >renamed/added; mv y x/")
    for shown in converged():
        assert versions(shown, "one|two") == [b"0a", b"0b"]
        assert versions(shown, r"both\*?\.txt") == [b"0a", b"0b"]
        assert versions(shown, r"long.*\.odt") == [b"0a", b"0b"]
        assert versions(shown, r"link\*?") == ["a", "b"]
        assert versions(shown, r"same\*?/[ab]") == [b"a", b"b"]
        assert versions(shown, "moved/.*") == [b"added", b"renamed"]
        assert versions(shown, "twice-[ab]/.*") == [b"twice"]
        assert versions(shown, r"[xy]\*.*/in-.") == [b"x", b"y"]
        assert len(shown) == 21, shown
    before = {mode: tree(f"b-{mode}") for mode in MODES}

    large = os.urandom(3_000_000)
    with open("large", "wb") as file:
        file.write(large)
    work("a", "cp ../large .; sync large")
    client.cut_halfway()
    for mode in MODES:
        halfway = tree(f"b-{mode}")
        part = halfway.pop("large", None)
        # Format 8 cannot show a cut that falls between two chunks.
        assert part is None or (mode == "cryptomator" and len(part) % 32768 == 0), mode
        assert halfway == before[mode]
    for shown in converged():
        assert large in [what for path, what in shown if path.startswith("large")]

    in_both_modes(lambda mode: [coffer(side, "unmount", f"{side}-{mode}") for side in "ab"])


try:
    scenario()
finally:
    client.close()

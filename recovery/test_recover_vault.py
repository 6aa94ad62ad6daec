"""Runs the reader on copies of the frozen sealed vault, whole and spoiled."""

import errno
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from base64 import urlsafe_b64encode
from contextlib import redirect_stderr
from hashlib import sha256
from io import StringIO
from pathlib import Path
from unittest import mock

import recover_vault
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256

FROZEN = Path(__file__).resolve().parents[1] / "tests/frozen/1/sealed"
KEY = FROZEN / "key.txt"
FILES = json.loads((FROZEN / "expected.json").read_text())["files"]


def describe(top):
    found = {}
    for path in top.rglob("*"):
        if path.is_symlink():
            what = f"link {os.readlink(path)}"
        elif path.is_dir():
            what = "directory"
        else:
            what = f"file {path.stat().st_size} {sha256(path.read_bytes()).hexdigest()}"
        found[str(path.relative_to(top))] = what
    return found


def without(*names):
    return {path: what for path, what in FILES.items() if not path.startswith(names)}


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def counted(width, value):
    return len(value).to_bytes(width, "big") + value


def field(tag, value):
    return tag.to_bytes(2, "big") + counted(4, value)


class VaultTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)
        self.vault = shutil.copytree(FROZEN / "vault", self.scratch / "a vault")
        self.out = self.scratch / "out"
        self.reader = recover_vault.Recovery(self.vault, recover_vault.read_seed(KEY))

    def recover(self, status, key=KEY):
        command = [recover_vault.__file__, self.vault, self.out, "--recovery-key-file", key]
        done = subprocess.run(
            [sys.executable, *command], capture_output=True, text=True, timeout=300
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stderr

    def entry(self, path):
        directory, folders = b"", list(self.vault.glob("d/*/*"))
        for name in path.split("/"):
            entry = next(e for e in self.reader.entries(folders, directory) if e.name == name)
            if entry.kind == recover_vault.DIRECTORY:
                directory = self.reader.small(entry.payload, entry.kind)
        return entry

    def stored(self, path):
        """The payload of a plain path."""
        return self.entry(path).payload

    def in_root(self, name):
        encrypted = urlsafe_b64encode(self.reader.siv.encrypt(name, [b""])).decode()
        return self.stored("docs").parents[1] / f"{encrypted}.c9r"


class RecoverVaultTest(VaultTest):
    def test_recovers_every_entry_with_its_mode_and_time(self):
        self.stored("sizes/1").chmod(0o4750)
        os.utime(self.stored("sizes/1"), ns=(0, 123_000_000_000))
        key = self.scratch / "key"
        key.write_text(KEY.read_text().upper() + "\n\n", "utf-16", newline="\r\n")
        (self.vault / "vault.coffer").unlink()

        self.assertNotIn("journal", self.recover(0, key))

        self.assertEqual(describe(self.out), FILES)
        stat = (self.out / "sizes/1").stat()
        self.assertEqual((stat.st_mode & 0o7777, stat.st_mtime), (0o750, 123))
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o700)

    def test_recovers_a_vault_with_a_board(self):
        team = FROZEN.parents[1] / "2/team"
        self.vault = team / "vault"

        self.assertNotIn("journal", self.recover(0, team / "key.txt"))

        files = json.loads((team / "expected.json").read_text())["files"]
        self.assertEqual(describe(self.out), files)

    def test_gives_back_the_recorded_modes_and_times(self):
        frozen = FROZEN.with_name("past")
        self.vault = frozen / "vault"

        self.recover(0, frozen / "key.txt")

        for path, shown in json.loads((frozen / "expected.json").read_text())["attributes"].items():
            stat = (self.out / path).stat()
            self.assertEqual(f"{stat.st_mode & 0o7777:o}", shown.split()[0], path)
            self.assertEqual(stat.st_mtime_ns, int(shown.split()[-1].replace(".", "")), path)

    def test_needs_no_witness_even_if_the_vault_is_strict(self):
        frozen = FROZEN.with_name("witnessed")
        self.vault = frozen / "vault"

        self.assertNotIn("journal", self.recover(0, frozen / "key.txt"))

        expected = json.loads((frozen / "expected.json").read_text())
        self.assertEqual(describe(self.out), expected["files"])

    def test_skips_remarks_but_no_row_of_the_key(self):
        key, words = self.scratch / "key", KEY.read_text()
        labelled = "# Coffer: “zoo 1 art” 上海 café\n# /zoo/Ωmega\n" + words
        for text, encoding in (
            (labelled, "utf-8-sig"),
            (labelled, "utf-16"),
            (labelled, "cp1252"),
            ("Ключ №\n" + words, "utf-8"),
            ("# " + words.replace(" ", "\n# "), "ascii"),
        ):
            key.write_text(text, encoding, "replace")
            self.assertEqual(recover_vault.read_seed(key), recover_vault.read_seed(KEY))

    def test_a_replaced_key_recovers_what_was_sealed_before(self):
        said = self.recover(5, FROZEN / "replaced-key.txt")

        self.assertIn("was replaced", said)
        self.assertIn("by the desktop': its header is damaged, or this recovery key lacks", said)
        self.assertEqual(describe(self.out), without("by the desktop", "sizes/1", "docs/report"))

    def test_damage_costs_only_what_it_hit(self):
        flip(self.stored("sizes/32769"), 100)
        os.truncate(self.stored("sizes/32768"), 48 + 32796)
        flip(self.stored("sizes/0"), 3)
        flip(self.stored("old"), -1)
        (self.in_root(b"any").parent / "dirid.c9r").write_bytes(b"")

        said = self.recover(5)

        self.assertIn("Problems: 5.", said)
        found = describe(self.out)
        self.assertLessEqual(without("sizes/0", "sizes/3", "old").items(), found.items())
        (salvaged,) = self.out.glob("sizes/32769 (damaged *)")
        self.assertEqual(salvaged.read_bytes()[:-1], bytes(32768))
        (cut,) = self.out.glob("sizes/32768 (damaged *)")
        self.assertEqual(found[f"sizes/{cut.name}"], FILES["sizes/32768"])
        (orphan,) = self.out.glob("lost+found *")
        self.assertEqual(found[f"{orphan.name}/large"], FILES["old/large"])

    def test_a_vault_without_its_files_is_no_success(self):
        shutil.rmtree(self.vault / "d")

        self.assertIn("the top folder is missing", self.recover(5))

    def test_reads_the_folders_that_sync_has_doubled(self):
        file = self.stored("sizes/1")
        twin = Path(f"{file.parents[1]} (1)") / file.parent.name
        twin.mkdir(parents=True)
        file.rename(twin / file.name)
        shutil.copy(twin / file.name, twin / f".syncthing.{file.name}.tmp")
        (self.vault / "roster").rename(self.vault / "roster (1)")
        link = self.stored("long link " * 20)
        shutil.copy(link, link.with_name("symlink.sync-conflict-1.c9r"))

        self.recover(0)

        (copy,) = self.out.glob("long link * (conflict *)")
        self.assertEqual(describe(self.out), FILES | {copy.name: "link /nowhere"})

    def test_a_member_cannot_make_it_write_outside(self):
        file = self.stored("sizes/1")
        for name in (b"../escaped", b"..", bytes(self.scratch / "escaped")[-100:]):
            shutil.copy(file, self.in_root(name))
        # One name for both a link and a file, and a folder that is its own ancestor.
        shutil.copytree(self.stored("docs/link").parent, self.in_root(b"twice"))
        shutil.copy(file, self.in_root(b"twice") / "contents.c9r")
        shutil.copy(self.in_root(b"any").parent / "dirid.c9r", self.stored("docs/empty"))
        os.mkfifo(self.in_root(b"fifo"))
        self.in_root(b"planted").symlink_to(file)

        self.recover(5)

        self.assertEqual(sorted(self.scratch.iterdir()), [self.vault, self.out])
        added = sorted(path.split(" ")[0] for path in describe(self.out).keys() - FILES.keys())
        self.assertEqual(added, ["twice"] * 2 + ["unnamed"] * 3)

    def test_ignores_a_record_that_no_member_signed(self):
        record = max(self.vault.glob("roster/*"), key=lambda path: path.stat().st_size)
        data = record.read_bytes()
        record.with_name("0.rec").write_bytes(data[:18] + b"\0\2" + data[20:])  # A newer format.

        self.recover(0)

    def test_refuses_with_the_cause_and_writes_nothing(self):
        key = self.scratch / "key"
        for words, cause in {
            "abandon " * 23 + "art": "another vault's recovery key",
            "abandon " * 24: "checksum",
            "abandon " * 23 + "artt": "Word 24",
            "abandon " * 48: "has 48",
        }.items():
            key.write_text(words)
            self.assertIn(cause, self.recover(1, key))
        self.assertFalse(self.out.exists())
        self.out.mkdir()
        self.assertIn("exists", self.recover(1))
        self.out = self.vault / "out"
        self.assertIn("inside the vault", self.recover(1))
        self.out = self.scratch / "new"
        (self.vault / "vault.coffer").write_text('{"format": 2}')
        self.assertIn("newer format", self.recover(1))


class AttributesTest(VaultTest):
    """Adds segments to the frozen vault, which the first release wrote and so has no attributes."""

    LATER = 2**52  # In microseconds, after all of its changes.

    def setUp(self):
        super().setUp()
        self.file = self.stored("sizes/32769")
        self.file.chmod(0o644)
        os.utime(self.file, ns=(0, 1000))
        self.key = self.entry("sizes/32769").key

    def sealed(self, plain):
        epoch, key = next(iter(self.reader.keys.items()))
        header, nonce = b"COFFER\1\4" + epoch + os.urandom(24), os.urandom(12)
        cipher = AESGCM(recover_vault.hkdf(key, b"coffer/1 file key" + header))
        return header + nonce + cipher.encrypt(nonce, plain, bytes(8))

    def attributes(self, mode, time, later=0, extended=None):
        stamp, flags = self.LATER + later, 5 if extended else 1
        pairs = b"".join(counted(1, n) + counted(2, v) for n, v in (extended or {}).items())
        fixed = struct.pack(">QHQBqI", stamp, mode, stamp, flags, *divmod(time, 10**9))
        return fixed + (counted(4, self.sealed(pairs)) if extended else b"")

    def description(self, attributes, key=None, payload=None):
        key = key or self.key
        version = b"".join(recover_vault.identify(payload or self.file)) if key[1] else bytes(16)
        return field(0x8003, counted(2, key[0]) + counted(2, key[1]) + version + attributes)

    def change(self, action, payload, later, other=None):
        """With no parent, to a payload of two blocks."""
        data = payload.read_bytes()
        nonces = data[48:56], data[48 + 32796 :][:8]
        runs = [struct.pack(">Q", n) + nonce for n, nonce in enumerate(dict.fromkeys(nonces))]
        value = os.urandom(24) + struct.pack(">QB", self.LATER // 1000 + later, action)
        value += counted(2, self.key[0]) + counted(2, self.key[1]) + bytes(2 + 8)
        value += b"\1" + data[24:32] + struct.pack(">QHI", 32769, 0, len(runs)) + b"".join(runs)
        value += b"\1" + counted(2, other[0]) + counted(2, other[1]) if other else b"\0"
        return field(3, value)

    def segment(self, *fields, key_file=KEY):
        """Signed by a recovery key, which is a member like any other."""
        seed = recover_vault.read_seed(key_file)
        signing, public = recover_vault.private_key(seed, b"coffer/1 signing key")
        member = b"\2" + public + recover_vault.private_key(seed, b"coffer/1 agreement key")[1]
        vault_id = bytes.fromhex(json.loads((self.vault / "vault.coffer").read_text())["id"])
        body = self.sealed(field(1, b"\0\1") + b"".join(fields))
        envelope = b"COFFER\1\x14" + vault_id + recover_vault.member_id(member) + os.urandom(16)
        envelope += struct.pack(">Q", 1) + bytes(32) + sha256(body).digest() + b"\0"
        hashed = sha256(envelope).digest()
        der = signing.sign(b"coffer/1 journal envelope" + hashed, ec.ECDSA(SHA256()))
        rs = b"".join(n.to_bytes(32, "big") for n in utils.decode_dss_signature(der))
        path = self.vault / "journal" / f"{hashed.hex()}.seg"
        path.write_bytes(envelope + rs + body)
        return path

    def shown(self, path="sizes/32769"):
        stat = (self.out / path).lstat()
        return stat.st_mode & 0o7777, stat.st_mtime_ns

    def test_the_latest_record_wins_and_gives_no_set_id_bit(self):
        link = self.entry("docs/link")
        self.segment(self.description(self.attributes(0o6751, -1_500_000_001, later=1)))
        self.segment(
            self.description(self.attributes(0o600, 5)),
            self.description(self.attributes(0o777, 6), link.key, link.payload),
            self.description(self.attributes(0o3750, 7), (self.key[0], b"")),
            self.description(self.attributes(0o755, 8), (b"", b"")),
        )

        self.assertNotIn("journal", self.recover(0))

        self.assertEqual(
            [self.shown(path) for path in ("sizes/32769", "docs/link", "sizes", ".")],
            [(0o751, -1_500_000_001), (0o777, 6), (0o1750, 7), (0o700, 8)],
        )

    def test_only_whole_segments_of_active_members_count(self):
        said = self.description(self.attributes(0o777, 5))
        flip(self.segment(said), 200)  # Its signature.
        os.truncate(self.segment(said), 100)
        swapped, other = self.segment(), self.segment(said)
        swapped.write_bytes(swapped.read_bytes()[:225] + other.read_bytes()[225:])
        other.unlink()
        self.segment(said, field(0x8003, b"short"))
        self.segment(said, field(1, b"\0\2"))
        self.segment(said, key_file=FROZEN / "replaced-key.txt")

        self.assertIn("unreadable parts: 5, files that it lacks: 0", self.recover(0))

        self.assertEqual((describe(self.out), self.shown()), (FILES, (0o644, 1000)))

    def test_a_missing_journal_costs_one_line(self):
        shutil.rmtree(self.vault / "journal")

        warning, _ = self.recover(0).splitlines()

        self.assertIn("The journal is incomplete", warning)
        self.assertEqual((describe(self.out), self.shown()), (FILES, (0o644, 1000)))

    def test_each_side_of_a_conflict_keeps_its_own(self):
        rival = self.file.with_name(f"{self.file.stem} (1).c9r")
        data, nonce = self.file.read_bytes(), os.urandom(12)
        key = recover_vault.hkdf(self.reader.keys[data[8:24]], b"coffer/1 file key" + data[:48])
        edit = nonce + AESGCM(key).encrypt(nonce, b"!", struct.pack(">Q", 1))
        rival.write_bytes(data[: 48 + 32796] + edit)
        for later, payload in enumerate((self.file, rival)):
            change = self.change(recover_vault.WRITE, payload, later)
            self.segment(change, field(0x8002, self.attributes(0o600 + later, later, later)))

        self.recover(0)

        (copy,) = self.out.glob("sizes/32769 (conflict *)")
        self.assertEqual([self.shown(), self.shown(copy)], [(0o600, 0), (0o601, 1)])

    def test_a_chmod_follows_a_rename_that_crossed_it(self):
        former = (b"", b"former.c9r")
        rename = self.change(recover_vault.RENAME_TO, self.file, 0, former)
        self.segment(rename, field(0x8002, self.attributes(0o600, 5)))
        self.segment(self.description(self.attributes(0o750, 6, later=1), former))

        self.recover(0)

        self.assertEqual(self.shown(), (0o750, 6))

    def test_a_later_touch_by_the_first_release_counts_unless_its_mode_was_lost(self):
        touch = self.change(recover_vault.TOUCH, self.file, later=1)
        self.segment(self.description(self.attributes(0o600, 5)), touch)
        for stored, expected in ((0o750, 0o750), (0o644, 0o600)):
            self.file.chmod(stored)
            self.out = self.scratch / oct(stored)

            self.recover(0)

            self.assertEqual(self.shown(), (expected, 1000))

    def test_says_once_that_extended_attributes_were_refused(self):
        attributes = self.attributes(0o600, 5, extended={b"user.a": b"1", b"trusted.b": b"2"})
        self.segment(self.description(attributes), self.description(attributes, (b"", b"")))
        self.out.mkdir()
        refusal = OSError(errno.EOPNOTSUPP, "Operation not supported")

        with mock.patch("os.setxattr", side_effect=refusal) as setxattr:
            with mock.patch("recover_vault.problems", set()), redirect_stderr(StringIO()) as said:
                recover_vault.Recovery(self.vault, recover_vault.read_seed(KEY)).run(self.out)
                self.assertEqual(len(recover_vault.problems), 1)

        self.assertIn("(Operation not supported). Entries that lack some: 2.", said.getvalue())
        self.assertEqual([call.args[1:] for call in setxattr.mock_calls], [(b"user.a", b"1")] * 2)
        self.assertEqual(self.shown(), (0o600, 5))

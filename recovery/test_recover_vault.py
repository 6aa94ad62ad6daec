"""Runs the reader on copies of the frozen sealed vault, whole and spoiled."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path

import recover_vault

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


class RecoverVaultTest(unittest.TestCase):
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

    def stored(self, path):
        """The payload of a plain path."""
        directory, folders = b"", list(self.vault.glob("d/*/*"))
        for name in path.split("/"):
            entry = next(e for e in self.reader.entries(folders, directory) if e.name == name)
            if entry.kind == recover_vault.DIRECTORY:
                directory = self.reader.small(entry.payload, entry.kind)
        return entry.payload

    def in_root(self, name):
        encrypted = urlsafe_b64encode(self.reader.siv.encrypt(name, [b""])).decode()
        return self.stored("docs").parents[1] / f"{encrypted}.c9r"

    def test_recovers_every_entry_with_its_mode_and_time(self):
        self.stored("sizes/1").chmod(0o4750)
        os.utime(self.stored("sizes/1"), ns=(0, 123_000_000_000))
        key = self.scratch / "key"
        key.write_text(KEY.read_text().upper() + "\n\n", "utf-16", newline="\r\n")
        (self.vault / "vault.coffer").unlink()

        self.recover(0, key)

        self.assertEqual(describe(self.out), FILES)
        stat = (self.out / "sizes/1").stat()
        self.assertEqual((stat.st_mode & 0o7777, stat.st_mtime), (0o750, 123))
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o700)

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

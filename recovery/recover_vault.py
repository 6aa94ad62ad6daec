#!/usr/bin/python3
"""Turns a sealed Coffer vault and its recovery key into plain files, without Coffer.

Follows docs/vault-format.md; "rule" below means one of its rules for conflicts.
Needs the packages python3-cryptography (37 or later) and python3-mnemonic.
"""

import argparse
import getpass
import os
import re
import sys
import unicodedata
from base64 import b32encode, urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha1, sha256
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from mnemonic import Mnemonic  # type: ignore

FILE, DIRECTORY, LINK, RECORD = 1, 2, 3, 16
PAYLOADS = {"dir": DIRECTORY, "symlink": LINK, "contents": FILE}  # In the order of rule 5.
BLOCK, OVERHEAD = 32768, 28
TEMPORARY = re.compile(r"^[.~]|\.(c9u|te?mp|(file)?part|partial|(cr)?download|!sync)$", re.I)
CURVE = ec.SECP256R1()
UNREADABLE = (InvalidTag, ValueError, OSError)
problems: set[str] = set()


def hkdf(key: bytes, info: bytes) -> bytes:
    return HKDF(SHA256(), 32, None, info).derive(key)


def unbox(key: bytes, box: bytes, associated: bytes | None = None) -> bytes:
    return AESGCM(key).decrypt(box[:12], box[12:], associated)


def private_key(seed: bytes, purpose: bytes) -> tuple[ec.EllipticCurvePrivateKey, bytes]:
    """A member's private key for one purpose, and the encoding of its public key."""
    order = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
    numbers = (int.from_bytes(hkdf(seed, purpose + bytes([n])), "big") for n in count())
    key = ec.derive_private_key(next(n for n in numbers if 0 < n < order), CURVE)
    return key, key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def member_id(member: bytes) -> bytes:
    return sha256(b"coffer/1 member id" + member).digest()


def report(path: Path, problem: object) -> None:
    line = f"{bytes(path)!r}: {problem}"[1:]
    if line not in problems:
        problems.add(line)
        print(line, file=sys.stderr)


def children(folder: Path) -> list[Path]:
    """Its real files and folders: a planted link or FIFO is never followed or opened."""
    try:
        found = sorted(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []
        return [p for p in found if not p.is_symlink() and (p.is_file() or p.is_dir())]
    except OSError as problem:
        report(folder, problem.strerror)
        return []


def start_of(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        return file.read(length)


class Record:
    def __init__(self, path: Path) -> None:
        data = start_of(path, 65536)
        end = 12 + int.from_bytes(data[8:12], "big")
        if data[:8] != b"COFFER\1" + bytes([RECORD]) or end > len(data):
            raise ValueError("not a record")
        self.path, self.id, at = path, sha256(data[:end]).digest(), 12
        self.signatures = {
            data[i : i + 32]: data[i + 32 : i + 96] for i in range(end, len(data), 96)
        }
        self.fields: dict[int, list[bytes]] = defaultdict(list)
        while at < end:
            tag, value = int.from_bytes(data[at : at + 2], "big"), at + 6
            at = value + int.from_bytes(data[at + 2 : value], "big")
            self.fields[tag].append(data[value:at])
        self.adds = {member_id(value[:131]): value[:131] for value in self.fields[6]}
        self.vault = self.one(4) or self.id

    def one(self, tag: int) -> bytes:
        return b"".join(self.fields[tag])

    def signed_by(self, member: bytes) -> bool:
        rs = self.signatures.get(member_id(member), b"")
        der = utils.encode_dss_signature(*(int.from_bytes(n, "big") for n in (rs[:32], rs[32:])))
        with suppress(InvalidSignature, ValueError):
            key = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, member[1:66])
            key.verify(der, b"coffer/1 roster record" + self.id, ec.ECDSA(SHA256()))
            return True
        return False


def admitted_records(vault: Path, me: bytes) -> list[Record]:
    """The admitted records of the vault that the member `me` has signed for, the first first."""
    records = []
    for path in (p for f in children(vault) if f.name.startswith("roster") for p in children(f)):
        with suppress(*UNREADABLE):
            records.append(Record(path))
    vault_id = next((record.vault for record in records if record.signed_by(me)), None)
    admitted: dict[bytes, Record] = {}
    members: dict[bytes, bytes] = {}

    def admissible(record: Record) -> bool:
        if record.id in admitted or record.vault != vault_id:
            return False
        author = (record.adds if record.id == vault_id else members).get(record.one(2), b"")
        signers = [author, *(member for member in record.adds.values() if member[:1] == b"\2")]
        return all(p in admitted for p in record.fields[5]) and all(map(record.signed_by, signers))

    while record := next(filter(admissible, records), None):
        admitted[record.id] = record
        members |= record.adds
    return list(admitted.values())


def unlock(vault: Path, seed: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """The name key, and the content key of each epoch that was given to this recovery key."""
    agreement, public = private_key(seed, b"coffer/1 agreement key")
    me = b"\2" + private_key(seed, b"coffer/1 signing key")[1] + public
    records = admitted_records(vault, me)
    revoked = {member for record in records for member in record.fields[7]}
    name_key = b""
    keys: dict[bytes, bytes] = {}
    for record in records:
        unknown = any(12 < tag < 0x8000 for tag in record.fields)
        if (unknown or record.one(1) > b"\0\1") and record.one(2) not in revoked:
            sys.exit(f"{record.path} is of a newer format. Get a newer reader.")
        for wrap in (value[32:] for value in record.fields[10] if value[:32] == member_id(me)):
            with suppress(*UNREADABLE):
                theirs = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, wrap[:65])
                info = b"coffer/1 keyring wrap" + wrap[:65] + public
                wrapping_key = hkdf(agreement.exchange(ec.ECDH(), theirs), info)
                ring = unbox(unbox(wrapping_key, wrap[65:]), record.one(9))
                found = [ring[i : i + 32] for i in range(64, len(ring), 32)]
                epochs = {hkdf(key, b"coffer/1 epoch")[:16]: key for key in found}
                if hkdf(ring[:64], b"coffer/1 name key") == records[0].one(11):
                    name_key = ring[:64]
                    keys |= epochs if list(epochs) == record.fields[8] else {}
    if not keys:
        sys.exit(f"That is another vault's recovery key, or {vault}/roster is incomplete.")
    if member_id(me) in revoked:
        print("This recovery key was replaced: newer files need the new one.", file=sys.stderr)
    return name_key, keys


class Entry(NamedTuple):
    name: str
    kind: int
    payload: Path
    is_copy: bool


class Recovery:
    def __init__(self, vault: Path, seed: bytes) -> None:
        name_key, self.keys = unlock(vault, seed)
        self.vault, self.siv = vault, AESSIV(name_key[32:] + name_key[:32])
        self.folders: dict[str, list[Path]] = defaultdict(list)  # Those not yet walked, by hash.
        for folder in (f for top in children(vault / "d") for f in children(top) if f.is_dir()):
            if not TEMPORARY.search(folder.name):
                for hashed in re.findall("(?=([A-Z2-7]{30}))", folder.name):
                    self.folders[hashed].append(folder)
        self.seen: set[bytes] = set()
        self.attributes: list[tuple[Path, Path]] = []  # What was made, and whose it gets.

    def blocks(self, path: Path, kind: int) -> Iterator[tuple[bytes, bool]]:
        """Each block's plain bytes and True, or as many zeros and False if it is damaged."""
        with path.open("rb") as file:
            header = file.read(48)
            if header[:8] != b"COFFER\1" + bytes([kind]) or header[8:24] not in self.keys:
                raise ValueError("its header is damaged, or this recovery key lacks its epoch")
            key = hkdf(self.keys[header[8:24]], b"coffer/1 file key" + header)
            for index in count():
                box = file.read(BLOCK + OVERHEAD)
                try:
                    yield unbox(key, box, index.to_bytes(8, "big")), True
                except (InvalidTag, ValueError):
                    yield bytes(max(0, len(box) - OVERHEAD)), False
                if len(box) < BLOCK + OVERHEAD:
                    return

    def small(self, path: Path, kind: int) -> bytes:
        plain, sound = next(self.blocks(path, kind))
        if not sound or len(plain) == BLOCK:
            raise ValueError("it is damaged")
        return plain

    def decrypt_name(self, stored: str, directory: bytes) -> tuple[str, str] | None:
        """Rule 3: the plain name, and the encrypted name that `stored` is or is a copy of."""
        for run in re.findall(r"[\w-]{22,}={0,2}", stored, re.ASCII):
            for part in (p for n in range(len(run) // 4 * 4, 20, -4) for p in (run[:n], run[-n:])):
                with suppress(*UNREADABLE):
                    plain = self.siv.decrypt(urlsafe_b64decode(part), [directory])
                    return plain.decode("utf-8", "surrogateescape"), part + ".c9r"
        return None

    def long_name(self, item: Path, directory: bytes) -> tuple[str, str] | None:
        """Rule 4: the same for a shortened name."""
        originals = (item.with_name(h + ".c9s") for h in re.findall(r"[\w-]{27}=", item.name))
        for path in (p for folder in (item, *originals) for p in children(folder)):
            with suppress(*UNREADABLE):
                text = start_of(path, 4096) if "name" in path.name else b""
                hashed = urlsafe_b64encode(sha1(text).digest()).decode()
                if hashed in item.name and (found := self.decrypt_name(text.decode(), directory)):
                    return found[0], hashed + ".c9s"
        return None

    def versions(self, item: Path, directory: bytes) -> Iterator[Entry]:
        """Rule 5: what one name in a stored folder holds."""
        short = ".c9r" in item.name
        found = (
            self.decrypt_name(item.name, directory) if short else self.long_name(item, directory)
        )
        name, original = found or ("unnamed", "")
        if name in ("", ".", "..") or "/" in name or "\0" in name:
            name, original = "unnamed", ""
        if item.is_file():
            yield Entry(name, FILE, item, item.name != original)
        for stem, kind in PAYLOADS.items():
            for path in children(item):
                if stem in path.name and ".c9r" in path.name and not TEMPORARY.search(path.name):
                    yield Entry(
                        name, kind, path, (item.name, path.name) != (original, f"{stem}.c9r")
                    )

    def entries(self, folders: list[Path], directory: bytes) -> Iterator[Entry]:
        for item in (item for folder in folders for item in children(folder)):
            if re.search(r"\.c9[rs]", item.name) and not re.match(r"dirid\b", item.name):
                if not TEMPORARY.search(item.name):
                    yield from self.versions(item, directory)

    def marked(self, entry: Entry, word: str) -> str:
        """Rule 6."""
        path = os.fsencode(entry.payload.relative_to(self.vault))
        is_text = not re.search("[\udc80-\udcff]", entry.name)
        name = unicodedata.normalize("NFC", entry.name) if is_text else entry.name
        stem, extension, *_ = *re.split(r"(?<=.)((?:\.tar)?\.[^. ]{1,32})\Z", name), ""
        end = f" ({word} {sha256(b'0/' + path).hexdigest()[:8]}){extension}"
        while stem and len(os.fsencode(stem + end)) > 255:
            stem = stem[:-1]
        return stem + end

    def listing(self, folders: list[Path], directory: bytes) -> list[Entry]:
        plain: dict[str, Entry] = {}
        copies = []
        for entry in self.entries(folders, directory):
            if entry.is_copy or plain.setdefault(entry.name, entry) is not entry:
                copies.append(entry._replace(name=self.marked(entry, "conflict")))
                if entry.name == "unnamed":
                    report(entry.payload, f"its name is lost, and is now {copies[-1].name}")
        return [*plain.values(), *copies]

    def write_file(self, entry: Entry, target: Path) -> None:
        blocks, damaged = self.blocks(entry.payload, FILE), 0
        first = next(blocks)  # Before the file is made, so that a bad header leaves none.
        with target.open("xb") as file:
            for plain, sound in chain([first], blocks):
                file.write(plain)
                damaged += not sound
        if damaged:
            target = target.rename(target.with_name(self.marked(entry, "damaged")))
            report(target, f"{damaged} damaged or missing blocks; zeros stand for them")
        self.attributes.append((target, entry.payload))

    def take(self, directory: bytes) -> list[Path]:
        """Rule 2: the stored folders of a directory other than the root."""
        if not directory:
            raise ValueError("its directory id is empty")
        self.seen.add(directory)
        hashed = b32encode(sha1(self.siv.encrypt(directory, None)).digest()).decode()
        if hashed[2:] not in self.folders:
            raise ValueError("its stored folder is missing")
        original = self.vault / "d" / hashed[:2] / hashed[2:]
        return sorted(self.folders.pop(hashed[2:]), key=lambda f: (f != original, str(f)))

    def own_id(self, folders: list[Path]) -> bytes | None:
        """What `dirid.c9r` says, or else the root's id if a name here is one of the root's."""
        for path in (p for folder in folders for p in children(folder) if p.name == "dirid.c9r"):
            with suppress(*UNREADABLE):
                return self.small(path, DIRECTORY)
        return b"" if any(not e.is_copy for e in self.entries(folders, b"")) else None

    def walk(self, folders: list[Path], directory: bytes, top: Path) -> None:
        """Rule 7. Makes everything anew and enters only what it made, so no link is followed."""
        queue = deque([(folders, directory, top)])
        while queue:
            folders, directory, parent = queue.popleft()
            for entry in self.listing(folders, directory):
                target = parent / entry.name
                try:
                    if entry.kind == FILE:
                        self.write_file(entry, target)
                    elif entry.kind == LINK:
                        os.symlink(self.small(entry.payload, LINK), bytes(target))
                    elif (inner := self.small(entry.payload, DIRECTORY)) not in self.seen:
                        target.mkdir()
                        found = self.take(inner)
                        self.attributes.append((target, found[0]))
                        queue.append((found, inner, target))
                except UNREADABLE as problem:
                    report(target, problem)

    def run(self, output: Path) -> None:
        # OpenSSL's AES-SIV takes no empty text, so the root is known by its id and not its hash.
        ids = {hashed: self.own_id(folders) for hashed, folders in self.folders.items()}
        root = [f for hashed in ids if ids[hashed] == b"" for f in self.folders.pop(hashed)]
        if not root:
            report(self.vault / "d", "the top folder is missing")
        self.walk(sorted(root, key=lambda folder: (len(str(folder)), str(folder))), b"", output)

        # What the root does not reach: first those that no other such directory leads to.
        inner = set()
        for entry in (e for found in self.folders.values() for e in self.entries(found, b"")):
            with suppress(*UNREADABLE):
                inner.add(self.small(entry.payload, DIRECTORY))
        for hashed in sorted(
            self.folders, key=lambda h: (ids[h] is not None and ids[h] in inner, h)
        ):
            if any(self.entries(self.folders.get(hashed, []), b"")):
                target = output / f"lost+found {hashed}"
                report(target, "no folder leads to this one")
                self.seen.add(directory := ids[hashed] or b"unknown")
                target.mkdir()
                self.walk(self.folders.pop(hashed), directory, target)

        for target, source in reversed(self.attributes):
            with suppress(OSError):  # Some drives keep neither.
                stat = source.stat()
                os.utime(target, ns=(stat.st_atime_ns, stat.st_mtime_ns))
                target.chmod(stat.st_mode & 0o777)


def read_seed(key_file: Path | None) -> bytes:
    data = key_file.read_bytes() if key_file else getpass.getpass("Recovery key: ").encode()
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
    words, english = [], Mnemonic("english")
    for line in text.replace("\0", "").lower().splitlines():
        found = re.findall("[a-z]+", line)
        # A line that starts with "# " is a remark, unless it holds nothing but recovery words.
        if not re.match(r"[\W_]*#\s", line) or set(found) <= set(english.wordlist):
            words += found
    if len(words) != 24:
        advice = ' Put "# " before any line that is not part of it.' if len(words) > 24 else ""
        sys.exit(f"A sealed vault's recovery key has 24 words, and this has {len(words)}.{advice}")
    if wrong := [str(n) for n, word in enumerate(words, 1) if word not in english.wordlist]:
        sys.exit(f"Word {', '.join(wrong)} of the recovery key is mistyped.")
    if not english.check(" ".join(words)):
        sys.exit("The recovery key's checksum fails: a word is wrong or out of order.")
    return bytes(english.to_entropy(words))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("output", type=Path, help="a new folder for the plain files")
    parser.add_argument("--recovery-key-file", type=Path, help="instead of typing the 24 words")
    args = parser.parse_args()
    try:
        if args.output.resolve().is_relative_to(args.vault.resolve()):
            sys.exit("The output folder is inside the vault. Choose one that is not synced.")
        for hint in (
            p for p in children(args.vault.resolve()) if p.name == "vault.coffer" and p.is_file()
        ):
            if re.search(rb'"format"\s*:\s*([2-9]|\d\d)', start_of(hint, 4096)):
                sys.exit(f"{hint} names a newer format. Get a newer reader.")
        recovery = Recovery(args.vault.resolve(), read_seed(args.recovery_key_file))
        args.output.mkdir(mode=0o700)
        recovery.run(args.output)
    except OSError as problem:
        sys.exit(str(problem))
    print(f"Recovered into {args.output}. Problems: {len(problems)}.", file=sys.stderr)
    return 5 if problems else 0


if __name__ == "__main__":
    if not sys.flags.utf8_mode:  # Or the locale would change the bytes of names.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.argv])
    sys.exit(main())

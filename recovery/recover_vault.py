#!/usr/bin/python3
"""Turns a sealed Coffer vault and its recovery key into plain files, without Coffer.

Follows docs/vault-format.md; "rule" below means one of its rules for conflicts.
A vault with a board also takes docs/board-format.md.
Modes, times and extended attributes come from the journal: docs/journal-format.md.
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
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from mnemonic import Mnemonic  # type: ignore

FILE, DIRECTORY, LINK, BODY, RECORD, ENVELOPE = 1, 2, 3, 4, 16, 20
CREATE, WRITE, TOUCH, RENAME_TO = 0, 1, 2, 5
FOUNDING, ENROLMENT, KEYS, REJECTION, READER = b"\1", b"\3", b"\10", b"\11", 2
NO_MODE = 0xFFFF
Key = tuple[bytes, bytes]  # In the journal: a directory's id, and an encrypted name or none.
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


def signs(member: bytes, message: bytes, rs: bytes) -> bool:
    der = utils.encode_dss_signature(*(int.from_bytes(n, "big") for n in (rs[:32], rs[32:])))
    with suppress(InvalidSignature, ValueError):
        key = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, member[1:66])
        key.verify(der, message, ec.ECDSA(SHA256()))
        return True
    return False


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
        self.subject = self.one(32) if self.one(1) == b"\0\2" else b""  # Empty in format 1.
        self.past: set[bytes] = set()  # The ids of its ancestors, once it is admitted.
        self.copies = [self]  # Those with its id. Each vote is one.

    def one(self, tag: int) -> bytes:
        return b"".join(self.fields[tag])

    def signed_by(self, member: bytes) -> bool:
        found = (copy.signatures.get(member_id(member)) for copy in self.copies)
        return any(signs(member, b"coffer/1 roster record" + self.id, rs) for rs in found if rs)


def newest(records: list[Record]) -> list[Record]:
    return [one for one in records if not any(one.id in other.past for other in records)]


def has_votes(record: Record, earlier: list[Record], members: dict[bytes, bytes]) -> bool:
    """Whether a record of format 2 is a decision, or needs no votes. `earlier` is its past."""
    by_recovery = members[record.one(2)][:1] == b"\2" and record.subject in (FOUNDING, ENROLMENT)
    if by_recovery or record.subject in (KEYS, REJECTION):
        return record.subject != REJECTION
    boards = [one.one(33) for one in newest([one for one in earlier if one.fields[33]])]
    out = {member for one in earlier for member in one.fields[7]}
    for board in boards:
        seats = {board[i : i + 32]: board[i + 32 : i + 33] for i in range(1, len(board), 33)}
        yes = {seat for seat in seats.keys() - out if record.signed_by(members.get(seat, b""))}
        if len(yes) < board[0] or any(seats[seat] != b"\0" for seat in seats.keys() - yes):
            return False
    return bool(boards) or record.subject == FOUNDING


def admitted_records(vault: Path, me: bytes) -> list[Record]:
    """The admitted records of the vault that the member `me` has signed for, the first first."""
    records = []
    for path in (p for f in children(vault) if f.name.startswith("roster") for p in children(f)):
        with suppress(*UNREADABLE):
            records.append(Record(path))
    copies: dict[bytes, list[Record]] = defaultdict(list)
    for one in records:
        one.copies = copies[one.id]
        one.copies.append(one)
    vault_id = next((record.vault for record in records if record.signed_by(me)), None)
    admitted: dict[bytes, Record] = {}
    members: dict[bytes, bytes] = {}

    def admissible(record: Record) -> bool:
        if record.id in admitted or record.vault != vault_id:
            return False
        author = (record.adds if record.id == vault_id else members).get(record.one(2), b"")
        signers = [author, *(member for member in record.adds.values() if member[:1] == b"\2")]
        if any(p not in admitted for p in record.fields[5]):
            return False
        record.past = set(record.fields[5]).union(*(admitted[p].past for p in record.fields[5]))
        earlier = [admitted[p] for p in record.past]
        if not all(map(record.signed_by, signers)):
            return False
        if record.subject:
            return has_votes(record, earlier, members)
        return record.one(1) > b"\0\2" or not any(one.subject for one in earlier)

    while record := next(filter(admissible, records), None):
        admitted[record.id] = record
        members |= record.adds
    return list(admitted.values())


def standing(records: list[Record]) -> list[Record]:
    """Those of the admitted records that no revocation has cut off."""
    uncut = [
        record
        for record in records
        if all(record.id in {r.id, *r.past} for r in records if record.one(2) in r.fields[7])
    ]
    found: list[Record] = []
    authors = {records[0].one(2)}
    while more := [r for r in uncut if r.one(2) in authors and r not in found]:
        found += more
        authors.update(*(record.adds for record in more))
    return found


def followed(records: list[Record]) -> list[Record]:
    """Those that bear on who is a member: up to the last founding that is beyond doubt, and on."""
    found = [record for record in records if not record.subject]
    era: set[bytes] = set()

    def under(record: Record) -> set[bytes]:
        return {r.id for r in records if r.subject == FOUNDING and r.id in record.past}

    while True:
        out = {member for record in found for member in record.fields[7]}
        later = [r for r in records if r.subject == FOUNDING and r.one(2) not in out]
        if len(later := [r for r in later if under(r) == era]) != 1:
            return found
        era.add(later[0].id)
        found = [
            r
            for r in records
            if r is later[0] or r.id in later[0].past or (r.subject != FOUNDING and under(r) == era)
        ]


def writers(records: list[Record]) -> tuple[set[bytes], set[bytes]]:
    """The members whose segments count, and the hashes of the others that do."""
    records = followed(records)
    decisions = [record for record in records if record.subject not in (b"", KEYS)]
    stand = standing([record for record in records if not record.subject]) + decisions
    active = {m for r in stand for m in r.adds} - {m for r in records for m in r.fields[7]}
    for member in list(active):
        roles = newest([record for record in decisions if record.one(35)[:32] == member])
        if any(record.one(35)[32:] == bytes([READER]) for record in roles):
            active.remove(member)
    stand += [record for record in records if record.subject == KEYS and record.one(2) in active]
    return active, {hashed for record in stand for hashed in record.fields[12]}


def unlock(vault: Path, seed: bytes) -> tuple[bytes, dict[bytes, bytes], list[Record]]:
    """The name key, the content key of each epoch given to this recovery key, and the roster."""
    agreement, public = private_key(seed, b"coffer/1 agreement key")
    me = b"\2" + private_key(seed, b"coffer/1 signing key")[1] + public
    records = admitted_records(vault, me)
    counted = followed(records)
    revoked = {member for record in counted for member in record.fields[7]}
    name_key = b""
    keys: dict[bytes, bytes] = {}
    for record in records:
        unknown = any(12 < tag < 0x8000 and values for tag, values in record.fields.items())
        newer = not record.subject and (unknown or record.one(1) > b"\0\1")
        if newer and record.one(2) not in revoked:
            if not any(one.subject for one in counted):
                sys.exit(f"{record.path} is of a newer format. Get a newer reader.")
            report(record.path, "it is of a newer format")  # No member alone stops this.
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
    return name_key, keys, records


def unseal(file: BinaryIO, kind: int, keys: dict[bytes, bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each block's plain bytes and True, or as many zeros and False if it is damaged."""
    header = file.read(48)
    if header[:8] != b"COFFER\1" + bytes([kind]) or header[8:24] not in keys:
        raise ValueError("its header is damaged, or this recovery key lacks its epoch")
    key = hkdf(keys[header[8:24]], b"coffer/1 file key" + header)
    for index in count():
        box = file.read(BLOCK + OVERHEAD)
        try:
            yield unbox(key, box, index.to_bytes(8, "big")), True
        except (InvalidTag, ValueError):
            yield bytes(max(0, len(box) - OVERHEAD)), False
        if len(box) < BLOCK + OVERHEAD:
            return


def odd(hashed: bytes) -> bytes:
    """A version's digest, from its SHA-256."""
    return hashed[:7] + bytes([hashed[7] | 1])


def identify(payload: Path) -> tuple[bytes, bytes]:
    """The file id and the digest by which the journal knows a stored file."""
    with payload.open("rb", buffering=0) as file:
        file_id, run = file.read(48)[24:32], b""
        full, rest = divmod(file.seek(0, os.SEEK_END) - 48, BLOCK + OVERHEAD)
        hashed = sha256(file_id + (full * BLOCK + max(0, rest - OVERHEAD)).to_bytes(8, "big"))
        for index in range(full + 1):
            file.seek(48 + index * (BLOCK + OVERHEAD))
            if run != (run := file.read(8)):
                hashed.update(index.to_bytes(8, "big") + run)
    return file_id, odd(hashed.digest())


class Values(BytesIO):
    """Reads the journal's encodings."""

    def take(self, length: int) -> bytes:
        if len(found := self.read(length)) < length:
            raise ValueError("it is cut short")
        return found

    def number(self, length: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(length), "big", signed=signed)

    def counted(self, length: int, each: int = 1) -> bytes:
        return self.take(self.number(length) * each)

    def key(self) -> Key:
        return self.counted(2), self.counted(2)

    def time(self) -> int:
        return self.number(8, signed=True) * 10**9 + self.number(4)

    def more(self) -> bool:
        return self.tell() < len(self.getvalue())


class Note(NamedTuple):
    """What one change or description says of one version. Only a change has a dot."""

    key: Key = (b"", b"")
    file_id: bytes = b""
    digest: bytes = b""
    dot: bytes = b""
    stamp: int = 0
    mode: int = NO_MODE
    extended: bytes = b""
    touched: int = 0
    dated: int = 0
    time: int | None = None

    def given(self, value: Values) -> "Note":
        """This with the attributes that `value` goes on with."""
        stamp, mode, dated, flags = map(value.number, (8, 2, 8, 1))
        time = value.time() if flags & 1 else None
        touched = value.number(8) if flags & 2 else 0
        extended = value.counted(4) if flags & 4 else b""
        return Note(*self[:4], stamp, mode, extended, touched, dated, time)


def merged(notes: list[Note]) -> Note:
    """The later setting of each half."""
    first = max(notes, key=lambda note: note.stamp, default=Note())
    mode = max(notes, key=lambda note: (note.mode != NO_MODE, note.stamp), default=first).mode
    time = max(notes, key=lambda note: note.dated, default=first).time
    return first._replace(mode=mode, time=time)


class Journal:
    """The attributes in the segments that count. It needs no order among them."""

    def __init__(self, vault: Path, records: list[Record], keys: dict[bytes, bytes]) -> None:
        self.keys, self.unreadable, self.unrecorded = keys, 0, 0
        self.notes: dict[object, list[Note]] = defaultdict(list)  # By key, and by file id.
        self.changes: dict[bytes, tuple[bytes, bytes]] = {}  # A dot's digest, and its parents.
        self.sources: dict[tuple[Key, bytes], Key] = {}  # Where a file was renamed from.
        self.shifted: dict[tuple[bytes, int], int] = {}  # By file id and stored time.
        members = {name: member for r in records for name, member in r.adds.items()}
        active, pinned = writers(records)
        start = b"COFFER\1" + bytes([ENVELOPE]) + records[0].id
        folders = (folder for folder in children(vault) if folder.name.startswith("journal"))
        for path in (p for folder in folders for p in children(folder)):
            if ".seg" not in path.name or TEMPORARY.search(path.name):
                continue
            try:
                with path.open("rb") as file:
                    envelope, rs, body = file.read(161), file.read(64), sha256()
                    hashed, author = sha256(envelope).digest(), envelope[40:72]
                    message = b"coffer/1 journal envelope" + hashed
                    if envelope[:40] != start or not signs(members.get(author, b""), message, rs):
                        raise ValueError("no member has signed it")
                    if author in active or hashed in pinned:
                        while piece := file.read(BLOCK):
                            body.update(piece)
                        if body.digest() != envelope[128:160]:
                            raise ValueError("its body is not the signed one")
                        file.seek(161 + 64)
                        self.read(self.opened(file))
            except UNREADABLE:
                self.unreadable += 1

    def opened(self, file: BinaryIO) -> Values:
        blocks = list(unseal(file, BODY, self.keys))
        if not all(sound for _, sound in blocks):
            raise ValueError("it is damaged")
        return Values(b"".join(plain for plain, _ in blocks))

    def read(self, body: Values) -> None:
        notes, change = [], Note()
        while body.more():
            tag, value = body.number(2), Values(body.counted(4))
            if 5 < tag < 0x8000 or tag == 1 and value.number(2) > 1:
                raise ValueError("it is of a newer format")
            if tag in (3, 5):
                dot, when, action = value.take(24), value.number(8) * 1000, value.number(1)
                key, parents, _ = value.key(), value.counted(2, 24), value.take(8)
                change = Note(key, dated=when)  # With no version, it frees the name.
                if value.number(1):
                    version, _, runs = value.take(16), value.counted(2), value.counted(4, 16)
                    change = Note(key, version[:8], odd(sha256(version + runs).digest()), dot)
                    self.changes[dot] = change.digest, parents
                    if action == RENAME_TO and value.number(1):
                        self.sources[key, change.file_id] = value.key()
                # What the first release means by it. Tag 8002 takes the place of this.
                if action in (CREATE, TOUCH):
                    change = change._replace(touched=when, dated=when * (action == TOUCH))
                notes.append([change])
                if tag == 3 and action not in (WRITE, TOUCH):
                    notes[-1].append(Note((key[0], b""), dated=when, time=when * 1000))
            elif tag == 0x8001:
                stored = value.number(8) * 10**9
                self.shifted[change.file_id, stored] = value.time()
            elif tag == 0x8002 and change.dot:
                notes[-1] = [change.given(value)]
            elif tag == 0x8003:
                notes.append([Note(value.key(), value.take(8), value.take(8)).given(value)])
        for note in chain.from_iterable(notes):
            self.notes[note.key].append(note)
            self.notes[note.file_id].append(note)

    def lineage(self, dots: list[bytes]) -> set[bytes]:
        """The digests of these changes, and of all that they replace."""
        found = {}
        while dots:
            if (dot := dots.pop()) in self.changes and dot not in found:
                found[dot], parents = self.changes[dot]
                dots += (parents[at : at + 24] for at in range(0, len(parents), 24))
        return set(found.values())

    def of_file(self, key: Key, payload: Path) -> Note:
        file_id, digest = identify(payload)
        same, at_key = self.notes.get(file_id, []), self.notes.get(key, [])
        own = [note for note in same if note.digest == digest]
        self.unrecorded += not own
        # A version that this one does not descend from, as in a conflict, keeps its own.
        lineage = self.lineage([note.dot for note in own])
        rivals = {note.digest for note in same + at_key if note.dot and lineage} - lineage
        same = [note for note in same if note.digest not in rivals]
        touched = max((note.touched for note in same), default=0)
        if not any(0 <= touched - note.dated < 10**7 for note in at_key if not note.file_id):
            at_key = [note for note in at_key if note.digest not in rivals]  # No editor's save.
        keys = key, self.sources.get((key, file_id))
        choices = [note for note in same if note.key in keys], same, at_key
        first = merged(next((notes for notes in choices if any(n.stamp for n in notes)), []))
        time = merged([note for note in own if note.key in keys and note.dated] or own).time
        if time is None:
            time = self.shifted.get((file_id, payload.stat().st_mtime_ns))
        return first._replace(touched=touched, time=time)

    def of_directory(self, key: Key) -> Note:
        notes = self.notes.get(key, [])  # If none is a description, the stored time is better.
        return merged(notes) if any(note.digest for note in notes) else Note()

    def restore(self, target: Path, stored: Path, key: Key, mode: bool) -> str:
        """Gives `target` its attributes. Returns the cause if an extended one is refused."""
        note = self.of_file(key, stored) if key[1] else self.of_directory(key)
        refusal, extended, stat = "", [], stored.stat()
        try:
            plain = self.opened(BytesIO(note.extended)) if note.extended else Values()
            while plain.more():
                extended.append((plain.counted(1), plain.counted(2)))
        except UNREADABLE:
            self.unreadable += 1
        for name, value in extended:  # Before the mode, which may forbid it.
            try:
                if name.startswith(b"user."):
                    os.setxattr(target, name, value, follow_symlinks=False)
            except (OSError, ValueError, AttributeError) as problem:  # Only Linux has the call.
                refusal = getattr(problem, "strerror", "not supported")
        with suppress(OSError, OverflowError):  # Some drives keep neither times nor modes.
            times = stat.st_atime_ns, stat.st_mtime_ns if note.time is None else note.time
            os.utime(target, ns=times, follow_symlinks=False)
        bits = stat.st_mode & 0o777
        if note.mode != NO_MODE and (note.touched <= note.stamp or bits in (0o644, 0o664, 0o666)):
            bits = note.mode & 0o1777
        with suppress(OSError):
            if mode:
                target.chmod(bits)
        return refusal


class Entry(NamedTuple):
    name: str
    kind: int
    payload: Path
    is_copy: bool
    key: Key


class Recovery:
    def __init__(self, vault: Path, seed: bytes) -> None:
        name_key, self.keys, records = unlock(vault, seed)
        self.journal = Journal(vault, records, self.keys)
        self.vault, self.siv = vault, AESSIV(name_key[32:] + name_key[:32])
        self.folders: dict[str, list[Path]] = defaultdict(list)  # Those not yet walked, by hash.
        for folder in (f for top in children(vault / "d") for f in children(top) if f.is_dir()):
            if not TEMPORARY.search(folder.name):
                for hashed in re.findall("(?=([A-Z2-7]{30}))", folder.name):
                    self.folders[hashed].append(folder)
        self.seen: set[bytes] = set()
        self.made: list[tuple[Path, Path, Key]] = []  # Each with what it was made from.

    def blocks(self, path: Path, kind: int) -> Iterator[tuple[bytes, bool]]:
        with path.open("rb") as file:
            yield from unseal(file, kind, self.keys)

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
        encrypted = urlsafe_b64encode(self.siv.encrypt(os.fsencode(name), [directory]))
        key = directory, encrypted + b".c9r"
        if item.is_file():
            yield Entry(name, FILE, item, item.name != original, key)
        for stem, kind in PAYLOADS.items():
            for path in children(item):
                if stem in path.name and ".c9r" in path.name and not TEMPORARY.search(path.name):
                    is_copy = (item.name, path.name) != (original, f"{stem}.c9r")
                    yield Entry(name, kind, path, is_copy, key)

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
        self.made.append((target, entry.payload, entry.key))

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
            self.made += [(parent, folder, (directory, b"")) for folder in folders[:1]]
            for entry in self.listing(folders, directory):
                target = parent / entry.name
                try:
                    if entry.kind == FILE:
                        self.write_file(entry, target)
                    elif entry.kind == LINK:
                        os.symlink(self.small(entry.payload, LINK), bytes(target))
                        self.made.append((target, entry.payload, entry.key))
                    elif (inner := self.small(entry.payload, DIRECTORY)) not in self.seen:
                        target.mkdir()
                        queue.append((self.take(inner), inner, target))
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

        journal, refused = self.journal, []
        for target, stored, key in reversed(self.made):  # A folder after all that it holds.
            try:
                has_mode = target != output and not target.is_symlink()
                if cause := journal.restore(target, stored, key, has_mode):
                    refused.append((target, cause))
            except UNREADABLE as problem:
                report(target, problem)
        if refused:
            report(
                refused[0][0],
                f"extended attributes were refused ({refused[0][1]}). Entries that lack some:"
                f" {len(refused)}. To keep them, recover onto XFS or Btrfs.",
            )
        if journal.unreadable or journal.unrecorded:
            print(
                f"The journal is incomplete (unreadable parts: {journal.unreadable}, files that it"
                f" lacks: {journal.unrecorded}), so some modes, times and extended attributes may"
                " be earlier ones, or those of the stored files.",
                file=sys.stderr,
            )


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

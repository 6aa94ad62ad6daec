"""Makes SGX quotes and their collateral in Intel's formats, under a root of its own.

quotes.py FOLDER REQUEST_ID NAME[,CHANGE...]... writes root.pem, NAME.quote and NAME.json there.
A change is KEY=VALUE, for a key of USUAL. The folder keeps its root from one run to the next.
"""

import json
import struct
import sys
from datetime import datetime, timedelta, timezone
from hashlib import sha256
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

USUAL = {
    "measurement": "aa" * 32,
    "signer": "bb" * 32,
    "product": "1",
    "version": "3",
    "flags": "5",  # 2 is the debug flag.
    "label": "coffer/1 attested request",
    "tcb": "UpToDate",
    "revoked": "",
}
PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER
NOW = datetime.now(timezone.utc)
START, END = NOW - timedelta(days=1), NOW + timedelta(days=30)
SGX_EXTENSION = "1.2.840.113741.1.13.1"
INTEL_QUOTING_VENDOR = bytes.fromhex("939a7233f79c4ca9940a0db3957f0607")
QUOTING_SIGNER = b"\xcc" * 32
FAMILY = b"\x00\x90\x6e\xd5\x00\x00"


class Holder:
    """A key, and its certificate."""

    def __init__(
        self,
        name: str,
        issuer: "Holder | None" = None,
        signs_others: bool = False,
        extension: x509.ExtensionType | None = None,
        key: ec.EllipticCurvePrivateKey | None = None,
    ) -> None:
        self.key: ec.EllipticCurvePrivateKey = key or ec.generate_private_key(ec.SECP256R1())
        self.name: x509.Name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        above = issuer or self
        builder = x509.CertificateBuilder(
            above.name, self.name, self.key.public_key(), x509.random_serial_number(), START, END
        ).add_extension(x509.BasicConstraints(signs_others, None), True)
        if extension:
            builder = builder.add_extension(extension, False)
        self.certificate = builder.sign(above.key, hashes.SHA256())
        self.chain: str = self.certificate.public_bytes(PEM).decode()
        self.chain += issuer.chain if issuer else ""

    def revocations(self, *holders: "Holder") -> str:
        builder = x509.CertificateRevocationListBuilder(self.name, START, END)
        for holder in holders:
            entry = x509.RevokedCertificateBuilder(holder.certificate.serial_number, START)
            builder = builder.add_revoked_certificate(entry.build())
        builder = builder.add_extension(x509.CRLNumber(1), False)
        return builder.sign(self.key, hashes.SHA256()).public_bytes(DER).hex()


def sign(key: ec.EllipticCurvePrivateKey, message: bytes) -> bytes:
    pair = utils.decode_dss_signature(key.sign(message, ec.ECDSA(hashes.SHA256())))
    return b"".join(number.to_bytes(32, "big") for number in pair)


def der(tag: int, body: bytes) -> bytes:
    return bytes([tag] + [0x81] * (len(body) > 127) + [len(body)]) + body


def platform_extension() -> x509.ExtensionType:
    def field(suffix: str, tag: int, value: bytes) -> bytes:
        return der(0x30, der(6, bytes.fromhex("2a864886f84d010d01" + suffix)) + der(tag, value))

    levels = field("0211", 2, b"\x05") + field("0212", 4, b"\x05" * 16)
    fields = field("01", 4, bytes(16)) + field("02", 0x30, levels) + field("03", 4, bytes(2))
    fields += field("04", 4, FAMILY) + field("05", 10, b"\0")
    return x509.UnrecognizedExtension(x509.ObjectIdentifier(SGX_EXTENSION), der(0x30, fields))


def report(
    flags: int, measurement: bytes, signer: bytes, product: int, version: int, data: bytes
) -> bytes:
    layout = "<48xQ8x32s32x32s96xHH60x64s"
    return struct.pack(layout, flags, measurement, signer, product, version, data)


def quote(platform: Holder, request: str, given: dict[str, str]) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    point = key.public_key().public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )[1:]
    signed = struct.pack("<HHIHH16s20x", 3, 2, 0, 8, 5, INTEL_QUOTING_VENDOR) + report(
        int(given["flags"]),
        bytes.fromhex(given["measurement"]),
        bytes.fromhex(given["signer"]),
        int(given["product"]),
        int(given["version"]),
        bytes.fromhex(request) + given["label"].encode(),
    )
    quoting = report(0x11, bytes(32), QUOTING_SIGNER, 1, 8, sha256(point + bytes(32)).digest())
    chain = platform.chain.encode()
    proof = sign(key, signed) + point + quoting + sign(platform.key, quoting)
    proof += struct.pack("<H32xHI", 32, 5, len(chain)) + chain
    return signed + struct.pack("<I", len(proof)) + proof


def statement(
    name: str, signer: Holder, level: object, status: str, **fields: object
) -> dict[str, str]:
    start, end = (time.strftime("%Y-%m-%dT%H:%M:%SZ") for time in (START, END))
    levels = [{"tcb": level, "tcbDate": start, "tcbStatus": status}]
    if status != "UpToDate":
        levels[0]["advisoryIDs"] = ["TEST-SA-1"]
    text = json.dumps(
        dict(fields, issueDate=start, nextUpdate=end, tcbEvaluationDataNumber=1, tcbLevels=levels)
    )
    return {
        name: text,
        name + "_signature": sign(signer.key, text.encode()).hex(),
        name + "_issuer_chain": signer.chain,
    }


def collateral(
    root: Holder, issuer: Holder, platform: Holder, given: dict[str, str]
) -> dict[str, str]:
    signer = Holder("Test TCB signing", root)
    level = {"sgxtcbcomponents": [{"svn": 5}] * 16, "pcesvn": 5}
    of_platform = dict(id="SGX", version=3, fmspc=FAMILY.hex(), pceId="0000", tcbType=0)
    of_quoting = dict(id="QE", version=2, mrsigner=QUOTING_SIGNER.hex(), isvprodid=1)
    of_quoting.update(miscselect="00" * 4, miscselectMask="ff" * 4)
    of_quoting.update(attributes="11" + "00" * 15, attributesMask="fb" + "ff" * 7 + "00" * 8)
    return {
        "root_ca_crl": root.revocations(),
        "pck_crl": issuer.revocations(*[platform] * bool(given["revoked"])),
        "pck_crl_issuer_chain": issuer.chain,
        **statement("tcb_info", signer, level, given["tcb"], **of_platform),
        **statement("qe_identity", signer, {"isvsvn": 8}, "UpToDate", **of_quoting),
    }


def main(folder: str, request: str, *cases: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    key = ec.derive_private_key(
        int.from_bytes(sha256(folder.encode()).digest()[:31], "big"), ec.SECP256R1()
    )
    root = Holder("Test SGX root", signs_others=True, key=key)
    if not Path(folder, "root.pem").exists():
        Path(folder, "root.pem").write_text(root.chain)
    issuer = Holder("Test SGX PCK Processor CA", root, signs_others=True)
    for case in cases:
        name, *changes = case.split(",")
        given = {**USUAL, **dict(change.split("=") for change in changes)}
        platform = Holder("Test SGX PCK certificate", issuer, extension=platform_extension())
        Path(folder, name + ".quote").write_bytes(quote(platform, request, given))
        Path(folder, name + ".json").write_text(
            json.dumps(collateral(root, issuer, platform, given))
        )


main(*sys.argv[1:])

#include "record.h"

namespace coffer {

Record::Record(RecordKind kind, View body) : kind_(kind), body_(body.begin(), body.end()) {
  id_ = platform::sha256(hashed_part());
}

Record Record::decode(View bytes, RecordKind kind) {
  require(bytes.size() <= COFFER_MAX_RECORD_SIZE, COFFER_DAMAGED);
  require(same(bytes.take(kPreambleSize), preamble(static_cast<uint8_t>(kind))), COFFER_DAMAGED);
  Record record(kind, bytes.take(bytes.take_number(4)));
  while (!bytes.empty()) {
    const Hash signer = bytes.take<kHashSize>();
    require(record.signatures_.empty() || record.signatures_.rbegin()->first < signer,
            COFFER_DAMAGED);
    record.signatures_.emplace(signer, bytes.take<kSignatureSize>());
  }
  return record;
}

Record& Record::sign(const Identity& signer) {
  signatures_[signer.member().id()] =
      platform::p256_sign(signer.signing.private_key, signed_message());
  return *this;
}

Bytes Record::encode() const {
  Bytes bytes = hashed_part();
  for (const auto& [signer, signature] : signatures_) {
    bytes = join({bytes, signer, signature});
  }
  return bytes;
}

bool Record::signed_by(const Member& member) const {
  const auto found = signatures_.find(member.id());
  return found != signatures_.end() &&
         platform::p256_verify(member.signing, signed_message(), found->second);
}

Bytes Record::hashed_part() const {
  return join({preamble(static_cast<uint8_t>(kind_)), big_endian<4>(body_.size()), body_});
}

Bytes Record::signed_message() const {
  return kind_ == RecordKind::kRoster ? join({text("coffer/1 roster record"), id_})
                                      : join({text("coffer/1 request"), id_});
}

}  // namespace coffer

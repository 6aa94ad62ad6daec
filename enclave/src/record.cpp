#include "record.h"

namespace coffer {
namespace {

constexpr uint8_t kRecordKind = 16;

Fields decode_fields(View bytes) {
  Fields fields;
  while (!bytes.empty()) {
    const auto tag = static_cast<Tag>(bytes.take_number(2));
    const View value = bytes.take(bytes.take_number(4));
    Fields::value_type field(tag, join({value}));
    require(fields.empty() || *fields.rbegin() < field, COFFER_DAMAGED);
    fields.insert(fields.end(), std::move(field));
  }
  return fields;
}

}  // namespace

Body Body::decode(View bytes) {
  const Fields fields = decode_fields(bytes);
  require(!fields.empty() && fields.begin()->first == Tag::kReaderVersion, COFFER_DAMAGED);
  Body body;
  for (const auto& [tag, content] : fields) {
    View value = content;
    switch (tag) {
      case Tag::kReaderVersion:
        require(value.size() == 2, COFFER_DAMAGED);
        require(value.take_number(2) <= kFormatVersion, COFFER_TOO_NEW);
        break;
      case Tag::kParent:
        require(value.size() == kHashSize, COFFER_DAMAGED);
        body.parents.insert(value.take<kHashSize>());
        break;
      case Tag::kMember:
        body.members.push_back(Member::decode(value));
        break;
      case Tag::kKeyring: {
        const Hash recipient = value.take<kHashSize>();
        require(body.keyrings.emplace(recipient, join({value})).second, COFFER_DAMAGED);
        break;
      }
      default:
        require(tag >= Tag::kFirstIgnorable, COFFER_TOO_NEW);
    }
  }
  return body;
}

Fields Body::fields() const {
  Fields all{{Tag::kReaderVersion, join({big_endian<2>(kFormatVersion)})}};
  for (const Hash& parent : parents) {
    all.emplace(Tag::kParent, join({parent}));
  }
  for (const Member& member : members) {
    all.emplace(Tag::kMember, member.encode());
  }
  for (const auto& [recipient, wrapped] : keyrings) {
    all.emplace(Tag::kKeyring, join({recipient, wrapped}));
  }
  return all;
}

Record::Record(View body) : body_(body.begin(), body.end()) {
  id_ = platform::sha256(hashed_part());
}

Record Record::decode(View bytes) {
  require(bytes.size() <= COFFER_MAX_RECORD_SIZE, COFFER_DAMAGED);
  require(same(bytes.take(kPreambleSize), preamble(kRecordKind)), COFFER_DAMAGED);
  Record record(bytes.take(bytes.take_number(4)));
  while (!bytes.empty()) {
    const Hash signer = bytes.take<kHashSize>();
    require(record.signatures_.empty() || record.signatures_.rbegin()->first < signer,
            COFFER_DAMAGED);
    record.signatures_.emplace(signer, bytes.take<kSignatureSize>());
  }
  return record;
}

Record Record::sign(const Fields& fields, const Identity& signer) {
  Bytes body;
  for (const auto& [tag, value] : fields) {
    body =
        join({body, big_endian<2>(static_cast<uint16_t>(tag)), big_endian<4>(value.size()), value});
  }
  Record record(body);
  record.signatures_.emplace(signer.member().id(), platform::p256_sign(signer.signing.private_key,
                                                                       record.signed_message()));
  return record;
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
  return join({preamble(kRecordKind), big_endian<4>(body_.size()), body_});
}

Bytes Record::signed_message() const { return join({text("coffer/1 roster record"), id_}); }

}  // namespace coffer

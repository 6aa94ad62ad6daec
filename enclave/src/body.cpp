#include "body.h"

namespace coffer {
namespace {

// Takes from `value` what the field holds.
void read_field(Tag tag, View& value, Body& body) {
  switch (tag) {
    case Tag::kReaderVersion:
      require(value.take_number(2) <= kFormatVersion, COFFER_TOO_NEW);
      break;
    case Tag::kAuthor:
      body.author = value.take<kHashSize>();
      break;
    case Tag::kTime:
      body.time = value.take_number(sizeof body.time);
      break;
    case Tag::kVault:
      body.vault_id = value.take<kHashSize>();
      break;
    case Tag::kParent:
      body.parents.insert(value.take<kHashSize>());
      break;
    case Tag::kAdded: {
      const Member member = Member::decode(value.take(1 + 2 * kPublicKeySize));
      require(value.size() <= COFFER_MAX_NAME_SIZE, COFFER_DAMAGED);
      body.added.push_back({member, join({value.take(value.size())})});
      break;
    }
    case Tag::kRevoked:
      body.revoked.insert(value.take<kHashSize>());
      break;
    case Tag::kPinned:
      body.pinned.insert(value.take<kHashSize>());
      break;
    case Tag::kEpoch:
      body.keys.epochs.insert(value.take<kEpochSize>());
      break;
    case Tag::kKeyring:
      body.keys.box = join({value.take(value.size())});
      break;
    case Tag::kWrap: {
      const Hash recipient = value.take<kHashSize>();
      body.keys.wraps[recipient] = join({value.take(value.size())});
      break;
    }
    case Tag::kNameKey:
      body.name_key_commitment = value.take<kHashSize>();
      break;
    case Tag::kBound:
      body.bound = true;
      break;
    default:
      require(tag >= Tag::kFirstIgnorable, COFFER_TOO_NEW);
      value = {};
  }
}

}  // namespace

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

Fields without_ignorable(Fields fields) {
  fields.erase(fields.lower_bound({Tag::kFirstIgnorable, {}}), fields.end());
  return fields;
}

Bytes encode_fields(const Fields& fields) {
  Bytes bytes;
  for (const auto& [tag, value] : fields) {
    const Bytes field =
        join({big_endian<2>(static_cast<uint16_t>(tag)), big_endian<4>(value.size()), value});
    bytes.insert(bytes.end(), field.begin(), field.end());
  }
  return bytes;
}

Body Body::decode(View bytes) {
  Fields fields = decode_fields(bytes);
  Body body;
  for (const auto& [tag, content] : fields) {
    View value = content;
    read_field(tag, value, body);
  }
  // Writing it again shows any field that is missing, repeated or too long.
  require(without_ignorable(body.fields()) == without_ignorable(std::move(fields)), COFFER_DAMAGED);
  return body;
}

Fields Body::fields() const {
  Fields all;
  const auto put = [&](Tag tag, View value) { all.emplace(tag, join({value})); };
  put(Tag::kReaderVersion, big_endian<2>(kFormatVersion));
  put(Tag::kAuthor, author);
  put(Tag::kTime, big_endian<sizeof time>(time));
  if (vault_id != Hash{}) {
    put(Tag::kVault, vault_id);
  }
  for (const Hash& parent : parents) {
    put(Tag::kParent, parent);
  }
  for (const Entrant& entrant : added) {
    put(Tag::kAdded, join({entrant.member.encode(), entrant.name}));
  }
  for (const Hash& member : revoked) {
    put(Tag::kRevoked, member);
  }
  for (const Hash& segment : pinned) {
    put(Tag::kPinned, segment);
  }
  for (const Epoch& epoch : keys.epochs) {
    put(Tag::kEpoch, epoch);
  }
  if (!keys.box.empty()) {
    put(Tag::kKeyring, keys.box);
  }
  for (const auto& [recipient, wrapped] : keys.wraps) {
    put(Tag::kWrap, join({recipient, wrapped}));
  }
  if (name_key_commitment != Hash{}) {
    put(Tag::kNameKey, name_key_commitment);
  }
  if (bound) {
    put(Tag::kBound, {});
  }
  if (!witness.empty()) {
    put(Tag::kWitness, witness);
  }
  return all;
}

Hash Body::origin() const {
  Bytes ids(author.begin(), author.end());
  for (const Hash& parent : parents) {
    ids.insert(ids.end(), parent.begin(), parent.end());
  }
  return platform::sha256(ids);
}

void Body::carry(const Keyring& keyring, const std::vector<Member>& recipients) {
  keys = keyring.pack(origin(), recipients);
  bound = true;
}

Request Request::verify(const Record& record) {
  const Body body = Body::decode(record.body());
  require(body.added.size() == 1, COFFER_DAMAGED);
  const Entrant& device = body.added.front();
  require(device.member.role == Role::kDevice && device.member.id() == body.author &&
              record.signed_by(device.member),
          COFFER_DAMAGED);
  return {body.vault_id, device, body.time};
}

Record Request::sign(const Identity& identity) const {
  Body body;
  body.author = device.member.id();
  body.time = time;
  body.vault_id = vault_id;
  body.added = {device};
  return Record(RecordKind::kRequest, encode_fields(body.fields())).sign(identity);
}

}  // namespace coffer

// What roster records and requests say; docs/vault-format.md defines the encoding.
#pragma once

#include <set>
#include <utility>

#include "keyring.h"
#include "record.h"

namespace coffer {

enum class Tag : uint16_t {
  kReaderVersion = 1,
  kAuthor = 2,
  kTime = 3,
  kVault = 4,
  kParent = 5,
  kAdded = 6,
  kRevoked = 7,
  kEpoch = 8,
  kKeyring = 9,
  kWrap = 10,
  kNameKey = 11,
  kPinned = 12,
  kFirstIgnorable = 0x8000,
  kBound = 0x8001,
  kWitness = 0x8002,
};

// The order of this set is the canonical order of a body.
using Fields = std::set<std::pair<Tag, Bytes>>;

Fields decode_fields(View bytes);
Fields without_ignorable(Fields fields);
Bytes encode_fields(const Fields& fields);

// A member that is to be added.
struct Entrant {
  Member member;
  Bytes name;
};

// An id that is all zeros is absent.
struct Body {
  // Fails as COFFER_TOO_NEW if it takes a later version to understand.
  static Body decode(View bytes);
  Fields fields() const;
  // Stands for its author and its parents, which its keyring is bound to.
  Hash origin() const;
  // Call this once the author and the parents are set.
  void carry(const Keyring& keyring, const std::vector<Member>& recipients);

  Hash author{};
  uint64_t time = 0;
  Hash vault_id{};  // in all but the first record
  std::set<Hash> parents;
  std::vector<Entrant> added;
  std::set<Hash> revoked;
  std::set<Hash> pinned;
  Parcel keys;
  bool bound = false;  // its author's word that the keyring is, for those who cannot look inside
  Hash name_key_commitment{};  // in the first record alone
  Bytes witness;               // a setting that is only written here; empty for none
};

// A device's wish to be enrolled.
struct Request {
  // Fails as COFFER_DAMAGED unless the device has signed it.
  static Request verify(const Record& record);
  Record sign(const Identity& identity) const;

  Hash vault_id;
  Entrant device;
  uint64_t time;
};

}  // namespace coffer

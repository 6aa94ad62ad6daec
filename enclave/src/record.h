// The encoding of roster records; docs/vault-format.md defines it.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "keys.h"

namespace coffer {

enum class Tag : uint16_t {
  kReaderVersion = 1,
  kParent = 2,
  kMember = 3,
  kKeyring = 4,
  kFirstIgnorable = 0x8000,
};

// The order of this set is the canonical order of a body.
using Fields = std::set<std::pair<Tag, Bytes>>;

// What a record says.
struct Body {
  // Fails as COFFER_TOO_NEW if it takes a later version to understand.
  static Body decode(View bytes);
  Fields fields() const;

  std::set<Hash> parents;
  std::vector<Member> members;
  std::map<Hash, Bytes> keyrings;  // wrapped, by the id of the recipient
};

// A body and its signatures. Every version can check these, even if it cannot read the body.
class Record {
 public:
  static Record decode(View bytes);
  static Record sign(const Fields& fields, const Identity& signer);

  Bytes encode() const;
  const Hash& id() const { return id_; }
  Body body() const { return Body::decode(body_); }
  const std::map<Hash, Signature>& signatures() const { return signatures_; }
  bool signed_by(const Member& member) const;

 private:
  explicit Record(View body);
  Bytes hashed_part() const;
  Bytes signed_message() const;

  Bytes body_;
  Hash id_{};
  std::map<Hash, Signature> signatures_;  // by the id of the signer
};

}  // namespace coffer

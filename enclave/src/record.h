// The signed envelope of roster records and requests; docs/vault-format.md defines it.
#pragma once

#include <map>

#include "keys.h"

namespace coffer {

enum class RecordKind : uint8_t { kRoster = 16, kRequest = 18 };

// A body and its signatures. Every version can check these, even if it cannot read the body.
class Record {
 public:
  Record(RecordKind kind, View body);
  static Record decode(View bytes, RecordKind kind = RecordKind::kRoster);

  Record& sign(const Identity& signer);
  void replace_signatures(std::map<Hash, Signature> all) { signatures_ = std::move(all); }
  Bytes encode() const;

  const Hash& id() const { return id_; }
  View body() const { return body_; }
  const std::map<Hash, Signature>& signatures() const { return signatures_; }
  bool signed_by(const Member& member) const;

 private:
  Bytes hashed_part() const;
  Bytes signed_message() const;

  RecordKind kind_;
  Bytes body_;
  Hash id_{};
  std::map<Hash, Signature> signatures_;  // by the id of the signer
};

}  // namespace coffer

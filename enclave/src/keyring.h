// The name key and the content keys of one vault, as far as one member holds them.
#pragma once

#include <map>
#include <set>

#include "keys.h"

namespace coffer {

constexpr size_t kEpochSize = COFFER_EPOCH_SIZE;
using Epoch = Fixed<kEpochSize>;

// A keyring encrypted to some members.
struct Parcel {
  std::set<Epoch> epochs;       // what it claims to hold, for those who cannot look inside
  Bytes box;                    // the keys, under a key made for this parcel
  std::map<Hash, Bytes> wraps;  // that key, by the id of the member that it is wrapped to
};

class Keyring {
 public:
  static Keyring generate();
  // Fails as COFFER_DAMAGED unless the parcel holds just the epochs that it claims, or if it was
  // packed for a record of another origin.
  static Keyring unpack(const Parcel& parcel, const Hash& origin, const Identity& recipient);
  Parcel pack(const Hash& origin, const std::vector<Member>& recipients) const;
  // Whether each of these members opens the parcel as `checker` does, to keys of this vault.
  bool reaches(const Parcel& parcel, const Hash& origin, const Identity& checker,
               const std::vector<Member>& members) const;

  // This keyring's name key, and the content keys of both.
  Keyring with(const Keyring& other) const;

  View name_key() const { return {keys_.data(), COFFER_NAME_KEY_SIZE}; }
  // Names the name key in public, so that no member can hand out another.
  Hash name_key_commitment() const;
  const std::vector<Epoch>& epochs() const { return epochs_; }
  View content_key(const Epoch& epoch) const;

 private:
  explicit Keyring(SecretBytes keys);
  View content_key_at(size_t index) const;

  SecretBytes keys_;           // the name key, then each content key
  std::vector<Epoch> epochs_;  // one for each content key, in the same order: ascending
};

}  // namespace coffer

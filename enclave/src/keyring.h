// The name key and the content keys of one vault.
#pragma once

#include "keys.h"

namespace coffer {

constexpr size_t kEpochSize = 16;
using Epoch = Fixed<kEpochSize>;

class Keyring {
 public:
  static Keyring generate();
  static Keyring unwrap(View wrapped, const Identity& recipient);

  // Encrypts the whole keyring to a member's agreement key.
  Bytes wrap(const Member& recipient) const;

  View name_key() const { return {keys_.data(), COFFER_NAME_KEY_SIZE}; }
  // The epoch that new files are sealed under.
  const Epoch& current_epoch() const { return epochs_.back(); }
  View content_key(const Epoch& epoch) const;

 private:
  explicit Keyring(SecretBytes keys);
  View content_key_at(size_t index) const;

  SecretBytes keys_;           // the name key, then each content key
  std::vector<Epoch> epochs_;  // one for each content key, in the same order
};

}  // namespace coffer

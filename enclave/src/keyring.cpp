#include "keyring.h"

#include <utility>

namespace coffer {
namespace {

Key wrapping_key(const Key& shared, const PublicKey& ephemeral, const PublicKey& recipient) {
  return platform::hkdf_sha256(shared, {},
                               join({text("coffer/1 keyring wrap"), ephemeral, recipient}));
}

}  // namespace

Keyring::Keyring(SecretBytes keys) : keys_(std::move(keys)) {
  require(keys_.size() > COFFER_NAME_KEY_SIZE && keys_.size() % COFFER_KEY_SIZE == 0,
          COFFER_DAMAGED);
  const size_t count = (keys_.size() - COFFER_NAME_KEY_SIZE) / COFFER_KEY_SIZE;
  for (size_t i = 0; i < count; ++i) {
    const Key commitment = platform::hkdf_sha256(content_key_at(i), {}, text("coffer/1 epoch"));
    epochs_.push_back(View(commitment).take<kEpochSize>());
  }
}

Keyring Keyring::generate() {
  SecretBytes keys(COFFER_NAME_KEY_SIZE + COFFER_KEY_SIZE);
  platform::random(keys.data(), keys.size());
  return Keyring(std::move(keys));
}

Keyring Keyring::unwrap(View wrapped, const Identity& recipient) {
  const PublicKey ephemeral = wrapped.take<kPublicKeySize>();
  const Key shared = platform::p256_agree(recipient.agreement.private_key, ephemeral);
  const Key key = wrapping_key(shared, ephemeral, recipient.agreement.public_key);
  return Keyring(open_box(key, wrapped, COFFER_DAMAGED));
}

Bytes Keyring::wrap(const Member& recipient) const {
  const KeyPair ephemeral(random_key(), text("coffer/1 ephemeral key"));
  const Key shared = platform::p256_agree(ephemeral.private_key, recipient.agreement);
  const Key key = wrapping_key(shared, ephemeral.public_key, recipient.agreement);
  return join({ephemeral.public_key, seal_box(key, keys_)});
}

View Keyring::content_key(const Epoch& epoch) const {
  const auto found = std::find(epochs_.begin(), epochs_.end(), epoch);
  require(found != epochs_.end(), COFFER_UNKNOWN_EPOCH);
  return content_key_at(static_cast<size_t>(found - epochs_.begin()));
}

View Keyring::content_key_at(size_t index) const {
  return {keys_.data() + COFFER_NAME_KEY_SIZE + index * COFFER_KEY_SIZE, COFFER_KEY_SIZE};
}

}  // namespace coffer

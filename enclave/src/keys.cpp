#include "keys.h"

namespace coffer {

Fixed<kPreambleSize> preamble(uint8_t kind) {
  return {'C', 'O', 'F', 'F', 'E', 'R', kFormatVersion, kind};
}

Key random_key() {
  Key key;
  platform::random(key.data(), key.size());
  return key;
}

Bytes seal_box(const Key& key, View plain) {
  Nonce nonce{};
  platform::random(nonce.data(), nonce.size());
  return seal_box(key, nonce, plain);
}

Bytes seal_box(const Key& key, const Nonce& nonce, View plain) {
  Bytes box(plain.size() + kBoxOverhead);
  std::copy(nonce.begin(), nonce.end(), box.begin());
  platform::Gcm(key).seal(nonce, {}, plain, box.data() + kNonceSize);
  return box;
}

SecretBytes open_box(const Key& key, View box, coffer_status otherwise) {
  require(box.size() >= kBoxOverhead, COFFER_DAMAGED);
  SecretBytes plain(box.size() - kBoxOverhead);
  const Nonce nonce = box.take<kNonceSize>();
  require(platform::Gcm(key).open(nonce, {}, box, plain.data()), otherwise);
  return plain;
}

KeyPair::KeyPair(const Key& seed, View purpose) {
  // One candidate in 2^32 is not a valid scalar; reducing it instead would bias the key.
  uint64_t attempt = 0;
  do {
    private_key = platform::hkdf_sha256(seed, {}, join({purpose, big_endian<1>(attempt++)}));
  } while (!platform::p256_public_key(private_key, public_key));
}

Member Member::decode(View bytes) {
  const auto role = static_cast<Role>(bytes.take_number(1));
  require(role == Role::kDevice || role == Role::kRecovery, COFFER_DAMAGED);
  const PublicKey signing = bytes.take<kPublicKeySize>();
  const PublicKey agreement = bytes.take<kPublicKeySize>();
  require(bytes.empty(), COFFER_DAMAGED);
  return {role, signing, agreement};
}

Bytes Member::encode() const {
  return join({big_endian<1>(static_cast<uint8_t>(role)), signing, agreement});
}

Hash Member::id() const { return platform::sha256(join({text("coffer/1 member id"), encode()})); }

Identity::Identity(Role member_role, const Key& seed)
    : role(member_role),
      signing(seed, text("coffer/1 signing key")),
      agreement(seed, text("coffer/1 agreement key")) {}

}  // namespace coffer

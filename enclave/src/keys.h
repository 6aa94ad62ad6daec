// Members' keys, and the small sealed box that slots and wrapped keyrings share.
#pragma once

#include "platform.h"

namespace coffer {

constexpr uint8_t kFormatVersion = 1;
constexpr size_t kPreambleSize = 8;
constexpr size_t kBoxOverhead = kNonceSize + kTagSize;

// The eight bytes that start everything in a vault: magic, version and kind.
Fixed<kPreambleSize> preamble(uint8_t kind);

Key random_key();

// A box is a random nonce, the ciphertext and the tag.
Bytes seal_box(const Key& key, View plain);
// For a key that seals nothing else.
Bytes seal_box(const Key& key, const Nonce& nonce, View plain);
SecretBytes open_box(const Key& key, View box, coffer_status otherwise);

struct KeyPair {
  // Always the same pair for one seed and purpose.
  KeyPair(const Key& seed, View purpose);

  Key private_key;
  PublicKey public_key{};
};

enum class Role : uint8_t { kDevice = 1, kRecovery = 2 };

// What the roster knows of a device or a recovery key.
struct Member {
  static Member decode(View bytes);
  Bytes encode() const;
  Hash id() const;

  Role role;
  PublicKey signing;
  PublicKey agreement;
};

// A member with its private keys.
struct Identity {
  Identity(Role member_role, const Key& seed);
  Member member() const { return {role, signing.public_key, agreement.public_key}; }

  Role role;
  KeyPair signing;
  KeyPair agreement;
};

}  // namespace coffer

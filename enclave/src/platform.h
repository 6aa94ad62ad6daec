// All that the enclave needs from the place where it runs. No other file names a crypto library.
// Every function throws Failure when the platform does.
#pragma once

#include "bytes.h"

namespace coffer {

namespace platform {
void wipe(void* memory, size_t size);
// Zeroed bytes in the memory that this platform guards best. Releasing wipes them.
uint8_t* allocate_secret(size_t size);
void release_secret(uint8_t* memory, size_t size) noexcept;
}  // namespace platform

// Key material of a size known only at run time. It never grows, so it leaves no copy behind.
class SecretBytes {
 public:
  explicit SecretBytes(size_t size) : data_(platform::allocate_secret(size)), size_(size) {}
  SecretBytes(const SecretBytes&) = delete;
  SecretBytes(SecretBytes&& other) noexcept : data_(other.data_), size_(other.size_) {
    other.data_ = nullptr;
    other.size_ = 0;
  }
  SecretBytes& operator=(const SecretBytes&) = delete;
  ~SecretBytes() { platform::release_secret(data_, size_); }

  uint8_t* data() { return data_; }
  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  uint8_t* data_;
  size_t size_;
};

// Fixed-size key material. The bytes are in guarded memory wherever the object itself is.
template <size_t N>
class Secret {
 public:
  Secret() = default;
  explicit Secret(View bytes) {
    require(bytes.size() == N, COFFER_BAD_ARGUMENT);
    std::copy(bytes.begin(), bytes.end(), begin());
  }
  Secret(const Secret& other) : Secret(View(other)) {}
  Secret& operator=(const Secret& other) {
    if (this != &other) {
      std::copy(other.begin(), other.end(), begin());
    }
    return *this;
  }

  uint8_t* data() { return bytes_.data(); }
  const uint8_t* data() const { return bytes_.data(); }
  constexpr size_t size() const { return N; }
  uint8_t* begin() { return data(); }
  const uint8_t* begin() const { return data(); }
  uint8_t* end() { return data() + N; }
  const uint8_t* end() const { return data() + N; }

 private:
  SecretBytes bytes_{N};
};

constexpr size_t kNonceSize = 12;
constexpr size_t kTagSize = 16;
constexpr size_t kPublicKeySize = 65;
constexpr size_t kSignatureSize = 64;
constexpr size_t kHashSize = 32;

using Key = Secret<COFFER_KEY_SIZE>;
using Hash = Fixed<kHashSize>;
using Nonce = Fixed<kNonceSize>;
using PublicKey = Fixed<kPublicKeySize>;  // P-256, uncompressed SEC 1
using Signature = Fixed<kSignatureSize>;  // r then s, big-endian

namespace platform {

// Asks the kernel or the CPU each time: a restored VM would repeat a generator of our own.
void random(uint8_t* out, size_t size);

// Gives way to another thread, as far as the platform can.
void yield();

void new_device(coffer_device& device);
Key device_secret(const coffer_device& device);
// A secret whose slot may never leave the enclave, which only SGX can make. Whether a device is
// truly one shows when its secret is taken.
void new_confined_device(coffer_device& device);
bool is_confined(const coffer_device& device);
// And under this enclave's and this microcode's versions: the key of earlier ones may have leaked.
bool is_confined_as_of_now(const coffer_device& device);

Hash sha256(View message);
Key hkdf_sha256(View key, View salt, View info);

// AES-256-GCM under one key. Sealed bytes are the ciphertext, then the tag.
class Gcm {
 public:
  explicit Gcm(const Key& key);
  Gcm(const Gcm&) = delete;
  Gcm& operator=(const Gcm&) = delete;
  ~Gcm();

  void seal(const Nonce& nonce, View associated, View plain, uint8_t* sealed);
  // Returns false, with `plain` wiped, unless the tag holds.
  [[nodiscard]] bool open(const Nonce& nonce, View associated, View sealed, uint8_t* plain);

 private:
  void* state_;
};

// Private keys are big-endian scalars. Returns false for zero and from the group order upwards.
[[nodiscard]] bool p256_public_key(const Key& private_key, PublicKey& public_key);
// The x coordinate of the shared point. Fails as COFFER_DAMAGED if `peer` is not on the curve.
Key p256_agree(const Key& private_key, const PublicKey& peer);
// ECDSA with SHA-256.
Signature p256_sign(const Key& private_key, View message);
[[nodiscard]] bool p256_verify(const PublicKey& public_key, View message,
                               const Signature& signature);

}  // namespace platform
}  // namespace coffer

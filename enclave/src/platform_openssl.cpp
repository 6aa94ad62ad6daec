// The platform for an enclave that is an ordinary library in the vault process.
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/obj_mac.h>
#include <openssl/param_build.h>
#include <sched.h>
#include <sys/random.h>

#include <cerrno>
#include <memory>

#include "coffer/key_memory.h"
#include "openssl_memory.h"
#include "platform.h"

namespace coffer::platform {
namespace {

constexpr int kScalarSize = 32;
constexpr size_t kMaxDerSignatureSize = 72;

void check(int result) { require(result > 0, COFFER_PLATFORM_FAILED); }

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <typename T>
Owned<T> own(T* object, void (*release)(T*)) {
  require(object != nullptr, COFFER_PLATFORM_FAILED);
  return {object, release};
}

int length(View bytes) { return static_cast<int>(bytes.size()); }

OSSL_PARAM octets(const char* name, View bytes) {
  // OpenSSL only reads the bytes, and refuses a null pointer even for none.
  const uint8_t* data = bytes.empty() ? text("").data() : bytes.data();
  return OSSL_PARAM_construct_octet_string(name, const_cast<uint8_t*>(data), bytes.size());
}

Owned<BIGNUM> scalar(const Key& key) {
  auto number = own(BN_secure_new(), BN_clear_free);
  require(BN_bin2bn(key.data(), kScalarSize, number.get()) != nullptr, COFFER_PLATFORM_FAILED);
  BN_set_flags(number.get(), BN_FLG_CONSTTIME);
  return number;
}

// Returns null if OpenSSL refuses the key.
Owned<EVP_PKEY> import_key(OSSL_PARAM_BLD* builder, int selection) {
  check(OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0));
  const auto params = own(OSSL_PARAM_BLD_to_param(builder), OSSL_PARAM_free);
  const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr), EVP_PKEY_CTX_free);
  check(EVP_PKEY_fromdata_init(context.get()));
  EVP_PKEY* key = nullptr;
  EVP_PKEY_fromdata(context.get(), &key, selection, params.get());
  return {key, EVP_PKEY_free};
}

Owned<EVP_PKEY> import_private(const Key& key) {
  const auto number = scalar(key);
  const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  check(OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY, number.get()));
  return own(import_key(builder.get(), EVP_PKEY_KEYPAIR).release(), EVP_PKEY_free);
}

Owned<EVP_PKEY> import_public(const PublicKey& key) {
  if (key[0] != POINT_CONVERSION_UNCOMPRESSED) {
    return {nullptr, EVP_PKEY_free};
  }
  const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  check(OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, key.data(),
                                         key.size()));
  return import_key(builder.get(), EVP_PKEY_PUBLIC_KEY);
}

// Runs GCM up to its tag, in either direction.
void transform(EVP_CIPHER_CTX* context, bool encrypt, const Nonce& nonce, View associated,
               View input, uint8_t* output) {
  int written = 0;
  check(EVP_CipherInit_ex2(context, nullptr, nullptr, nonce.data(), encrypt ? 1 : 0, nullptr));
  if (!associated.empty()) {
    check(EVP_CipherUpdate(context, nullptr, &written, associated.data(), length(associated)));
  }
  if (!input.empty()) {
    check(EVP_CipherUpdate(context, output, &written, input.data(), length(input)));
  }
}

bool finish(EVP_CIPHER_CTX* context) {
  Fixed<kTagSize> unused{};
  int written = 0;
  return EVP_CipherFinal_ex(context, unused.data(), &written) > 0;
}

// OpenSSL builds lasting tables when it first does something. Doing each thing once with a key of
// no value keeps those out of key memory, which they would pin until the process ends.
void rehearse_symmetric() {
  const Key key;
  Fixed<kTagSize> tag{};
  Gcm(hkdf_sha256(key, key, key)).seal({}, {}, {}, tag.data());
}

void rehearse_p256() {
  Key key;
  *key.begin() = 1;
  PublicKey public_key{};
  require(p256_public_key(key, public_key), COFFER_PLATFORM_FAILED);
  p256_agree(key, public_key);
  p256_sign(key, public_key);
}

using SymmetricScope = OpensslKeyScope<rehearse_symmetric>;

// Also drops this thread's random generator and error queue, which would outlive the scope.
struct P256Scope : OpensslKeyScope<rehearse_p256> {
  ~P256Scope() { OPENSSL_thread_stop(); }
};

}  // namespace

uint8_t* allocate_secret(size_t size) {
  void* memory = key_memory::allocate(size);
  require(memory != nullptr, COFFER_OUT_OF_MEMORY);
  return static_cast<uint8_t*>(memory);
}

void release_secret(uint8_t* memory, size_t /*size*/) noexcept { key_memory::release(memory); }

void wipe(void* memory, size_t size) {
  if (size > 0) {
    OPENSSL_cleanse(memory, size);
  }
}

void random(uint8_t* out, size_t size) {
  while (size > 0) {
    const ssize_t count = getrandom(out, size, 0);
    require(count > 0 || errno == EINTR, COFFER_PLATFORM_FAILED);
    if (count > 0) {
      out += count;
      size -= static_cast<size_t>(count);
    }
  }
}

void yield() { sched_yield(); }

// There is no sealing key here, so the host receives the secret itself and must protect it.
void new_device(coffer_device& device) {
  device.size = COFFER_KEY_SIZE;
  random(device.bytes, device.size);
}

bool is_confined(const coffer_device& /*device*/) { return false; }

bool is_confined_as_of_now(const coffer_device& /*device*/) { return false; }

Key device_secret(const coffer_device& device) {
  require(device.size == COFFER_KEY_SIZE, COFFER_NOT_ENROLLED);
  return Key(View(device.bytes, COFFER_KEY_SIZE));
}

Hash sha256(View message) {
  Hash hash{};
  check(EVP_Digest(message.data(), message.size(), hash.data(), nullptr, EVP_sha256(), nullptr));
  return hash;
}

Key hkdf_sha256(View key, View salt, View info) {
  const SymmetricScope scope;
  // Fetched once and kept: looking an algorithm up costs more than running it.
  static EVP_KDF* const hkdf = EVP_KDF_fetch(nullptr, "HKDF", nullptr);
  char digest[] = "SHA256";
  const OSSL_PARAM params[] = {OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest, 0),
                               octets(OSSL_KDF_PARAM_KEY, key), octets(OSSL_KDF_PARAM_SALT, salt),
                               octets(OSSL_KDF_PARAM_INFO, info), OSSL_PARAM_construct_end()};
  const auto context = own(EVP_KDF_CTX_new(hkdf), EVP_KDF_CTX_free);
  Key derived;
  check(EVP_KDF_derive(context.get(), derived.data(), derived.size(), params));
  return derived;
}

Gcm::Gcm(const Key& key) {
  const SymmetricScope scope;
  static const EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  auto context = own(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  check(EVP_CipherInit_ex2(context.get(), cipher, key.data(), nullptr, 1, nullptr));
  state_ = context.release();
}

Gcm::~Gcm() { EVP_CIPHER_CTX_free(static_cast<EVP_CIPHER_CTX*>(state_)); }

void Gcm::seal(const Nonce& nonce, View associated, View plain, uint8_t* sealed) {
  auto* context = static_cast<EVP_CIPHER_CTX*>(state_);
  transform(context, true, nonce, associated, plain, sealed);
  require(finish(context), COFFER_PLATFORM_FAILED);
  check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kTagSize, sealed + plain.size()));
}

bool Gcm::open(const Nonce& nonce, View associated, View sealed, uint8_t* plain) {
  if (sealed.size() < kTagSize) {
    return false;
  }
  auto* context = static_cast<EVP_CIPHER_CTX*>(state_);
  const View ciphertext = sealed.take(sealed.size() - kTagSize);
  Fixed<kTagSize> tag = sealed.take<kTagSize>();
  transform(context, false, nonce, associated, ciphertext, plain);
  if (EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()) > 0 &&
      finish(context)) {
    return true;
  }
  wipe(plain, ciphertext.size());
  return false;
}

bool p256_public_key(const Key& private_key, PublicKey& public_key) {
  const P256Scope scope;
  const auto group = own(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1), EC_GROUP_free);
  const auto number = scalar(private_key);
  if (BN_is_zero(number.get()) != 0 ||
      BN_cmp(number.get(), EC_GROUP_get0_order(group.get())) >= 0) {
    return false;
  }
  const auto point = own(EC_POINT_new(group.get()), EC_POINT_free);
  check(EC_POINT_mul(group.get(), point.get(), number.get(), nullptr, nullptr, nullptr));
  require(EC_POINT_point2oct(group.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED,
                             public_key.data(), public_key.size(), nullptr) == public_key.size(),
          COFFER_PLATFORM_FAILED);
  return true;
}

Key p256_agree(const Key& private_key, const PublicKey& peer) {
  const P256Scope scope;
  const auto theirs = import_public(peer);
  require(theirs != nullptr, COFFER_DAMAGED);
  const auto ours = import_private(private_key);
  const auto context = own(EVP_PKEY_CTX_new(ours.get(), nullptr), EVP_PKEY_CTX_free);
  check(EVP_PKEY_derive_init(context.get()));
  require(EVP_PKEY_derive_set_peer(context.get(), theirs.get()) > 0, COFFER_DAMAGED);
  Key shared;
  size_t size = shared.size();
  check(EVP_PKEY_derive(context.get(), shared.data(), &size));
  require(size == shared.size(), COFFER_PLATFORM_FAILED);
  return shared;
}

Signature p256_sign(const Key& private_key, View message) {
  const P256Scope scope;
  const auto key = import_private(private_key);
  const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  check(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()));
  Fixed<kMaxDerSignatureSize> der{};
  size_t size = der.size();
  check(EVP_DigestSign(context.get(), der.data(), &size, message.data(), message.size()));
  const uint8_t* cursor = der.data();
  const auto pair = own(d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(size)), ECDSA_SIG_free);
  Signature signature{};
  check(BN_bn2binpad(ECDSA_SIG_get0_r(pair.get()), signature.data(), kScalarSize));
  check(BN_bn2binpad(ECDSA_SIG_get0_s(pair.get()), signature.data() + kScalarSize, kScalarSize));
  return signature;
}

bool p256_verify(const PublicKey& public_key, View message, const Signature& signature) {
  const auto key = import_public(public_key);
  if (key == nullptr) {
    return false;
  }
  const auto pair = own(ECDSA_SIG_new(), ECDSA_SIG_free);
  auto r = own(BN_bin2bn(signature.data(), kScalarSize, nullptr), BN_free);
  auto s = own(BN_bin2bn(signature.data() + kScalarSize, kScalarSize, nullptr), BN_free);
  check(ECDSA_SIG_set0(pair.get(), r.release(), s.release()));
  Fixed<kMaxDerSignatureSize> der{};
  uint8_t* cursor = der.data();
  const int size = i2d_ECDSA_SIG(pair.get(), &cursor);
  check(size);
  const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  check(EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()));
  return EVP_DigestVerify(context.get(), der.data(), static_cast<size_t>(size), message.data(),
                          message.size()) == 1;
}

}  // namespace coffer::platform

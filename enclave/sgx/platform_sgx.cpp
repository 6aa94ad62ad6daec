// The platform for an enclave on the Intel SGX SDK, in hardware or in its simulator.
#include <ippcp.h>
#include <sgx_tcrypto.h>
#include <sgx_trts.h>
#include <sgx_tseal.h>
#include <sgx_utils.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "platform.h"

namespace coffer::platform {
namespace {

constexpr size_t kScalarSize = 32;
constexpr uint32_t kNoiseLevel = 1;  // as the SDK's own GCM has, against frequency side channels
constexpr uint8_t kUncompressed = 4;
constexpr size_t kSealedSecretSize = sizeof(sgx_sealed_data_t) + COFFER_KEY_SIZE;
// Authenticated with the secret, so that the host can neither add it nor take it off.
constexpr Fixed<8> kConfined = {'c', 'o', 'n', 'f', 'i', 'n', 'e', 'd'};
constexpr size_t kConfinedSecretSize = kSealedSecretSize + kConfined.size();
static_assert(kConfinedSecretSize == 600);  // as coffer.sgx.Slot has it

constexpr Fixed<kScalarSize> kGroupOrder = {
    0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
    0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17, 0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51};

void check(sgx_status_t status) {
  require(status != SGX_ERROR_OUT_OF_MEMORY, COFFER_OUT_OF_MEMORY);
  require(status == SGX_SUCCESS, COFFER_PLATFORM_FAILED);
}

// The SDK refuses a null pointer even for no bytes.
const uint8_t* start(View bytes) { return bytes.empty() ? text("").data() : bytes.data(); }

uint32_t length(View bytes) { return static_cast<uint32_t>(bytes.size()); }

Key hmac(View key, View message) {
  Key mac;
  check(sgx_hmac_sha256_msg(message.data(), static_cast<int>(message.size()), key.data(),
                            static_cast<int>(key.size()), mac.data(), kHashSize));
  return mac;
}

void check_ipp(IppStatus status) { require(status == ippStsNoErr, COFFER_PLATFORM_FAILED); }

IppsAES_GCMState* cipher(void* room) {
  return reinterpret_cast<IppsAES_GCMState*>(static_cast<SecretBytes*>(room)->data());
}

// Runs GCM up to its tag, in either direction.
void transform(IppsAES_GCMState* state, decltype(&ippsAES_GCMEncrypt) direction, const Nonce& nonce,
               View associated, View input, uint8_t* output) {
  check_ipp(ippsAES_GCMStart(nonce.data(), kNonceSize, start(associated),
                             static_cast<int>(associated.size()), state));
  if (!input.empty()) {
    check_ipp(direction(input.data(), output, static_cast<int>(input.size()), state));
  }
}

// The SDK's numbers are little-endian, and ours are big-endian.
void flip(const void* number, void* flipped) {
  const auto* from = static_cast<const uint8_t*>(number);
  std::reverse_copy(from, from + kScalarSize, static_cast<uint8_t*>(flipped));
}

// Whether 0 < number < the group's order, in a time that does not depend on the number.
bool is_scalar(const uint8_t* number) {
  unsigned borrow = 0;
  unsigned any = 0;
  for (size_t i = kScalarSize; i-- > 0;) {
    borrow = (unsigned{number[i]} - kGroupOrder[i] - borrow) >> 8U & 1U;
    any |= number[i];
  }
  return (borrow & static_cast<unsigned>(any != 0)) != 0;
}

class PrivateKey {
 public:
  explicit PrivateKey(const Key& key) { flip(key.data(), flipped_.data()); }
  const sgx_ec256_private_t* get() const {
    return reinterpret_cast<const sgx_ec256_private_t*>(flipped_.data());
  }

 private:
  Key flipped_;
};

class Curve {
 public:
  Curve() { check(sgx_ecc256_open_context(&handle_)); }
  Curve(const Curve&) = delete;
  Curve& operator=(const Curve&) = delete;
  ~Curve() { sgx_ecc256_close_context(handle_); }

  sgx_ecc_state_handle_t get() const { return handle_; }

  // Returns false unless `key` is a point on the curve.
  bool import(const PublicKey& key, sgx_ec256_public_t& point) const {
    flip(&key[1], point.gx);
    flip(&key[1 + kScalarSize], point.gy);
    int valid = 0;
    const sgx_status_t status = sgx_ecc256_check_point(&point, handle_, &valid);
    require(status != SGX_ERROR_OUT_OF_MEMORY, COFFER_OUT_OF_MEMORY);
    return key[0] == kUncompressed && status == SGX_SUCCESS && valid != 0;
  }

 private:
  sgx_ecc_state_handle_t handle_ = nullptr;
};

// sgx_seal_data binds to the signer, the product id, the debug flag and the security version.
void seal_new_secret(View mark, coffer_device& device) {
  Key secret;
  random(secret.data(), secret.size());
  Bytes sealed(kSealedSecretSize + mark.size());
  check(sgx_seal_data(length(mark), mark.empty() ? nullptr : mark.data(), length(secret),
                      secret.data(), length(sealed),
                      reinterpret_cast<sgx_sealed_data_t*>(sealed.data())));
  device.size = length(sealed);
  std::copy(sealed.begin(), sealed.end(), device.bytes);
}

}  // namespace

void wipe(void* memory, size_t size) {
  if (size > 0) {
    memset_s(memory, size, 0, size);
  }
}

uint8_t* allocate_secret(size_t size) {
  void* memory = calloc(std::max<size_t>(size, 1), 1);
  require(memory != nullptr, COFFER_OUT_OF_MEMORY);
  return static_cast<uint8_t*>(memory);
}

void release_secret(uint8_t* memory, size_t size) noexcept {
  wipe(memory, size);
  free(memory);
}

void random(uint8_t* out, size_t size) {
  if (size > 0) {
    check(sgx_read_rand(out, size));
  }
}

void yield() { __builtin_ia32_pause(); }

void new_device(coffer_device& device) { seal_new_secret(text(""), device); }

void new_confined_device(coffer_device& device) { seal_new_secret(kConfined, device); }

bool is_confined(const coffer_device& device) { return device.size == kConfinedSecretSize; }

bool is_confined_as_of_now(const coffer_device& device) {
  sgx_key_request_t named;
  std::memcpy(&named, device.bytes, sizeof named);
  const sgx_report_body_t& self = sgx_self_report()->body;
  return is_confined(device) && named.isv_svn == self.isv_svn &&
         std::memcmp(&named.cpu_svn, &self.cpu_svn, sizeof self.cpu_svn) == 0;
}

Key device_secret(const coffer_device& device) {
  if (device.size == COFFER_KEY_SIZE) {  // A slot on its way from or to another protection.
    return Key(View(device.bytes, COFFER_KEY_SIZE));
  }
  require(device.size == kSealedSecretSize || is_confined(device), COFFER_NOT_ENROLLED);
  const Bytes copy(device.bytes, device.bytes + device.size);
  const auto* sealed = reinterpret_cast<const sgx_sealed_data_t*>(copy.data());
  // The SDK takes whichever key the host names, also one that any other enclave can derive.
  require(sealed->key_request.key_name == SGX_KEYSELECT_SEAL &&
              sealed->key_request.key_policy == SGX_KEYPOLICY_MRSIGNER,
          COFFER_NOT_ENROLLED);
  Fixed<kConfined.size()> mark{};
  uint32_t mark_size = length(copy) - kSealedSecretSize;
  require(sgx_get_encrypt_txt_len(sealed) == COFFER_KEY_SIZE &&
              sgx_get_add_mac_txt_len(sealed) == mark_size,
          COFFER_NOT_ENROLLED);
  Key secret;
  uint32_t size = length(secret);
  const sgx_status_t status =
      sgx_unseal_data(sealed, mark.data(), &mark_size, secret.data(), &size);
  require(status != SGX_ERROR_OUT_OF_MEMORY, COFFER_OUT_OF_MEMORY);
  require(status != SGX_ERROR_INVALID_ISVSVN, COFFER_TOO_NEW);
  require(status == SGX_SUCCESS, COFFER_OTHER_PROCESSOR);
  return secret;
}

Hash sha256(View message) {
  Hash hash{};
  check(sgx_sha256_msg(start(message), length(message),
                       reinterpret_cast<sgx_sha256_hash_t*>(hash.data())));
  return hash;
}

// The SDK has HMAC and no HKDF. For one block of output, RFC 5869 is these two calls.
Key hkdf_sha256(View key, View salt, View info) {
  const Hash no_salt{};
  return hmac(hmac(salt.empty() ? View(no_salt) : salt, key), join({info, big_endian<1>(1)}));
}

// On the IPP inside sgx_tcrypto, since sgx_aes_gcm_encrypt ignores the nonce and draws its own.
Gcm::Gcm(const Key& key) {
  int size = 0;
  check_ipp(ippsAES_GCMGetSize(&size));
  auto room = std::make_unique<SecretBytes>(static_cast<size_t>(size));
  check_ipp(ippsAES_GCMInit(key.data(), COFFER_KEY_SIZE, cipher(room.get()), size));
  check_ipp(ippsAES_GCMSetupNoise(kNoiseLevel, cipher(room.get())));
  state_ = room.release();
}

Gcm::~Gcm() { delete static_cast<SecretBytes*>(state_); }

void Gcm::seal(const Nonce& nonce, View associated, View plain, uint8_t* sealed) {
  transform(cipher(state_), ippsAES_GCMEncrypt, nonce, associated, plain, sealed);
  check_ipp(ippsAES_GCMGetTag(sealed + plain.size(), kTagSize, cipher(state_)));
}

bool Gcm::open(const Nonce& nonce, View associated, View sealed, uint8_t* plain) {
  if (sealed.size() < kTagSize) {
    return false;
  }
  const View ciphertext = sealed.take(sealed.size() - kTagSize);
  transform(cipher(state_), ippsAES_GCMDecrypt, nonce, associated, ciphertext, plain);
  Fixed<kTagSize> tag{};
  if (ippsAES_GCMGetTag(tag.data(), kTagSize, cipher(state_)) == ippStsNoErr &&
      consttime_memequal(tag.data(), sealed.data(), kTagSize) != 0) {
    return true;
  }
  wipe(plain, ciphertext.size());
  return false;
}

bool p256_public_key(const Key& private_key, PublicKey& public_key) {
  if (!is_scalar(private_key.data())) {
    return false;
  }
  sgx_ec256_public_t point{};
  check(sgx_ecc256_calculate_pub_from_priv(PrivateKey(private_key).get(), &point));
  public_key[0] = kUncompressed;
  flip(point.gx, &public_key[1]);
  flip(point.gy, &public_key[1 + kScalarSize]);
  return true;
}

Key p256_agree(const Key& private_key, const PublicKey& peer) {
  const Curve curve;
  sgx_ec256_public_t point{};
  require(curve.import(peer, point), COFFER_DAMAGED);
  Key shared;
  check(sgx_ecc256_compute_shared_dhkey(PrivateKey(private_key).get(), &point,
                                        reinterpret_cast<sgx_ec256_dh_shared_t*>(shared.data()),
                                        curve.get()));
  std::reverse(shared.begin(), shared.end());
  return shared;
}

Signature p256_sign(const Key& private_key, View message) {
  sgx_ec256_signature_t pair{};
  check(sgx_ecdsa_sign(start(message), length(message), PrivateKey(private_key).get(), &pair,
                       Curve().get()));
  Signature signature{};
  flip(pair.x, signature.data());
  flip(pair.y, &signature[kScalarSize]);
  return signature;
}

bool p256_verify(const PublicKey& public_key, View message, const Signature& signature) {
  const Curve curve;
  sgx_ec256_public_t point{};
  if (!curve.import(public_key, point) || !is_scalar(signature.data()) ||
      !is_scalar(&signature[kScalarSize])) {
    return false;
  }
  sgx_ec256_signature_t pair{};
  flip(signature.data(), pair.x);
  flip(&signature[kScalarSize], pair.y);
  uint8_t verdict = SGX_EC_INVALID_SIGNATURE;
  check(sgx_ecdsa_verify(start(message), length(message), &point, &pair, &verdict, curve.get()));
  return verdict == SGX_EC_VALID;
}

}  // namespace coffer::platform

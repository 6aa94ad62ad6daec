// OpenSSL's AES-256-GCM for Cryptomator vaults, whose keys Java holds and the enclave never sees.
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "jni_support.h"

using namespace coffer::host;

namespace {

constexpr int kNonceSize = 12;
constexpr int kTagSize = 16;

class Cipher {
 public:
  Cipher(JNIEnv* env, bool encrypt, jbyteArray key, const uint8_t* nonce, jbyteArray associated) {
    static const EVP_CIPHER* const gcm = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
    std::array<uint8_t, COFFER_KEY_SIZE> copy{};
    copy_in(env, key, copy.data(), copy.size());
    const int result =
        EVP_CipherInit_ex2(context(), gcm, copy.data(), nonce, encrypt ? 1 : 0, nullptr);
    OPENSSL_cleanse(copy.data(), copy.size());
    succeed(result);
    const std::vector<uint8_t> bytes = copy_in(env, associated);
    update(bytes.data(), static_cast<int>(bytes.size()), nullptr);
  }

  void update(const uint8_t* input, int size, uint8_t* output) {
    int written = 0;
    if (size > 0) {
      succeed(EVP_CipherUpdate(context(), output, &written, input, size));
    }
  }

  bool finish() {
    std::array<uint8_t, kTagSize> unused{};
    int written = 0;
    return EVP_CipherFinal_ex(context(), unused.data(), &written) > 0;
  }

  void tag(int request, uint8_t* bytes) {
    succeed(EVP_CIPHER_CTX_ctrl(context(), request, kTagSize, bytes));
  }

 private:
  EVP_CIPHER_CTX* context() { return context_.get(); }

  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context_{
      allocated(EVP_CIPHER_CTX_new()), EVP_CIPHER_CTX_free};
};

}  // namespace

NATIVE(jboolean, gcm)
(JNIEnv* env, jclass /*type*/, jboolean seal, jbyteArray key, jbyteArray associated,
 jobject plain_buffer, jint plain_offset, jint size, jobject sealed_buffer, jint sealed_offset) {
  return guarded(env, [&]() -> jboolean {
    uint8_t* plain = region(env, plain_buffer, plain_offset, size);
    require(size <= COFFER_BLOCK_SIZE);
    uint8_t* nonce = region(env, sealed_buffer, sealed_offset, kNonceSize + size + kTagSize);
    uint8_t* body = nonce + kNonceSize;
    if (seal == JNI_TRUE) {
      succeed(getentropy(nonce, kNonceSize) == 0);
      Cipher cipher(env, true, key, nonce, associated);
      cipher.update(plain, size, body);
      succeed(cipher.finish());
      cipher.tag(EVP_CTRL_AEAD_GET_TAG, body + size);
      return JNI_TRUE;
    }
    Cipher cipher(env, false, key, nonce, associated);
    cipher.update(body, size, plain);
    cipher.tag(EVP_CTRL_AEAD_SET_TAG, body + size);
    if (cipher.finish()) {
      return JNI_TRUE;
    }
    OPENSSL_cleanse(plain, static_cast<size_t>(size));
    return JNI_FALSE;
  });
}

// OpenSSL's SHA-256 for stored files, which hold nothing secret.
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "jni_support.h"

using namespace coffer::host;

#define DIGEST(result, name) \
  extern "C" JNIEXPORT result JNICALL Java_coffer_sgx_internal_NativeDigest_##name

namespace {

EVP_MD_CTX* context(jlong handle) {
  require(handle != 0);
  return reinterpret_cast<EVP_MD_CTX*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

DIGEST(jlong, begin)(JNIEnv* env, jclass /*type*/) {
  return guarded(env, [&]() -> jlong {
    static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> made{allocated(EVP_MD_CTX_new()),
                                                            EVP_MD_CTX_free};
    succeed(EVP_DigestInit_ex2(made.get(), sha256, nullptr));
    return reinterpret_cast<jlong>(made.release());
  });
}

DIGEST(void, update)
(JNIEnv* env, jclass /*type*/, jlong handle, jobject buffer, jint offset, jint size) {
  guarded(env, [&] {
    succeed(EVP_DigestUpdate(context(handle), region(env, buffer, offset, size),
                             static_cast<size_t>(size)));
  });
}

DIGEST(jbyteArray, finish)(JNIEnv* env, jclass /*type*/, jlong handle) {
  return guarded(env, [&] {
    std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
    succeed(EVP_DigestFinal_ex(context(handle), digest.data(), nullptr));
    return new_array(env, digest);
  });
}

DIGEST(void, free)(JNIEnv* env, jclass /*type*/, jlong handle) {
  guarded(env, [&] { EVP_MD_CTX_free(context(handle)); });
}

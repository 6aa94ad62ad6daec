#include "tpm.h"

#include <openssl/hmac.h>

#include <algorithm>
#include <cstdlib>

#include "tpm_counter.h"
#include "wiped.h"

namespace coffer::host::tpm {
namespace {

// Where Windows and systemd keep a storage key, which needs no owner's password.
constexpr TPM2_HANDLE kSharedStorageKey = 0x81000001;
constexpr TPMA_OBJECT kStorageKey =
    TPMA_OBJECT_USERWITHAUTH | TPMA_OBJECT_NODA | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT;
// Starts a blob that has a counter, as no TPM2B_NAME can. coffer.sgx.TpmSecret knows it too.
constexpr uint8_t kCounted = 0xff;

Problem foreign() { return {Problem::kForeign, say("tpm.foreign")}; }

// What a slot stores, in this order, each as the TPM marshals it.
struct Blob {
  std::optional<Counter> counter;
  TPM2B_NAME parent;  // checked before the TPM is sent anything of the rest
  TPM2B_AUTH auth;    // random: whoever taps the bus still cannot ask the chip to unseal
  TPM2B_PUBLIC public_part;
  TPM2B_PRIVATE private_part;

  std::vector<uint8_t> encode() const {
    std::vector<uint8_t> out;
    if (counter) {
      out.resize(1 + sizeof counter->index, kCounted);
      expect(tss().Tss2_MU_UINT32_Marshal(counter->index, &out[1], out.size() - 1, nullptr));
      put(out, tss().Tss2_MU_TPM2B_NAME_Marshal, counter->name);
      put(out, tss().Tss2_MU_TPM2B_DIGEST_Marshal, counter->writer);
    }
    put(out, tss().Tss2_MU_TPM2B_NAME_Marshal, parent);
    put(out, tss().Tss2_MU_TPM2B_DIGEST_Marshal, auth);
    put(out, tss().Tss2_MU_TPM2B_PUBLIC_Marshal, public_part);
    put(out, tss().Tss2_MU_TPM2B_PRIVATE_Marshal, private_part);
    return out;
  }

  static Blob decode(const std::vector<uint8_t>& in) {
    Blob blob{};
    size_t at = 0;
    const auto take = [&](auto unmarshal, auto& field) {
      if (unmarshal(in.data(), in.size(), &at, &field) != TSS2_RC_SUCCESS) {
        throw foreign();
      }
    };
    if (!in.empty() && in[0] == kCounted) {
      ++at;
      Counter& counter = blob.counter.emplace(Counter{});
      take(tss().Tss2_MU_UINT32_Unmarshal, counter.index);
      take(tss().Tss2_MU_TPM2B_NAME_Unmarshal, counter.name);
      take(tss().Tss2_MU_TPM2B_DIGEST_Unmarshal, counter.writer);
    }
    take(tss().Tss2_MU_TPM2B_NAME_Unmarshal, blob.parent);
    take(tss().Tss2_MU_TPM2B_DIGEST_Unmarshal, blob.auth);
    take(tss().Tss2_MU_TPM2B_PUBLIC_Unmarshal, blob.public_part);
    take(tss().Tss2_MU_TPM2B_PRIVATE_Unmarshal, blob.private_part);
    if (at != in.size()) {
      throw foreign();
    }
    return blob;
  }
};

// All that the chip and tpm2-tss get of the password.
TPM2B_AUTH pin_of(const Blob& blob, const uint8_t* stretched) {
  TPM2B_AUTH pin{TPM2_SHA256_DIGEST_SIZE, {}};
  succeed(HMAC(EVP_sha256(), blob.auth.buffer, blob.auth.size, stretched, COFFER_KEY_SIZE,
               pin.buffer, nullptr) != nullptr);
  return pin;
}

// A conversation under one storage key.
class Storage {
 public:
  explicit Storage(const std::string& tcti) : tpm_(tcti) {}

  // Takes the shared key if it can, since that outlasts the setting of an owner password.
  void open_any() {
    if (!open_shared() && !open_derived()) {
      throw Problem{Problem::kUnusable, say("tpm.ownerPassword")};
    }
  }

  void open(const TPM2B_NAME& pinned) {
    parent_ = tpm_.find(kSharedStorageKey);
    if (parent_ == kNone || !(tpm_.name_of(parent_) == pinned)) {
      if (!derive()) {  // Without the owner's password, another TPM cannot be told from ours.
        throw Problem{Problem::kUnusable, say("tpm.keyBehindPassword")};
      }
      if (!(tpm_.name_of(parent_) == pinned)) {
        throw foreign();
      }
      share_key();  // So that the slot outlasts an owner password from now on.
    }
    session_ = tpm_.start_session(TPM2_SE_HMAC, parent_);
  }

  // Makes a derived key the shared one, as systemd would. A chip that is full does without.
  void share_key() {
    if (tpm_.find(kSharedStorageKey) == kNone) {
      ESYS_TR persistent = kNone;
      tss().Esys_EvictControl(tpm_.esys(), ESYS_TR_RH_OWNER, parent_, ESYS_TR_PASSWORD, kNone,
                              kNone, kSharedStorageKey, &persistent);
    }
  }

  // Fills `blob` as it goes, so that the caller can free the counter of one that fails.
  void seal(const uint8_t* secret, const uint8_t* stretched, Blob& blob) {
    blob.parent = tpm_.name_of(parent_);
    blob.auth = random_value();
    blob.counter = Counter::make(tpm_, session_, pin_of(blob, stretched));
    TPM2B_PUBLIC object = key_template(
        TPM2_ALG_KEYEDHASH,
        TPMA_OBJECT_NODA | (blob.counter ? TPMA_OBJECT_ADMINWITHPOLICY : TPMA_OBJECT_USERWITHAUTH));
    if (blob.counter) {
      object.publicArea.authPolicy = blob.counter->policy();
    }
    TPM2B_SENSITIVE_CREATE sensitive{0, {blob.auth, {COFFER_KEY_SIZE, {}}}};
    std::copy_n(secret, COFFER_KEY_SIZE, sensitive.sensitive.data.buffer);
    Returned<TPM2B_PRIVATE> private_part;
    Returned<TPM2B_PUBLIC> public_part;
    const TSS2_RC code = tss().Esys_Create(
        tpm_.esys(), parent_, tpm_.hiding(session_, TPMA_SESSION_DECRYPT | TPMA_SESSION_ENCRYPT),
        kNone, kNone, &sensitive, &object, &kNoData, &kNoPcrs, &private_part.value,
        &public_part.value, nullptr, nullptr, nullptr);
    explicit_bzero(&sensitive, sizeof sensitive);
    expect(code);
    blob.public_part = *public_part.value;
    blob.private_part = *private_part.value;
  }

  void unseal(const Blob& blob, const uint8_t* stretched, uint8_t* secret) {
    ESYS_TR object = kNone;
    const TSS2_RC code =
        tss().Esys_Load(tpm_.esys(), parent_, tpm_.hiding(session_, TPMA_SESSION_DECRYPT), kNone,
                        kNone, &blob.private_part, &blob.public_part, &object);
    if (is(code, TPM2_RC_INTEGRITY)) {
      throw foreign();
    }
    expect(code);
    expect(tss().Esys_TR_SetAuth(tpm_.esys(), tpm_.own(object), &blob.auth));
    ESYS_TR authority = session_;
    if (blob.counter) {
      authority = tpm_.start_session(TPM2_SE_POLICY, parent_);
      blob.counter->pass(tpm_, session_, authority, pin_of(blob, stretched));
      expect(tss().Esys_PolicyAuthValue(tpm_.esys(), authority, kNone, kNone, kNone));
    }
    Returned<TPM2B_SENSITIVE_DATA> data;
    expect(tss().Esys_Unseal(tpm_.esys(), object, tpm_.hiding(authority, TPMA_SESSION_ENCRYPT),
                             kNone, kNone, &data.value));
    if (data.value->size != COFFER_KEY_SIZE) {
      throw foreign();
    }
    std::copy_n(data.value->buffer, COFFER_KEY_SIZE, secret);
    // tpm2-tss decrypts a reply in a buffer that it never wipes, so fill that with a longer one.
    tpm_.public_part_of(parent_);
  }

 private:
  // Returns false if the owner hierarchy has a password. The TPM derives the same key from each
  // template for as long as it is not cleared, so never change them.
  bool derive() {
    constexpr TPMA_OBJECT attributes = kStorageKey | TPMA_OBJECT_SENSITIVEDATAORIGIN;
    TSS2_RC code = tpm_.derive(ESYS_TR_RH_OWNER, key_template(TPM2_ALG_ECC, attributes), parent_);
    if (lacks_algorithm(code)) {
      code = tpm_.derive(ESYS_TR_RH_OWNER, key_template(TPM2_ALG_RSA, attributes), parent_);
    }
    if (is(code, TPM2_RC_BAD_AUTH)) {
      return false;
    }
    expect(code);
    return true;
  }

  bool open_derived() {
    if (!derive()) {
      return false;
    }
    session_ = tpm_.start_session(TPM2_SE_HMAC, parent_);
    return true;
  }

  bool open_shared() {
    parent_ = tpm_.find(kSharedStorageKey);
    // Trying a key that has a password and no noDA would count towards the lockout.
    constexpr TPMA_OBJECT needed = kBoundToChip | kStorageKey;
    if (parent_ == kNone ||
        (tpm_.public_part_of(parent_).publicArea.objectAttributes & needed) != needed ||
        has_password()) {
      return false;
    }
    session_ = tpm_.start_session(TPM2_SE_HMAC, parent_);
    return true;
  }

  bool has_password() {
    const TPM2B_SENSITIVE_CREATE sensitive{0, {{}, {1, {}}}};
    const TPM2B_PUBLIC object = key_template(TPM2_ALG_KEYEDHASH, 0);
    return is(
        tss().Esys_Create(tpm_.esys(), parent_, ESYS_TR_PASSWORD, kNone, kNone, &sensitive, &object,
                          &kNoData, &kNoPcrs, nullptr, nullptr, nullptr, nullptr, nullptr),
        TPM2_RC_BAD_AUTH);
  }

  Connection tpm_;
  ESYS_TR parent_ = kNone;
  ESYS_TR session_ = kNone;  // salted with the parent
};

void open_blob(const std::string& tcti, const std::vector<uint8_t>& blob, const uint8_t* stretched,
               uint8_t* secret) {
  Storage storage(tcti);
  const Blob parts = Blob::decode(blob);
  storage.open(parts.parent);
  key_memory::run([&] { storage.unseal(parts, stretched, secret); });
}

template <typename Call>
void on_fault(const Words& advice, Call call) {
  try {
    call();
  } catch (const Fault& fault) {
    throw Problem{fault.kind, fault.cause, advice};
  }
}

}  // namespace

std::string configured() {
  const char* named = std::getenv("COFFER_TPM");
  return named != nullptr && *named != 0 ? named : "device:/dev/tpmrm0";
}

void probe(const std::string& tcti) {
  on_fault(say("advice.firmware"), [&] { Storage(tcti).open_any(); });
}

std::vector<uint8_t> seal(const std::string& tcti, const uint8_t* secret,
                          const uint8_t* stretched) {
  Blob blob{};
  try {
    on_fault(say("advice.firmware"), [&] {
      {
        Storage storage(tcti);
        storage.open_any();
        storage.share_key();
        key_memory::run([&] { storage.seal(secret, stretched, blob); });
      }
      // From scratch, as the next unlock will: a slot that never opens must not replace one that
      // does.
      Wiped<uint8_t> returned(COFFER_KEY_SIZE);
      open_blob(tcti, blob.encode(), stretched, returned.data());
      const bool same = std::equal(secret, secret + COFFER_KEY_SIZE, returned.data());
      expect(same ? TSS2_RC_SUCCESS : TSS2_ESYS_RC_MALFORMED_RESPONSE);
    });
  } catch (...) {
    if (blob.counter) {
      Connection tpm(tcti);
      blob.counter->remove(tpm);
    }
    throw;
  }
  return blob.encode();
}

void unseal(const std::string& tcti, const std::vector<uint8_t>& blob, const uint8_t* stretched,
            uint8_t* secret) {
  on_fault(say("advice.recover"), [&] { open_blob(tcti, blob, stretched, secret); });
}

void release(const std::string& tcti, const std::vector<uint8_t>& blob) {
  const Blob parts = Blob::decode(blob);
  if (parts.counter) {
    Connection tpm(tcti);
    parts.counter->remove(tpm);
  }
}

}  // namespace coffer::host::tpm

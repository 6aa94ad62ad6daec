#include "tpm.h"

#include <sys/random.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include "tss.h"
#include "wiped.h"

namespace coffer::host::tpm {
namespace {

// Where Windows and systemd keep a storage key, which needs no owner's password.
constexpr TPM2_HANDLE kSharedStorageKey = 0x81000001;
constexpr TPMA_OBJECT kBoundToChip =
    TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT | TPMA_OBJECT_USERWITHAUTH | TPMA_OBJECT_NODA;
constexpr TPM2B_DATA kNoData{};
constexpr TPML_PCR_SELECTION kNoPcrs{};
constexpr ESYS_TR kNone = ESYS_TR_NONE;

const Tss& tss() {
  static const Tss loaded = [] {
    setenv("TSS2_LOG", "all+none", 0);  // Our own messages say what failed.
    return Tss();
  }();
  return loaded;
}

void expect(TSS2_RC code) {
  if (code != TSS2_RC_SUCCESS) {
    throw Problem{Problem::kUnusable, std::string("The TPM failed (") + tss().Tss2_RC_Decode(code) +
                                          "). Try again, or restart the computer."};
  }
}

// Whether the chip gave `error`, or a resource manager did in its name, for whichever handle,
// session or parameter.
bool is(TSS2_RC code, TSS2_RC error) {
  const TSS2_RC bare = code & ~(TPM2_RC_N_MASK | TPM2_RC_P);
  return bare == error || bare == (error | TSS2_RESMGR_RC_LAYER) ||
         bare == (error | TSS2_RESMGR_TPM_RC_LAYER);
}

Problem foreign() {
  return {Problem::kForeign,
          "The TPM is not the one that holds this device's secret: this is "
          "another computer, or its TPM has been cleared."};
}

// What tpm2-tss allocated for a result.
template <typename T>
struct Returned {
  Returned() = default;
  Returned(const Returned&) = delete;
  Returned& operator=(const Returned&) = delete;
  ~Returned() {
    if (value != nullptr) {
      explicit_bzero(value, sizeof *value);
      tss().Esys_Free(value);
    }
  }

  T* value = nullptr;
};

// What a slot stores, in this order, each as the TPM marshals it.
struct Blob {
  TPM2B_NAME parent;  // checked before the TPM is sent anything of the rest
  TPM2B_AUTH auth;    // random: whoever taps the bus still cannot ask the chip to unseal
  TPM2B_PUBLIC public_part;
  TPM2B_PRIVATE private_part;

  std::vector<uint8_t> encode() const {
    std::vector<uint8_t> out(sizeof(Blob));
    size_t at = 0;
    expect(tss().Tss2_MU_TPM2B_NAME_Marshal(&parent, out.data(), out.size(), &at));
    expect(tss().Tss2_MU_TPM2B_DIGEST_Marshal(&auth, out.data(), out.size(), &at));
    expect(tss().Tss2_MU_TPM2B_PUBLIC_Marshal(&public_part, out.data(), out.size(), &at));
    expect(tss().Tss2_MU_TPM2B_PRIVATE_Marshal(&private_part, out.data(), out.size(), &at));
    out.resize(at);
    return out;
  }

  static Blob decode(const std::vector<uint8_t>& in) {
    Blob blob{};
    size_t at = 0;
    if (tss().Tss2_MU_TPM2B_NAME_Unmarshal(in.data(), in.size(), &at, &blob.parent) != 0 ||
        tss().Tss2_MU_TPM2B_DIGEST_Unmarshal(in.data(), in.size(), &at, &blob.auth) != 0 ||
        tss().Tss2_MU_TPM2B_PUBLIC_Unmarshal(in.data(), in.size(), &at, &blob.public_part) != 0 ||
        tss().Tss2_MU_TPM2B_PRIVATE_Unmarshal(in.data(), in.size(), &at, &blob.private_part) != 0 ||
        at != in.size()) {
      throw foreign();
    }
    return blob;
  }
};

// The TPM derives the same key from this for as long as it is not cleared. Never change it.
TPM2B_PUBLIC storage_key_template() {
  TPM2B_PUBLIC key{};
  key.publicArea.type = TPM2_ALG_ECC;
  key.publicArea.nameAlg = TPM2_ALG_SHA256;
  key.publicArea.objectAttributes =
      kBoundToChip | TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT;
  TPMS_ECC_PARMS& curve = key.publicArea.parameters.eccDetail;
  curve.symmetric = {TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}};
  curve.scheme.scheme = TPM2_ALG_NULL;
  curve.curveID = TPM2_ECC_NIST_P256;
  curve.kdf.scheme = TPM2_ALG_NULL;
  return key;
}

TPM2B_PUBLIC sealed_object_template() {
  TPM2B_PUBLIC object{};
  object.publicArea.type = TPM2_ALG_KEYEDHASH;
  object.publicArea.nameAlg = TPM2_ALG_SHA256;
  object.publicArea.objectAttributes = kBoundToChip;
  object.publicArea.parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL;
  return object;
}

void check_reachable(const std::string& tcti) {
  const std::string device = "device:";
  if (tcti == "none") {
    throw Problem{Problem::kAbsent, "COFFER_TPM=none hides the TPM. Unset it to use one."};
  }
  if (tcti.rfind(device, 0) == 0) {
    const std::string path = tcti.substr(device.size());
    check_device(path, "A TPM",
                 "There is no TPM 2.0 at " + path +
                     ". If the computer has one, turn it on in the firmware settings, where it "
                     "may be called PTT or fTPM.");
  }
}

// One conversation with a TPM. Everything that it loads is flushed when it ends.
class Connection {
 public:
  explicit Connection(const std::string& tcti) : Connection() {
    check_reachable(tcti);
    if (tss().Tss2_TctiLdr_Initialize(tcti.c_str(), &tcti_) != TSS2_RC_SUCCESS) {
      throw Problem{Problem::kUnusable,
                    "The TPM at " + tcti +
                        " does not answer. Check that it is running and that COFFER_TPM, if set, "
                        "names it, then try again."};
    }
    expect(tss().Esys_Initialize(&esys_, tcti_, nullptr));
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  ~Connection() {
    for (const ESYS_TR handle : loaded_) {
      tss().Esys_FlushContext(esys_, handle);
    }
    if (esys_ != nullptr) {
      tss().Esys_Finalize(&esys_);
    }
    if (tcti_ != nullptr) {
      tss().Tss2_TctiLdr_Finalize(&tcti_);
    }
  }

  // Finds a storage key, the one named `pinned` if that is given, and salts a session with it.
  void open(const TPM2B_NAME* pinned) {
    const bool derived = derive_storage_key();
    if (!(derived && is_named(pinned)) && !(find_shared_storage_key() && is_named(pinned))) {
      // Without the owner's password, another TPM cannot be told from ours.
      throw derived ? foreign()
                    : Problem{Problem::kUnusable,
                              "The TPM has an owner password, and no shared storage key that "
                              "Coffer can use. Remove the password with `tpm2_changeauth -c owner "
                              "-p PASSWORD`."};
    }
    const TPMT_SYM_DEF cipher{TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}};
    expect(tss().Esys_StartAuthSession(esys_, parent_, kNone, kNone, kNone, kNone, nullptr,
                                       TPM2_SE_HMAC, &cipher, TPM2_ALG_SHA256, &session_));
    loaded_.push_back(session_);
  }

  Blob seal(const uint8_t* secret) {
    Blob blob{parent_name(), {COFFER_KEY_SIZE, {}}, {}, {}};
    if (getrandom(blob.auth.buffer, blob.auth.size, 0) != blob.auth.size) {
      expect(TSS2_ESYS_RC_GENERAL_FAILURE);
    }
    TPM2B_SENSITIVE_CREATE sensitive{0, {blob.auth, {COFFER_KEY_SIZE, {}}}};
    std::copy_n(secret, COFFER_KEY_SIZE, sensitive.sensitive.data.buffer);
    const TPM2B_PUBLIC object = sealed_object_template();
    Returned<TPM2B_PRIVATE> private_part;
    Returned<TPM2B_PUBLIC> public_part;
    const TSS2_RC code =
        tss().Esys_Create(esys_, parent_, session(TPMA_SESSION_DECRYPT | TPMA_SESSION_ENCRYPT),
                          kNone, kNone, &sensitive, &object, &kNoData, &kNoPcrs,
                          &private_part.value, &public_part.value, nullptr, nullptr, nullptr);
    explicit_bzero(&sensitive, sizeof sensitive);
    expect(code);
    blob.public_part = *public_part.value;
    blob.private_part = *private_part.value;
    return blob;
  }

  void unseal(const Blob& blob, uint8_t* secret) {
    ESYS_TR object = kNone;
    const TSS2_RC code = tss().Esys_Load(esys_, parent_, session(TPMA_SESSION_DECRYPT), kNone,
                                         kNone, &blob.private_part, &blob.public_part, &object);
    if (is(code, TPM2_RC_INTEGRITY)) {
      throw foreign();
    }
    expect(code);
    loaded_.push_back(object);
    expect(tss().Esys_TR_SetAuth(esys_, object, &blob.auth));
    Returned<TPM2B_SENSITIVE_DATA> data;
    expect(
        tss().Esys_Unseal(esys_, object, session(TPMA_SESSION_ENCRYPT), kNone, kNone, &data.value));
    if (data.value->size != COFFER_KEY_SIZE) {
      throw foreign();
    }
    std::copy_n(data.value->buffer, COFFER_KEY_SIZE, secret);
    // tpm2-tss decrypts a reply in a buffer that it never wipes, so fill that with a longer one.
    tss().Esys_ReadPublic(esys_, parent_, kNone, kNone, kNone, nullptr, nullptr, nullptr);
  }

 private:
  Connection() = default;  // Once this has run, a constructor that throws still cleans up.

  // Returns false if the owner hierarchy has a password.
  bool derive_storage_key() {
    const TPM2B_SENSITIVE_CREATE no_auth{};
    const TPM2B_PUBLIC key = storage_key_template();
    const TSS2_RC code = tss().Esys_CreatePrimary(esys_, ESYS_TR_RH_OWNER, ESYS_TR_PASSWORD, kNone,
                                                  kNone, &no_auth, &key, &kNoData, &kNoPcrs,
                                                  &parent_, nullptr, nullptr, nullptr, nullptr);
    if (is(code, TPM2_RC_BAD_AUTH)) {
      return false;
    }
    expect(code);
    loaded_.push_back(parent_);
    return true;
  }

  bool find_shared_storage_key() {
    const TSS2_RC code =
        tss().Esys_TR_FromTPMPublic(esys_, kSharedStorageKey, kNone, kNone, kNone, &parent_);
    if (is(code, TPM2_RC_HANDLE)) {
      return false;
    }
    expect(code);
    Returned<TPM2B_PUBLIC> key;
    expect(
        tss().Esys_ReadPublic(esys_, parent_, kNone, kNone, kNone, &key.value, nullptr, nullptr));
    // Trying a key that has a password and no noDA would count towards the lockout.
    constexpr TPMA_OBJECT needed = kBoundToChip | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT;
    return (key.value->publicArea.objectAttributes & needed) == needed;
  }

  TPM2B_NAME parent_name() {
    Returned<TPM2B_NAME> name;
    expect(tss().Esys_TR_GetName(esys_, parent_, &name.value));
    return *name.value;
  }

  bool is_named(const TPM2B_NAME* pinned) {
    const TPM2B_NAME name = parent_name();
    return pinned == nullptr ||
           std::equal(name.name, name.name + name.size, pinned->name, pinned->name + pinned->size);
  }

  // DECRYPT hides a command's first parameter on the bus, and ENCRYPT that of its reply.
  ESYS_TR session(TPMA_SESSION hidden) {
    expect(tss().Esys_TRSess_SetAttributes(esys_, session_, hidden | TPMA_SESSION_CONTINUESESSION,
                                           0xff));
    return session_;
  }

  // A TPM without a resource manager has room for the objects of one conversation.
  static inline std::mutex one_at_a_time;
  std::lock_guard<std::mutex> turn_{one_at_a_time};
  TSS2_TCTI_CONTEXT* tcti_ = nullptr;
  ESYS_CONTEXT* esys_ = nullptr;
  ESYS_TR parent_ = kNone;
  ESYS_TR session_ = kNone;
  std::vector<ESYS_TR> loaded_;
};

}  // namespace

std::string configured() {
  const char* named = std::getenv("COFFER_TPM");
  return named != nullptr && *named != 0 ? named : "device:/dev/tpmrm0";
}

void probe(const std::string& tcti) { Connection(tcti).open(nullptr); }

std::vector<uint8_t> seal(const std::string& tcti, const uint8_t* secret) {
  Blob blob{};
  {
    Connection tpm(tcti);
    tpm.open(nullptr);
    key_memory::run([&] { blob = tpm.seal(secret); });
  }
  // From scratch, as the next unlock will: a slot that never opens must not replace one that does.
  std::vector<uint8_t> encoded = blob.encode();
  Wiped<uint8_t> returned(COFFER_KEY_SIZE);
  unseal(tcti, encoded, returned.data());
  const bool same = std::equal(secret, secret + COFFER_KEY_SIZE, returned.data());
  expect(same ? TSS2_RC_SUCCESS : TSS2_ESYS_RC_MALFORMED_RESPONSE);
  return encoded;
}

void unseal(const std::string& tcti, const std::vector<uint8_t>& blob, uint8_t* secret) {
  Connection tpm(tcti);
  const Blob parts = Blob::decode(blob);
  tpm.open(&parts.parent);
  key_memory::run([&] { tpm.unseal(parts, secret); });
}

}  // namespace coffer::host::tpm

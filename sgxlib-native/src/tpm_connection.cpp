#include "tpm_connection.h"

#include <sys/random.h>

#include <algorithm>
#include <cstdlib>

namespace coffer::host::tpm {
namespace {

bool is_from_chip(TSS2_RC code) {
  const TSS2_RC layer = code & TSS2_RC_LAYER_MASK;
  return layer == TSS2_TPM_RC_LAYER || layer == TSS2_RESMGR_RC_LAYER ||
         layer == TSS2_RESMGR_TPM_RC_LAYER;
}

// The chip calls a warning what may pass, and the way to it may break for a moment.
bool may_pass(TSS2_RC code) {
  return is_from_chip(code) ? (code & (TPM2_RC_WARN | TPM2_RC_FMT1)) == TPM2_RC_WARN
                            : (code & TSS2_RC_LAYER_MASK) == TSS2_TCTI_RC_LAYER;
}

void check_reachable(const std::string& tcti) {
  const std::string device = "device:";
  if (tcti == "none") {
    throw Problem{Problem::kAbsent, say("tpm.hidden")};
  }
  if (tcti.rfind(device, 0) == 0) {
    const std::string path = tcti.substr(device.size());
    check_device(path, say("tpm.absent", path), say("tpm.denied", path));
  }
}

}  // namespace

const Tss& tss() {
  static const Tss loaded = [] {
    setenv("TSS2_LOG", "all+none", 0);  // Our own messages say what failed.
    return Tss();
  }();
  return loaded;
}

void expect(TSS2_RC code) {
  if (code == TSS2_RC_SUCCESS) {
    return;
  }
  const Words cause = say("tpm.failed", tss().Tss2_RC_Decode(code));
  if (may_pass(code)) {
    throw Problem{Problem::kUnusable, cause, say("advice.tryAgain")};
  }
  throw Fault{{Problem::kUnusable, cause}};
}

bool is(TSS2_RC code, TSS2_RC error) {
  const TSS2_RC position = (code & TPM2_RC_FMT1) != 0 ? TPM2_RC_N_MASK | TPM2_RC_P : 0;
  return is_from_chip(code) && (code & ~(TSS2_RC_LAYER_MASK | position)) == error;
}

bool operator==(const TPM2B_NAME& one, const TPM2B_NAME& other) {
  return std::equal(one.name, one.name + one.size, other.name, other.name + other.size);
}

TPM2B_DIGEST random_value() {
  TPM2B_DIGEST value{TPM2_SHA256_DIGEST_SIZE, {}};
  succeed(getrandom(value.buffer, value.size, 0) == value.size);
  return value;
}

TPM2B_PUBLIC key_template(TPMI_ALG_PUBLIC type, TPMA_OBJECT attributes) {
  TPM2B_PUBLIC key{};
  key.publicArea.type = type;
  key.publicArea.nameAlg = TPM2_ALG_SHA256;
  key.publicArea.objectAttributes = kBoundToChip | attributes;
  const TPMT_SYM_DEF_OBJECT cipher = (attributes & TPMA_OBJECT_DECRYPT) != 0
                                         ? TPMT_SYM_DEF_OBJECT{TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}}
                                         : TPMT_SYM_DEF_OBJECT{TPM2_ALG_NULL, {}, {}};
  TPMU_PUBLIC_PARMS& parameters = key.publicArea.parameters;
  if (type == TPM2_ALG_ECC) {
    parameters.eccDetail = {cipher, {TPM2_ALG_NULL, {}}, TPM2_ECC_NIST_P256, {TPM2_ALG_NULL, {}}};
  } else if (type == TPM2_ALG_RSA) {
    parameters.rsaDetail = {cipher, {TPM2_ALG_NULL, {}}, 2048, 0};
  } else {
    parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL;
  }
  return key;
}

bool lacks_algorithm(TSS2_RC code) {
  return is(code, TPM2_RC_CURVE) || is(code, TPM2_RC_TYPE) || is(code, TPM2_RC_ASYMMETRIC) ||
         is(code, TPM2_RC_SCHEME) || is(code, TPM2_RC_VALUE);
}

Connection::Connection(const std::string& tcti) : Connection() {
  check_reachable(tcti);
  if (tss().Tss2_TctiLdr_Initialize(tcti.c_str(), &tcti_) != TSS2_RC_SUCCESS) {
    throw Problem{Problem::kUnusable, say("tpm.silent", tcti)};
  }
  expect(tss().Esys_Initialize(&esys_, tcti_, nullptr));
}

Connection::~Connection() {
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

ESYS_TR Connection::own(ESYS_TR loaded) { return loaded_.emplace_back(loaded); }

ESYS_TR Connection::find(TPM2_HANDLE handle) {
  ESYS_TR found = kNone;
  const TSS2_RC code = tss().Esys_TR_FromTPMPublic(esys_, handle, kNone, kNone, kNone, &found);
  if (is(code, TPM2_RC_HANDLE)) {
    return kNone;
  }
  expect(code);
  return found;
}

TPM2B_NAME Connection::name_of(ESYS_TR entity) {
  Returned<TPM2B_NAME> name;
  expect(tss().Esys_TR_GetName(esys_, entity, &name.value));
  return *name.value;
}

TPM2B_PUBLIC Connection::public_part_of(ESYS_TR key) {
  Returned<TPM2B_PUBLIC> part;
  expect(tss().Esys_ReadPublic(esys_, key, kNone, kNone, kNone, &part.value, nullptr, nullptr));
  return *part.value;
}

TSS2_RC Connection::derive(ESYS_TR hierarchy, const TPM2B_PUBLIC& from, ESYS_TR& key) {
  const TPM2B_SENSITIVE_CREATE no_auth{};
  const TSS2_RC code =
      tss().Esys_CreatePrimary(esys_, hierarchy, ESYS_TR_PASSWORD, kNone, kNone, &no_auth, &from,
                               &kNoData, &kNoPcrs, &key, nullptr, nullptr, nullptr, nullptr);
  if (code == TSS2_RC_SUCCESS) {
    own(key);
  }
  return code;
}

ESYS_TR Connection::start_session(TPM2_SE type, ESYS_TR salt) {
  const TPMT_SYM_DEF cipher{TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}};
  ESYS_TR session = kNone;
  expect(tss().Esys_StartAuthSession(esys_, salt, kNone, kNone, kNone, kNone, nullptr, type,
                                     &cipher, TPM2_ALG_SHA256, &session));
  return hiding(own(session), 0);
}

ESYS_TR Connection::hiding(ESYS_TR session, TPMA_SESSION hidden) {
  expect(
      tss().Esys_TRSess_SetAttributes(esys_, session, hidden | TPMA_SESSION_CONTINUESESSION, 0xff));
  return session;
}

}  // namespace coffer::host::tpm

// One conversation with a TPM 2.0, for sealing and for evidence. Everything fails with a Problem.
#pragma once

#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include "tss.h"

namespace coffer::host::tpm {

constexpr TPM2B_DATA kNoData{};
constexpr TPML_PCR_SELECTION kNoPcrs{};
constexpr ESYS_TR kNone = ESYS_TR_NONE;
constexpr TPMA_OBJECT kBoundToChip = TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT;

const Tss& tss();

// A failure that neither waiting nor trying again will mend. It has no advice yet.
struct Fault : Problem {};

void expect(TSS2_RC code);

// Whether the chip gave `error`, or a resource manager did in its name, for whichever handle,
// session or parameter.
bool is(TSS2_RC code, TSS2_RC error);

bool operator==(const TPM2B_NAME& one, const TPM2B_NAME& other);

TPM2B_DIGEST random_value();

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

// Appends `value` as one of tpm2-tss's functions marshals it.
template <typename Marshal, typename T>
void put(std::vector<uint8_t>& out, Marshal marshal, const T& value) {
  size_t end = out.size();
  out.resize(end + sizeof value);
  expect(marshal(&value, out.data(), out.size(), &end));
  out.resize(end);
}

// The template of a key that the chip makes for itself: P-256, RSA-2048 or sealed data.
TPM2B_PUBLIC key_template(TPMI_ALG_PUBLIC type, TPMA_OBJECT attributes);

// Whether the chip refused a template for want of its algorithm or its curve.
bool lacks_algorithm(TSS2_RC code);

// Everything that it loads is flushed when it ends.
class Connection {
 public:
  explicit Connection(const std::string& tcti);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  ESYS_CONTEXT* esys() const { return esys_; }

  // Takes an object or a session, to flush it at the end.
  ESYS_TR own(ESYS_TR loaded);

  // A persistent key or an NV index, or else kNone.
  ESYS_TR find(TPM2_HANDLE handle);

  TPM2B_NAME name_of(ESYS_TR entity);
  TPM2B_PUBLIC public_part_of(ESYS_TR key);

  // Derives a key from a hierarchy that has no password.
  TSS2_RC derive(ESYS_TR hierarchy, const TPM2B_PUBLIC& from, ESYS_TR& key);

  // Only the holder of `salt`, a key of the chip's or kNone, can follow it on the bus.
  ESYS_TR start_session(TPM2_SE type, ESYS_TR salt);

  // DECRYPT hides a command's first parameter on the bus, and ENCRYPT that of its reply.
  ESYS_TR hiding(ESYS_TR session, TPMA_SESSION hidden);

 private:
  Connection() = default;  // Once this has run, a constructor that throws still cleans up.

  // A TPM without a resource manager has room for the objects of one conversation.
  static inline std::mutex one_at_a_time;
  std::lock_guard<std::mutex> turn_{one_at_a_time};
  TSS2_TCTI_CONTEXT* tcti_ = nullptr;
  ESYS_CONTEXT* esys_ = nullptr;
  std::vector<ESYS_TR> loaded_;
};

}  // namespace coffer::host::tpm

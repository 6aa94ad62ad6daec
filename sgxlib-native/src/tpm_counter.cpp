#include "tpm_counter.h"

#include <openssl/sha.h>

#include <cstdlib>
#include <string_view>

namespace coffer::host::tpm {
namespace {

// In the owner's range. So few that forgotten slots cannot fill the chip.
constexpr TPM2_HANDLE kFirstIndex = 0x018c0f00;
constexpr TPM2_HANDLE kIndices = 32;
constexpr uint16_t kCounterSize = 8;  // the count, then the limit
constexpr TPM2B_DIGEST kEmptyPolicy{TPM2_SHA256_DIGEST_SIZE, {}};

// What a policy's digest is made of.
class Digested {
 public:
  explicit Digested(const TPM2B_DIGEST& before) { add(before.buffer, before.size); }

  Digested& add(const uint8_t* bytes, size_t size) {
    bytes_.insert(bytes_.end(), bytes, bytes + size);
    return *this;
  }

  Digested& add(TPM2_CC command) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
      bytes_.push_back(static_cast<uint8_t>(command >> shift));
    }
    return *this;
  }

  TPM2B_DIGEST digest() const {
    TPM2B_DIGEST out = kEmptyPolicy;
    succeed(SHA256(bytes_.data(), bytes_.size(), out.buffer) != nullptr);
    return out;
  }

 private:
  std::vector<uint8_t> bytes_;
};

TPM2B_DIGEST secret_of(const TPM2B_NAME& name) {
  return Digested(
             Digested(kEmptyPolicy).add(TPM2_CC_PolicySecret).add(name.name, name.size).digest())
      .digest();
}

// Anyone may read the count.
TPML_DIGEST branches(const TPM2B_DIGEST& writer) {
  return {2,
          {writer,
           Digested(kEmptyPolicy).add(TPM2_CC_PolicyCommandCode).add(TPM2_CC_NV_Read).digest()}};
}

TPM2B_NV_PUBLIC index_template(const TPM2B_DIGEST& writer) {
  const TPML_DIGEST both = branches(writer);
  TPM2B_NV_PUBLIC index{};
  index.nvPublic.nameAlg = TPM2_ALG_SHA256;
  index.nvPublic.attributes = TPMA_NV_POLICYWRITE | TPMA_NV_POLICYREAD | TPMA_NV_NO_DA |
                              TPM2_NT_PIN_FAIL << TPMA_NV_TPM2_NT_SHIFT;
  index.nvPublic.authPolicy = Digested(kEmptyPolicy)
                                  .add(TPM2_CC_PolicyOR)
                                  .add(both.digests[0].buffer, both.digests[0].size)
                                  .add(both.digests[1].buffer, both.digests[1].size)
                                  .digest();
  index.nvPublic.dataSize = kCounterSize;
  return index;
}

// An object that nobody can make again, since its data is forgotten.
ESYS_TR make_writer(Connection& tpm, ESYS_TR session) {
  const TPM2B_DIGEST data = random_value();
  TPM2B_SENSITIVE_CREATE sensitive{0, {random_value(), {data.size, {}}}};
  std::memcpy(sensitive.sensitive.data.buffer, data.buffer, data.size);
  const TPM2B_PUBLIC object =
      key_template(TPM2_ALG_KEYEDHASH, TPMA_OBJECT_USERWITHAUTH | TPMA_OBJECT_NODA);
  ESYS_TR writer = kNone;
  expect(tss().Esys_CreatePrimary(
      tpm.esys(), ESYS_TR_RH_NULL, tpm.hiding(session, TPMA_SESSION_DECRYPT), kNone, kNone,
      &sensitive, &object, &kNoData, &kNoPcrs, &writer, nullptr, nullptr, nullptr, nullptr));
  expect(tss().Esys_TR_SetAuth(tpm.esys(), tpm.own(writer), &sensitive.sensitive.userAuth));
  return writer;
}

TSS2_RC prove(Connection& tpm, ESYS_TR session, ESYS_TR policy_session, ESYS_TR entity) {
  return tss().Esys_PolicySecret(tpm.esys(), entity, policy_session, tpm.hiding(session, 0), kNone,
                                 kNone, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
}

TSS2_RC guess(Connection& tpm, ESYS_TR session, ESYS_TR policy_session, ESYS_TR index,
              const TPM2B_AUTH& pin) {
  expect(tss().Esys_TR_SetAuth(tpm.esys(), index, &pin));
  const TSS2_RC code = prove(tpm, session, policy_session, index);
  expect(tss().Esys_TR_SetAuth(tpm.esys(), index, &kEmptyPolicy));  // tpm2-tss wipes nothing.
  return code;
}

void take_branch(Connection& tpm, ESYS_TR policy_session, const TPM2B_DIGEST& writer) {
  const TPML_DIGEST both = branches(writer);
  expect(tss().Esys_PolicyOR(tpm.esys(), policy_session, kNone, kNone, kNone, &both));
}

// Using a policy session leaves it empty, for its next use.
uint32_t failures(Connection& tpm, ESYS_TR policy_session, ESYS_TR index,
                  const TPM2B_DIGEST& writer) {
  expect(tss().Esys_PolicyCommandCode(tpm.esys(), policy_session, kNone, kNone, kNone,
                                      TPM2_CC_NV_Read));
  take_branch(tpm, policy_session, writer);
  Returned<TPM2B_MAX_NV_BUFFER> data;
  expect(tss().Esys_NV_Read(tpm.esys(), index, index, policy_session, kNone, kNone, kCounterSize, 0,
                            &data.value));
  uint32_t count = 0;
  expect(tss().Tss2_MU_UINT32_Unmarshal(data.value->buffer, data.value->size, nullptr, &count));
  return count;
}

void undefine(Connection& tpm, ESYS_TR index) {
  tss().Esys_NV_UndefineSpace(tpm.esys(), ESYS_TR_RH_OWNER, index, ESYS_TR_PASSWORD, kNone, kNone);
}

// Returns whether the chip is then seen to count a wrong PIN.
bool set_up(Connection& tpm, ESYS_TR session, ESYS_TR index, ESYS_TR writer,
            const TPM2B_DIGEST& branch) {
  const ESYS_TR policy_session = tpm.start_session(TPM2_SE_POLICY, kNone);
  expect(prove(tpm, session, policy_session, writer));
  take_branch(tpm, policy_session, branch);
  const TPM2B_MAX_NV_BUFFER start{kCounterSize, {0, 0, 0, 0, 0, 0, 0, kMostTries}};
  expect(tss().Esys_NV_Write(tpm.esys(), index, index, policy_session, kNone, kNone, &start, 0));
  return is(guess(tpm, session, policy_session, index, random_value()), TPM2_RC_BAD_AUTH) &&
         failures(tpm, policy_session, index, branch) == 1;
}

bool may_use_last_tries() {
  const char* setting = std::getenv("COFFER_TPM_LAST_TRIES");
  return setting != nullptr && std::string_view(setting) == "1";
}

}  // namespace

std::optional<Counter> Counter::make(Connection& tpm, ESYS_TR session, const TPM2B_AUTH& pin) {
  ESYS_TR index = kNone;
  try {
    const ESYS_TR writer = make_writer(tpm, session);
    const TPM2B_DIGEST branch = secret_of(tpm.name_of(writer));
    TPM2B_NV_PUBLIC wanted = index_template(branch);
    TSS2_RC code = TPM2_RC_NV_DEFINED;
    ESYS_TR defined = kNone;
    for (TPM2_HANDLE next = 0; next < kIndices && is(code, TPM2_RC_NV_DEFINED); ++next) {
      wanted.nvPublic.nvIndex = kFirstIndex + next;
      code = tss().Esys_NV_DefineSpace(tpm.esys(), ESYS_TR_RH_OWNER,
                                       tpm.hiding(session, TPMA_SESSION_DECRYPT), kNone, kNone,
                                       &pin, &wanted, &defined);
    }
    expect(code);
    index = defined;
    if (set_up(tpm, session, index, writer, branch)) {
      return Counter{wanted.nvPublic.nvIndex, tpm.name_of(index), branch};
    }
  } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): the chip can still seal without one.
  } catch (const Problem&) {
    if (index != kNone) {
      undefine(tpm, index);
    }
    throw;
  }
  if (index != kNone) {
    undefine(tpm, index);
  }
  return std::nullopt;
}

TPM2B_DIGEST Counter::policy() const {
  return Digested(secret_of(name)).add(TPM2_CC_PolicyAuthValue).digest();
}

void Counter::pass(Connection& tpm, ESYS_TR session, ESYS_TR policy_session,
                   const TPM2B_AUTH& pin) const {
  const ESYS_TR found = tpm.find(index);
  if (found == kNone || !(tpm.name_of(found) == name)) {
    throw Problem{Problem::kForeign, say("tpm.counterGone")};
  }
  const uint32_t count = failures(tpm, policy_session, found, writer);
  if (count >= kMostTries) {
    throw Problem{Problem::kForeign, say("tpm.noMoreTries", std::to_string(count))};
  }
  if (count >= kUsualTries && !may_use_last_tries()) {
    throw Problem{Problem::kUnusable,
                  say("tpm.lastTries", std::to_string(count), std::to_string(kMostTries))};
  }
  const TSS2_RC code = guess(tpm, session, policy_session, found, pin);
  check(is(code, TPM2_RC_BAD_AUTH) ? COFFER_WRONG_SECRET : COFFER_OK);
  expect(code);
}

void Counter::remove(Connection& tpm) const {
  const ESYS_TR found = tpm.find(index);
  if (found != kNone && tpm.name_of(found) == name) {
    undefine(tpm, found);
  }
}

}  // namespace coffer::host::tpm

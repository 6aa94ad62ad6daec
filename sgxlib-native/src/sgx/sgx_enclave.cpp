#include "sgx_enclave.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "coffer_u.h"
#include "quoting.h"

namespace coffer::host {
namespace {

// Loading can fail for a moment while the computer wakes.
constexpr int kMaxRestarts = 20;
constexpr std::chrono::milliseconds kPause{250};

bool is_gone(sgx_status_t status) {
  return status == SGX_ERROR_ENCLAVE_LOST || status == SGX_ERROR_ENCLAVE_CRASHED;
}

bool wants_tickets() {
  const char* setting = std::getenv("COFFER_SGX_RESUME");
  return setting != nullptr && std::string_view(setting) == "1";
}

// The bridges copy to an address off 8-byte alignment one fenced byte at a time.
template <typename Call>
coffer_status aligned(uint8_t* output, size_t size, Call call) {
  if (reinterpret_cast<uintptr_t>(output) % sizeof(uint64_t) == 0) {
    return call(output);
  }
  std::vector<uint8_t> room(size);
  const coffer_status status = call(room.data());
  std::copy(room.begin(), room.end(), output);
  return status;
}

}  // namespace

SgxEnclave::SgxEnclave(const SharedLibrary& runtime, const std::string& enclave_file,
                       bool simulated)
    : runtime_(runtime, enclave_file, simulated) {
  runtime_.start();
#define COFFER_BIND(name)                                                   \
  calls_.name = [this](auto... arguments) {                                 \
    return attempt([&](coffer_status& result) {                             \
      return coffer_ecall_##name(runtime_.handle(), &result, arguments...); \
    });                                                                     \
  };
  COFFER_EACH_ECALL(COFFER_BIND)
  COFFER_BIND(new_confined_device)
#undef COFFER_BIND
  bind_sessions();
  bind_blocks();
  bind_attestation(simulated);
}

void SgxEnclave::bind_attestation(bool simulated) {
  calls_.attested_request = [this, simulated](const coffer_factors* factors,
                                              const coffer_note* note, const uint8_t* vault_id,
                                              coffer_enrolment* made) {
    const auto quoting = simulated ? nullptr : std::make_unique<Quoting>();
    const sgx_target_info_t target = simulated ? sgx_target_info_t{} : quoting->target();
    sgx_report_t report{};
    check(attempt([&](coffer_status& result) {
      return coffer_ecall_attested_request(runtime_.handle(), &result, factors, note, vault_id,
                                           &target, made, &report);
    }));
    // Nothing vouches for the simulator, so its report stays bare.
    const auto* bare = reinterpret_cast<const uint8_t*>(&report);
    return simulated ? std::vector<uint8_t>(bare, bare + sizeof report) : quoting->quote(report);
  };
}

void SgxEnclave::bind_sessions() {
  calls_.unlock = [this](const coffer_factors* factors, const uint8_t* slot_keys,
                         const uint8_t* roster, size_t size, uint64_t* session, uint8_t* name_key) {
    return attempt([&](coffer_status& result) {
      Resumable kept;
      sgx_status_t status = coffer_ecall_unlock(runtime_.handle(), &result, factors, slot_keys,
                                                roster, size, session, name_key);
      if (status == SGX_SUCCESS && result == COFFER_OK && wants_tickets()) {
        coffer_status issued = COFFER_PLATFORM_FAILED;
        status = coffer_ecall_ticket(runtime_.handle(), &issued, factors, slot_keys, *session,
                                     kept.ticket.data());
        kept.has_ticket = issued == COFFER_OK;
      }
      if (status == SGX_SUCCESS && result == COFFER_OK) {
        kept.roster.assign(roster, roster + size);
        const std::lock_guard<std::mutex> lock(sessions_mutex_);
        sessions_.emplace(*session, std::move(kept));
      }
      return status;
    });
  };
  calls_.update = [this](uint64_t session, const uint8_t* roster, size_t size, uint64_t time,
                         coffer_epochs* epochs) {
    return explain(session, attempt([&](coffer_status& result) {
                     const std::lock_guard<std::mutex> lock(sessions_mutex_);
                     const sgx_status_t status = coffer_ecall_update(
                         runtime_.handle(), &result, session, roster, size, time, epochs);
                     const auto kept = sessions_.find(session);
                     if (status == SGX_SUCCESS && result == COFFER_OK && kept != sessions_.end()) {
                       kept->second.roster.assign(roster, roster + size);
                     }
                     return status;
                   }));
  };
  calls_.lock = [this](uint64_t session) {
    std::unique_lock<std::mutex> lock(sessions_mutex_);
    const bool was_open = sessions_.erase(session) == 1;
    lock.unlock();
    // With the ticket gone, an enclave that is lost has locked it as well as one that answers.
    const std::shared_lock<std::shared_mutex> alive(life_mutex_);
    coffer_status ignored = COFFER_OK;
    coffer_ecall_lock(runtime_.handle(), &ignored, session);
    return was_open ? COFFER_OK : COFFER_LOCKED;
  };
  for (auto* sign : {&calls_.sign, &calls_.sign_head}) {
    *sign = [this, call = *sign](uint64_t session, const uint8_t* hash, uint8_t* signature) {
      return explain(session, call(session, hash, signature));
    };
  }
  calls_.sign_statement = [this, call = calls_.sign_statement](uint64_t session, auto... rest) {
    return explain(session, call(session, rest...));
  };
  calls_.new_header = [this, call = calls_.new_header](uint64_t session, auto... rest) {
    return explain(session, call(session, rest...));
  };
}

void SgxEnclave::bind_blocks() {
  for (auto* transform : {&calls_.seal, &calls_.open}) {
    *transform = [this, call = *transform](uint64_t session, const uint8_t* header,
                                           uint64_t first_block, const uint8_t* input,
                                           size_t input_size, uint8_t* output, size_t output_size) {
      return explain(session, aligned(output, output_size, [&](uint8_t* to) {
                       return call(session, header, first_block, input, input_size, to,
                                   output_size);
                     }));
    };
  }
}

coffer_status SgxEnclave::attempt(const std::function<sgx_status_t(coffer_status&)>& ecalls) {
  for (int restarts = 0;; ++restarts) {
    coffer_status result = COFFER_PLATFORM_FAILED;
    std::shared_lock<std::shared_mutex> alive(life_mutex_);
    const uint64_t generation = generation_;
    const sgx_status_t status = ecalls(result);
    alive.unlock();
    if (status == SGX_SUCCESS) {
      return result;
    }
    if (!is_gone(status)) {
      return status == SGX_ERROR_OUT_OF_MEMORY ? COFFER_OUT_OF_MEMORY : COFFER_PLATFORM_FAILED;
    }
    if (restarts == kMaxRestarts) {
      return COFFER_ENCLAVE_LOST;
    }
    restart(generation);
  }
}

void SgxEnclave::restart(uint64_t lost_generation) {
  const std::lock_guard<std::mutex> first(restart_mutex_);
  if (generation_ != lost_generation) {
    return;  // Another thread has seen to it.
  }
  const std::lock_guard<std::shared_mutex> alone(life_mutex_);
  ++generation_;
  try {
    runtime_.start();
    resume_all();
  } catch (const Problem&) {
    std::this_thread::sleep_for(kPause);  // Without an enclave, the next call finds it lost.
  }
}

void SgxEnclave::resume_all() {
  const std::lock_guard<std::mutex> lock(sessions_mutex_);
  for (auto& [session, kept] : sessions_) {
    if (!kept.has_ticket) {
      continue;
    }
    coffer_status result = COFFER_PLATFORM_FAILED;
    const sgx_status_t status = coffer_ecall_resume(runtime_.handle(), &result, kept.ticket.data(),
                                                    kept.roster.data(), kept.roster.size());
    if (is_gone(status)) {
      return;  // Lost again, as the next call will find.
    }
  }
}

// A session that we know and the enclave does not is one that was not resumed.
coffer_status SgxEnclave::explain(uint64_t session, coffer_status status) {
  if (status != COFFER_LOCKED) {
    return status;
  }
  const std::lock_guard<std::mutex> lock(sessions_mutex_);
  return sessions_.count(session) == 1 ? COFFER_ENCLAVE_LOST : COFFER_LOCKED;
}

}  // namespace coffer::host

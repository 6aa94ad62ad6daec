// An SGX enclave that is loaded again when it is lost, as it is when the computer sleeps. Sessions
// end with it, unless COFFER_SGX_RESUME=1 has asked for tickets, from which the next call resumes
// them. Whoever copies a ticket needs no password, which is why that has to be asked for.
#pragma once

#include <map>
#include <shared_mutex>

#include "enclaves.h"
#include "runtime.h"
#include "tickets.h"
#include "wiped.h"

namespace coffer::host {

class SgxEnclave {
 public:
  // Throws a Problem.
  SgxEnclave(const SharedLibrary& runtime, const std::string& enclave_file, bool simulated);

  // A session that could not be resumed gets COFFER_ENCLAVE_LOST from then on.
  const Ecalls& calls() const { return calls_; }

 private:
  struct Resumable {
    Wiped<coffer_ticket> ticket{1};
    bool has_ticket = false;
    std::vector<uint8_t> roster;  // the last that the session accepted
  };

  // Runs ECALLs that must all reach the same enclave, again and again until they have.
  coffer_status attempt(const std::function<sgx_status_t(coffer_status&)>& ecalls);
  void restart(uint64_t lost_generation);
  void resume_all();
  coffer_status explain(uint64_t session, coffer_status status);
  void bind_sessions();
  void bind_blocks();
  void bind_attestation(bool simulated);

  SgxRuntime runtime_;
  Ecalls calls_;

  // The three locks are taken in this order.
  std::mutex restart_mutex_;  // latecomers queue here, since calls could starve them of the next
  std::shared_mutex life_mutex_;  // calls share it, and a restart holds it alone
  uint64_t generation_ = 0;       // changes under both
  std::mutex sessions_mutex_;     // guards sessions_, and orders each change with the enclave's own
  std::map<uint64_t, Resumable> sessions_;
};

}  // namespace coffer::host

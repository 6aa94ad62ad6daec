// Has Intel's quoting enclave turn a report into a DCAP quote, through the SDK's interface to the
// AESM service. Written against the SDK's headers: it has never run, since that takes hardware.
#pragma once

#include <sgx_uae_quote_ex.h>

#include <vector>

#include "shared_library.h"

namespace coffer::host {

// Each call throws a Problem.
class Quoting {
 public:
  Quoting();

  // Whom the report has to be for.
  const sgx_target_info_t& target() const { return target_; }

  std::vector<uint8_t> quote(const sgx_report_t& report) const;

 private:
  SharedLibrary library_{"libsgx_quote_ex.so.1", say("advice.installIntel", "libsgx-quote-ex")};
  COFFER_IMPORT(library_, sgx_get_quote_ex);
  COFFER_IMPORT(library_, sgx_get_quote_size_ex);
  COFFER_IMPORT(library_, sgx_get_supported_att_key_id_num);
  COFFER_IMPORT(library_, sgx_get_supported_att_key_ids);
  COFFER_IMPORT(library_, sgx_init_quote_ex);
  sgx_att_key_id_t key_{};
  sgx_target_info_t target_{};
};

}  // namespace coffer::host

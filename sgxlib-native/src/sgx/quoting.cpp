#include "quoting.h"

#include <algorithm>
#include <cstring>

namespace coffer::host {
namespace {

constexpr uint32_t kEcdsaP256 = 2;  // DCAP's SGX_QL_ALG_ECDSA_P256; the others are EPID's.

void expect_quoting(sgx_status_t status) {
  if (status != SGX_SUCCESS) {
    throw Problem{Problem::kUnusable, say("sgx.noQuote", in_hex(status))};
  }
}

}  // namespace

Quoting::Quoting() {
  uint32_t count = 0;
  expect_quoting(sgx_get_supported_att_key_id_num(&count));
  std::vector<sgx_att_key_id_ext_t> keys(count);
  expect_quoting(sgx_get_supported_att_key_ids(keys.data(), count));
  const auto found = std::find_if(keys.begin(), keys.end(), [](const sgx_att_key_id_ext_t& key) {
    return key.base.algorithm_id == kEcdsaP256;
  });
  expect_quoting(found != keys.end() ? SGX_SUCCESS : SGX_ERROR_UNSUPPORTED_ATT_KEY_ID);
  static_assert(sizeof key_ == sizeof *found);
  std::memcpy(&key_, &*found, sizeof key_);

  // The first call only gives the size, and the second makes the attestation key if need be.
  size_t size = 0;
  expect_quoting(sgx_init_quote_ex(&key_, &target_, &size, nullptr));
  std::vector<uint8_t> public_key_id(size);
  expect_quoting(sgx_init_quote_ex(&key_, &target_, &size, public_key_id.data()));
}

std::vector<uint8_t> Quoting::quote(const sgx_report_t& report) const {
  uint32_t size = 0;
  expect_quoting(sgx_get_quote_size_ex(&key_, &size));
  std::vector<uint8_t> made(size);
  expect_quoting(sgx_get_quote_ex(&report, &key_, nullptr, made.data(), size));
  return made;
}

}  // namespace coffer::host

#include "attestation.h"

#include <sgx_utils.h>

#include "guarded.h"
#include "record.h"

using namespace coffer;

coffer_status ecall_new_confined_device(coffer_device* device) {
  return guarded({device}, [&] { platform::new_confined_device(*device); });
}

coffer_status ecall_attested_request(const coffer_factors* factors, const coffer_note* note,
                                     const uint8_t* vault_id,
                                     const sgx_target_info_t* quoting_enclave,
                                     coffer_enrolment* enrolment, sgx_report_t* report) {
  return guarded({factors, quoting_enclave, enrolment, report}, [&] {
    require(platform::is_confined_as_of_now(factors->device), COFFER_BAD_ARGUMENT);
    const coffer_status status = ecall_request(factors, note, vault_id, enrolment);
    require(status == COFFER_OK, status);
    const coffer_record& request = enrolment->record;
    const Bytes bound =
        join({Record::decode(View(request.bytes, request.size), RecordKind::kRequest).id(),
              text("coffer/1 attested request")});
    sgx_report_data_t data{};
    std::copy(bound.begin(), bound.end(), data.d);
    require(sgx_create_report(quoting_enclave, &data, report) == SGX_SUCCESS,
            COFFER_PLATFORM_FAILED);
  });
}

// The calls with which an enclave proves to another computer that a new device's keys are in it.
#pragma once

#include <sgx_report.h>

#include "coffer/ecalls.h"

#ifdef __cplusplus
extern "C" {
#endif

// A device secret whose slot ecall_reseal_slot moves only to another such, of today's versions.
enum coffer_status ecall_new_confined_device(struct coffer_device* device);

// ecall_request for a confined device, with a report to the quoting enclave that holds the
// request's id. Nothing else makes a report, so none can vouch for keys that came from outside.
enum coffer_status ecall_attested_request(const struct coffer_factors* factors,
                                          const struct coffer_note* note,
                                          const uint8_t vault_id[COFFER_ID_SIZE],
                                          const sgx_target_info_t* quoting_enclave,
                                          struct coffer_enrolment* enrolment, sgx_report_t* report);

#ifdef __cplusplus
}
#endif

// Two more calls, which only SGX needs: its CPU destroys every enclave when the computer sleeps.
#pragma once

#include "coffer/ecalls.h"

#ifdef __cplusplus
extern "C" {
#endif

// A session's slot, sealed to this very build of the enclave on this CPU. It brings the session
// back without the password, for whoever has it, but does nothing else that takes one.
struct coffer_ticket {
  uint64_t sealed[79];
};

// Takes the password, so that code which gets at an open session cannot make itself one. A confined
// slot gets none.
enum coffer_status ecall_ticket(const struct coffer_factors* factors,
                                const uint8_t slot_keys[COFFER_SLOT_KEYS_SIZE], uint64_t session,
                                struct coffer_ticket* ticket);

// Opens the ticket's session again, under its old handle.
enum coffer_status ecall_resume(const struct coffer_ticket* ticket, const uint8_t* roster,
                                size_t roster_size);

#ifdef __cplusplus
}
#endif

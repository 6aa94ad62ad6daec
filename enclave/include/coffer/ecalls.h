// Every way into the enclave. The types are plain C, and each pointer is either read or written
// and has a known size, so that each call maps to one line of an EDL file.
//
// No call returns a content key. A session exists only after ecall_unlock has opened a slot,
// which takes the stretched password and the device secret together.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

// coffer.sgx.EnclaveException.Status lists the same values in the same order.
enum coffer_status {
  COFFER_OK = 0,
  COFFER_BAD_ARGUMENT,
  COFFER_WRONG_SECRET,   // the password or the recovery key
  COFFER_NOT_ENROLLED,   // the device secret is unusable, or no record names this device
  COFFER_DAMAGED,        // a tag, hash, signature or encoding does not hold
  COFFER_UNKNOWN_EPOCH,  // sealed under a key that the keyring lacks
  COFFER_TOO_NEW,
  COFFER_LOCKED,
  COFFER_OUT_OF_MEMORY,
  COFFER_PLATFORM_FAILED,
};

enum {
  COFFER_KEY_SIZE = 32,
  COFFER_NAME_KEY_SIZE = 64,
  COFFER_VAULT_ID_SIZE = 32,
  COFFER_SLOT_KEYS_SIZE = 92,
  COFFER_MAX_DEVICE_SIZE = 1024,
  COFFER_MAX_RECORD_SIZE = 65536,
  COFFER_MAX_ROSTER_SIZE = 4194304,
  COFFER_HEADER_SIZE = 48,
  COFFER_BLOCK_SIZE = 32768,
  COFFER_BLOCK_OVERHEAD = 28,
  COFFER_MAX_RUN_BLOCKS = 64,
};

enum coffer_kind { COFFER_KIND_FILE = 1, COFFER_KIND_DIRECTORY_ID = 2, COFFER_KIND_LINK = 3 };

// The device secret, as the platform stores it.
struct coffer_device {
  uint32_t size;
  uint8_t bytes[COFFER_MAX_DEVICE_SIZE];
};

// The two factors that open a slot.
struct coffer_factors {
  struct coffer_device device;
  uint8_t stretched_password[COFFER_KEY_SIZE];
};

// What a newly enrolled device must store: its slot, and a record for the roster.
struct coffer_enrolment {
  uint8_t vault_id[COFFER_VAULT_ID_SIZE];
  uint8_t slot_keys[COFFER_SLOT_KEYS_SIZE];
  uint32_t record_size;
  uint8_t record[COFFER_MAX_RECORD_SIZE];
};

enum coffer_status ecall_new_device(struct coffer_device* device);

// Makes a vault's keys, its recovery key and the roster's first record.
enum coffer_status ecall_create(const struct coffer_factors* factors,
                                struct coffer_enrolment* enrolment,
                                uint8_t recovery_key[COFFER_KEY_SIZE]);

// Enrols this device on the authority of the recovery key. A roster is its records in any order,
// each after its length as four big-endian bytes.
enum coffer_status ecall_recover(const struct coffer_factors* factors,
                                 const uint8_t recovery_key[COFFER_KEY_SIZE], const uint8_t* roster,
                                 size_t roster_size, struct coffer_enrolment* enrolment);

enum coffer_status ecall_reseal_slot(const struct coffer_factors* old_factors,
                                     const uint8_t old_slot_keys[COFFER_SLOT_KEYS_SIZE],
                                     const struct coffer_factors* new_factors,
                                     uint8_t new_slot_keys[COFFER_SLOT_KEYS_SIZE]);

enum coffer_status ecall_unlock(const struct coffer_factors* factors,
                                const uint8_t slot_keys[COFFER_SLOT_KEYS_SIZE],
                                const uint8_t* roster, size_t roster_size, uint64_t* session,
                                uint8_t name_key[COFFER_NAME_KEY_SIZE]);

enum coffer_status ecall_lock(uint64_t session);

enum coffer_status ecall_new_header(uint64_t session, uint8_t kind,
                                    uint8_t header[COFFER_HEADER_SIZE]);

// Seals a run of consecutive blocks. Only the last may be short; `sealed_size` says whether an
// empty one follows the whole ones, and must fit exactly.
enum coffer_status ecall_seal(uint64_t session, const uint8_t header[COFFER_HEADER_SIZE],
                              uint64_t first_block, const uint8_t* plain, size_t plain_size,
                              uint8_t* sealed, size_t sealed_size);

// Opens such a run. Unless every tag holds, `plain` is left without any plaintext.
enum coffer_status ecall_open(uint64_t session, const uint8_t header[COFFER_HEADER_SIZE],
                              uint64_t first_block, const uint8_t* sealed, size_t sealed_size,
                              uint8_t* plain, size_t plain_size);
}

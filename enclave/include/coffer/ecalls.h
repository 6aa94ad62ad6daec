// Every way into the enclave. The types are plain C, and each pointer is either read or written
// and has a known size, so that each call maps to one entry of sgx/coffer.edl.
//
// No call returns a content key. A session exists only after ecall_unlock has opened a slot,
// which takes the stretched password and the device secret together.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus  // The SGX bridges are C.
extern "C" {
#endif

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
  COFFER_REVOKED,          // the device or the recovery key is no longer a member
  COFFER_NO_WRITE_KEY,     // every key that this device holds is retired
  COFFER_OTHER_PROCESSOR,  // the device secret was sealed by another CPU or another signer
  COFFER_ENCLAVE_LOST,  // from the host: SGX destroyed the enclave, and it cannot be brought back
};

enum {
  COFFER_KEY_SIZE = 32,
  COFFER_NAME_KEY_SIZE = 64,
  COFFER_ID_SIZE = 32,
  COFFER_SIGNATURE_SIZE = 64,
  COFFER_EPOCH_SIZE = 16,
  COFFER_MAX_NAME_SIZE = 64,
  COFFER_MAX_CURRENT_EPOCHS = 64,
  COFFER_SLOT_KEYS_SIZE = 92,
  COFFER_MAX_DEVICE_SIZE = 1024,
  COFFER_MAX_SETTING_SIZE = 1024,
  COFFER_MAX_RECORD_SIZE = 65536,
  COFFER_MAX_ROSTER_SIZE = 4194304,
  COFFER_MAX_STATEMENT_SIZE = 8388608,
  COFFER_HEADER_SIZE = 48,
  COFFER_BLOCK_SIZE = 32768,
  COFFER_BLOCK_OVERHEAD = 28,
  COFFER_MAX_RUN_BLOCKS = 64,
};

enum coffer_kind {
  COFFER_KIND_FILE = 1,
  COFFER_KIND_DIRECTORY_ID,
  COFFER_KIND_LINK,
  COFFER_KIND_JOURNAL,
};

// The device secret, as the platform stores it.
struct coffer_device {
  uint32_t size;
  uint8_t bytes[COFFER_MAX_DEVICE_SIZE];
};

// The factors that open a slot.
struct coffer_factors {
  struct coffer_device device;
  uint8_t stretched_password[COFFER_KEY_SIZE];
  uint8_t witness_share[COFFER_KEY_SIZE];  // all zeros unless the slot needs a witness
};

// What the roster says of a change besides its keys. Nothing depends on either being true.
struct coffer_note {
  uint64_t time;  // in seconds since 1970
  uint32_t name_size;
  uint8_t name[COFFER_MAX_NAME_SIZE];  // of a new device, in UTF-8
};

// A signed roster record or request, for the host to store.
struct coffer_record {
  uint32_t size;
  uint8_t bytes[COFFER_MAX_RECORD_SIZE];
};

// What a new device must store: its slot, and a record for the vault's folder.
struct coffer_enrolment {
  uint8_t vault_id[COFFER_ID_SIZE];
  uint8_t member_id[COFFER_ID_SIZE];
  uint8_t slot_keys[COFFER_SLOT_KEYS_SIZE];
  struct coffer_record record;
};

// Under a board, a change comes out as a proposal with its author's vote, and holds no keys.
enum coffer_change {
  COFFER_APPROVE = 1,           // its subject is a request
  COFFER_REVOKE,                // its subject is a device's id, then the hashes to pin
  COFFER_REPLACE_RECOVERY_KEY,  // it has no subject
  COFFER_SET_WITNESS,           // its subject is the setting, which only the host reads
  // Only the first of these works without a board.
  COFFER_SET_BOARD = 16,  // its subject is a policy
  COFFER_APPROVE_READER,  // as COFFER_APPROVE
  COFFER_MAKE_READER,     // as COFFER_REVOKE
  COFFER_MAKE_WRITER,     // its subject is a device's id
  COFFER_SET_SETTING,     // its subject is a name after its length in one byte, then a value
  COFFER_VOTE,            // its subject is an open proposal
  COFFER_REJECT,          // the same
  COFFER_HAND_OUT,        // wraps the keys to the active members; its subject is hashes to pin
};

// What a session may write under.
struct coffer_epochs {
  uint32_t count;
  uint8_t current[COFFER_MAX_CURRENT_EPOCHS * COFFER_EPOCH_SIZE];
  // Of size zero unless the roster needs it: after concurrent changes a member may lack a key, or
  // every key may be retired. It takes effect only once it comes back as part of the roster, so
  // nothing is ever sealed under a key that has not been stored.
  struct coffer_record proposal;
};

enum coffer_status ecall_new_device(struct coffer_device* device);

// Makes a vault's keys, its recovery key and the roster's first record.
enum coffer_status ecall_create(const struct coffer_factors* factors,
                                const struct coffer_note* note, struct coffer_enrolment* enrolment,
                                uint8_t recovery_key[COFFER_KEY_SIZE]);

// Enrols this device on the authority of the recovery key. A roster is its records in any order,
// each after its length as four big-endian bytes.
enum coffer_status ecall_recover(const struct coffer_factors* factors,
                                 const struct coffer_note* note,
                                 const uint8_t recovery_key[COFFER_KEY_SIZE], const uint8_t* roster,
                                 size_t roster_size, struct coffer_enrolment* enrolment);

// Makes a new device's keys, and a request that an enrolled one can approve.
enum coffer_status ecall_request(const struct coffer_factors* factors,
                                 const struct coffer_note* note,
                                 const uint8_t vault_id[COFFER_ID_SIZE],
                                 struct coffer_enrolment* enrolment);

// Signs a change of who belongs. It takes the password again, and not a session, so that an
// unlocked computer is not enough. `recovery_key` is all zeros unless the change makes one.
enum coffer_status ecall_amend(const struct coffer_factors* factors,
                               const uint8_t slot_keys[COFFER_SLOT_KEYS_SIZE],
                               const uint8_t* roster, size_t roster_size, uint8_t change,
                               const uint8_t* subject, size_t subject_size, uint64_t time,
                               struct coffer_record* record, uint8_t recovery_key[COFFER_KEY_SIZE]);

// Sets the board, or hands out the keys, on the authority of the recovery key.
enum coffer_status ecall_overrule(const uint8_t recovery_key[COFFER_KEY_SIZE],
                                  const uint8_t* roster, size_t roster_size, uint8_t change,
                                  const uint8_t* subject, size_t subject_size, uint64_t time,
                                  struct coffer_record* record);

enum coffer_status ecall_reseal_slot(const struct coffer_factors* old_factors,
                                     const uint8_t old_slot_keys[COFFER_SLOT_KEYS_SIZE],
                                     const struct coffer_factors* new_factors,
                                     uint8_t new_slot_keys[COFFER_SLOT_KEYS_SIZE]);

// What a witness takes for the device secret and the password. It can work out neither from that.
enum coffer_status ecall_verifier(const struct coffer_factors* factors,
                                  uint8_t verifier[COFFER_KEY_SIZE]);

enum coffer_status ecall_unlock(const struct coffer_factors* factors,
                                const uint8_t slot_keys[COFFER_SLOT_KEYS_SIZE],
                                const uint8_t* roster, size_t roster_size, uint64_t* session,
                                uint8_t name_key[COFFER_NAME_KEY_SIZE]);

// Gives a session the whole roster as it is now.
enum coffer_status ecall_update(uint64_t session, const uint8_t* roster, size_t roster_size,
                                uint64_t time, struct coffer_epochs* epochs);

enum coffer_status ecall_lock(uint64_t session);

// Signs the hash of a journal's envelope as this device. It can sign nothing else.
enum coffer_status ecall_sign(uint64_t session, const uint8_t hash[COFFER_ID_SIZE],
                              uint8_t signature[COFFER_SIGNATURE_SIZE]);

// The same for the hash of a head, which is for a witness.
enum coffer_status ecall_sign_head(uint64_t session, const uint8_t hash[COFFER_ID_SIZE],
                                   uint8_t signature[COFFER_SIGNATURE_SIZE]);

// The same as the recovery key: other devices do not yet know the one that it has just enrolled.
enum coffer_status ecall_sign_recovery_head(const uint8_t recovery_key[COFFER_KEY_SIZE],
                                            const uint8_t hash[COFFER_ID_SIZE],
                                            uint8_t signature[COFFER_SIGNATURE_SIZE]);

// Signs an in-toto statement as this device, the way DSSE does. The enclave itself puts DSSE's
// prefix in front, so the signature can pass for no other kind.
enum coffer_status ecall_sign_statement(uint64_t session, const uint8_t* statement,
                                        size_t statement_size,
                                        uint8_t signature[COFFER_SIGNATURE_SIZE]);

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

#ifdef __cplusplus
}
#endif

#include "tickets.h"

#include <sgx_tseal.h>

#include "guarded.h"
#include "session.h"

using namespace coffer;

namespace {

constexpr size_t kHandleSize = sizeof(uint64_t);
constexpr uint32_t kContentsSize = kHandleSize + kHashSize + COFFER_KEY_SIZE;
using Contents = Secret<kContentsSize>;
static_assert(sizeof(coffer_ticket) == sizeof(sgx_sealed_data_t) + kContentsSize);

// The masks that sgx_seal_data uses; they include the debug flag.
constexpr sgx_attributes_t kAttributeMask{0xFF0000000000000BULL, 0};
constexpr sgx_misc_select_t kMiscMask = 0xF0000000;

// The EDL has to spell these sizes out.
static_assert(COFFER_KEY_SIZE == 32 && COFFER_ID_SIZE == 32 && COFFER_NAME_KEY_SIZE == 64 &&
              COFFER_SLOT_KEYS_SIZE == 92 && COFFER_HEADER_SIZE == 48);

}  // namespace

coffer_status ecall_ticket(const coffer_factors* factors, const uint8_t* slot_keys,
                           uint64_t session, coffer_ticket* ticket) {
  return guarded({factors, slot_keys, ticket}, [&] {
    require(!platform::is_confined(factors->device), COFFER_BAD_ARGUMENT);
    const Slot slot = Slot::open(*factors, slot_keys);
    Contents contents;
    uint8_t* next =
        std::copy_n(big_endian<kHandleSize>(session).data(), kHandleSize, contents.begin());
    next = std::copy(slot.vault_id.begin(), slot.vault_id.end(), next);
    std::copy(slot.seed.begin(), slot.seed.end(), next);
    require(sgx_seal_data_ex(SGX_KEYPOLICY_MRENCLAVE, kAttributeMask, kMiscMask, 0, nullptr,
                             kContentsSize, contents.data(), sizeof *ticket,
                             reinterpret_cast<sgx_sealed_data_t*>(ticket)) == SGX_SUCCESS,
            COFFER_PLATFORM_FAILED);
  });
}

coffer_status ecall_resume(const coffer_ticket* ticket, const uint8_t* roster, size_t roster_size) {
  return guarded({ticket, roster}, [&] {
    const auto* sealed = reinterpret_cast<const sgx_sealed_data_t*>(ticket);
    Contents contents;
    uint32_t size = kContentsSize;
    require(sgx_get_encrypt_txt_len(sealed) == size && sgx_get_add_mac_txt_len(sealed) == 0 &&
                sgx_unseal_data(sealed, nullptr, nullptr, contents.data(), &size) == SGX_SUCCESS,
            COFFER_LOCKED);
    View rest = contents;
    const uint64_t session = rest.take_number(kHandleSize);
    const Hash vault_id = rest.take<kHashSize>();
    const Roster verified(vault_id, Roster::decode_all({roster, roster_size}));
    sessions().add(session, std::make_shared<const Session>(Slot{vault_id, Key(rest)}, verified));
  });
}

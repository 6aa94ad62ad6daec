#include "coffer/ecalls.h"

#include <memory>
#include <mutex>
#include <new>

#include "blocks.h"
#include "roster.h"
#include "slot.h"

namespace coffer {
namespace {

// The keyring of each unlocked vault. A call holds its own reference, so locking never pulls a
// key from under it; the last reference wipes the keys.
class Sessions {
 public:
  uint64_t add(Keyring keyring) {
    uint64_t session = 0;
    platform::random(reinterpret_cast<uint8_t*>(&session), sizeof session);
    auto shared = std::make_shared<const Keyring>(std::move(keyring));
    const std::lock_guard<std::mutex> lock(mutex_);
    require(keyrings_.emplace(session, std::move(shared)).second, COFFER_PLATFORM_FAILED);
    return session;
  }

  std::shared_ptr<const Keyring> get(uint64_t session) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = keyrings_.find(session);
    require(found != keyrings_.end(), COFFER_LOCKED);
    return found->second;
  }

  void remove(uint64_t session) {
    const std::lock_guard<std::mutex> lock(mutex_);
    require(keyrings_.erase(session) == 1, COFFER_LOCKED);
  }

 private:
  std::mutex mutex_;  // guards keyrings_
  std::map<uint64_t, std::shared_ptr<const Keyring>> keyrings_;
};

Sessions& sessions() {
  static Sessions all;
  return all;
}

// Runs an ECALL's body if none of its pointers is null, and lets no exception out.
template <typename Call>
coffer_status guarded(std::initializer_list<const void*> pointers, Call call) noexcept {
  try {
    for (const void* pointer : pointers) {
      require(pointer != nullptr, COFFER_BAD_ARGUMENT);
    }
    call();
    return COFFER_OK;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return COFFER_OUT_OF_MEMORY;
  } catch (...) {
    return COFFER_PLATFORM_FAILED;
  }
}

// SGX's bridges pass a null pointer for a buffer of no bytes.
View buffer(const uint8_t* data, size_t size) {
  require(data != nullptr || size == 0, COFFER_BAD_ARGUMENT);
  return {data, size};
}

Header copy_header(const uint8_t* header) {
  return View(header, COFFER_HEADER_SIZE).take<COFFER_HEADER_SIZE>();
}

void add_member(Body& body, const Member& member, const Keyring& keyring) {
  body.members.push_back(member);
  body.keyrings.emplace(member.id(), keyring.wrap(member));
}

// Adds a new device to `body`, and signs it. A body without parents founds the vault.
void enrol(Body body, const Keyring& keyring, const Identity& signer, const Hash* vault_id,
           const coffer_factors& factors, coffer_enrolment& enrolment) {
  const Key seed = random_key();
  add_member(body, Identity(Role::kDevice, seed).member(), keyring);
  const Record record = Record::sign(body.fields(), signer);
  const Slot slot{vault_id != nullptr ? *vault_id : record.id(), seed};
  slot.seal(factors, enrolment.slot_keys);
  const Bytes bytes = record.encode();
  require(bytes.size() <= sizeof enrolment.record, COFFER_OUT_OF_MEMORY);
  std::copy(bytes.begin(), bytes.end(), enrolment.record);
  enrolment.record_size = static_cast<uint32_t>(bytes.size());
  std::copy(slot.vault_id.begin(), slot.vault_id.end(), enrolment.vault_id);
}

}  // namespace
}  // namespace coffer

using namespace coffer;

coffer_status ecall_new_device(coffer_device* device) {
  return guarded({device}, [&] { platform::new_device(*device); });
}

coffer_status ecall_create(const coffer_factors* factors, coffer_enrolment* enrolment,
                           uint8_t* recovery_key) {
  return guarded({factors, enrolment, recovery_key}, [&] {
    const Keyring keyring = Keyring::generate();
    const Key seed = random_key();
    const Identity recovery(Role::kRecovery, seed);
    Body body;
    add_member(body, recovery.member(), keyring);
    enrol(std::move(body), keyring, recovery, nullptr, *factors, *enrolment);
    std::copy(seed.begin(), seed.end(), recovery_key);
  });
}

coffer_status ecall_recover(const coffer_factors* factors, const uint8_t* recovery_key,
                            const uint8_t* roster, size_t roster_size,
                            coffer_enrolment* enrolment) {
  return guarded({factors, recovery_key, enrolment}, [&] {
    const Identity recovery(Role::kRecovery, Key(View(recovery_key, COFFER_KEY_SIZE)));
    const std::vector<Record> records = Roster::decode_all(buffer(roster, roster_size));
    const Hash vault_id = Roster::vault_id_of(records, recovery.member());
    const Roster verified(vault_id, records);
    Body body;
    body.parents = verified.heads();
    enrol(std::move(body), verified.keyring_for(recovery), recovery, &vault_id, *factors,
          *enrolment);
  });
}

coffer_status ecall_reseal_slot(const coffer_factors* old_factors, const uint8_t* old_slot_keys,
                                const coffer_factors* new_factors, uint8_t* new_slot_keys) {
  return guarded({old_factors, old_slot_keys, new_factors, new_slot_keys}, [&] {
    Slot::open(*old_factors, old_slot_keys).seal(*new_factors, new_slot_keys);
  });
}

coffer_status ecall_unlock(const coffer_factors* factors, const uint8_t* slot_keys,
                           const uint8_t* roster, size_t roster_size, uint64_t* session,
                           uint8_t* name_key) {
  return guarded({factors, slot_keys, session, name_key}, [&] {
    const Slot slot = Slot::open(*factors, slot_keys);
    const Roster verified(slot.vault_id, Roster::decode_all(buffer(roster, roster_size)));
    Keyring keyring = verified.keyring_for(Identity(Role::kDevice, slot.seed));
    const Secret<COFFER_NAME_KEY_SIZE> released(keyring.name_key());
    *session = sessions().add(std::move(keyring));
    std::copy(released.begin(), released.end(), name_key);
  });
}

coffer_status ecall_lock(uint64_t session) {
  return guarded({}, [&] { sessions().remove(session); });
}

coffer_status ecall_new_header(uint64_t session, uint8_t kind, uint8_t* header) {
  return guarded({header}, [&] {
    const Header made = new_header(*sessions().get(session), kind);
    std::copy(made.begin(), made.end(), header);
  });
}

coffer_status ecall_seal(uint64_t session, const uint8_t* header, uint64_t first_block,
                         const uint8_t* plain, size_t plain_size, uint8_t* sealed,
                         size_t sealed_size) {
  return guarded({header, sealed}, [&] {
    seal_run(*sessions().get(session), copy_header(header), first_block, buffer(plain, plain_size),
             sealed, sealed_size);
  });
}

coffer_status ecall_open(uint64_t session, const uint8_t* header, uint64_t first_block,
                         const uint8_t* sealed, size_t sealed_size, uint8_t* plain,
                         size_t plain_size) {
  return guarded({header, sealed}, [&] {
    open_run(*sessions().get(session), copy_header(header), first_block, View(sealed, sealed_size),
             plain, buffer(plain, plain_size).size());
  });
}

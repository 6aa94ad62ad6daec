#include "coffer/ecalls.h"

#include "amendments.h"
#include "blocks.h"
#include "board_acts.h"
#include "guarded.h"
#include "session.h"

namespace coffer {
namespace {

// SGX's bridges pass a null pointer for a buffer of no bytes.
View buffer(const uint8_t* data, size_t size) {
  require(data != nullptr || size == 0, COFFER_BAD_ARGUMENT);
  return {data, size};
}

Header copy_header(const uint8_t* header) {
  return View(header, COFFER_HEADER_SIZE).take<COFFER_HEADER_SIZE>();
}

Entrant new_device(const Key& seed, const coffer_note& note) {
  require(note.name_size <= sizeof note.name, COFFER_BAD_ARGUMENT);
  return {Identity(Role::kDevice, seed).member(), Bytes(note.name, note.name + note.name_size)};
}

void copy_out(const Record& record, coffer_record& out) {
  const Bytes bytes = record.encode();
  require(bytes.size() <= sizeof out.bytes, COFFER_OUT_OF_MEMORY);
  std::copy(bytes.begin(), bytes.end(), out.bytes);
  out.size = static_cast<uint32_t>(bytes.size());
}

void enrol(const Slot& slot, const coffer_factors& factors, const Record& record,
           coffer_enrolment& out) {
  const Hash member_id = Identity(Role::kDevice, slot.seed).member().id();
  std::copy(slot.vault_id.begin(), slot.vault_id.end(), out.vault_id);
  std::copy(member_id.begin(), member_id.end(), out.member_id);
  slot.seal(factors, out.slot_keys);
  copy_out(record, out.record);
}

void sign(const Identity& signer, View purpose, const uint8_t* hash, uint8_t* signature) {
  const Signature made =
      platform::p256_sign(signer.signing.private_key, join({purpose, View(hash, kHashSize)}));
  std::copy(made.begin(), made.end(), signature);
}

Identity device_of(uint64_t session) { return {Role::kDevice, sessions().get(session)->slot.seed}; }

}  // namespace
}  // namespace coffer

using namespace coffer;

coffer_status ecall_new_device(coffer_device* device) {
  return guarded({device}, [&] { platform::new_device(*device); });
}

coffer_status ecall_create(const coffer_factors* factors, const coffer_note* note,
                           coffer_enrolment* enrolment, uint8_t* recovery_key) {
  return guarded({factors, note, enrolment, recovery_key}, [&] {
    const Key words = random_key();
    const Key seed = random_key();
    const Record first =
        first_record(Identity(Role::kRecovery, words), new_device(seed, *note), note->time);
    enrol({first.id(), seed}, *factors, first, *enrolment);
    std::copy(words.begin(), words.end(), recovery_key);
  });
}

coffer_status ecall_recover(const coffer_factors* factors, const coffer_note* note,
                            const uint8_t* recovery_key, const uint8_t* roster, size_t roster_size,
                            coffer_enrolment* enrolment) {
  return guarded({factors, note, recovery_key, enrolment}, [&] {
    const Identity recovery(Role::kRecovery, Key(View(recovery_key, COFFER_KEY_SIZE)));
    const std::vector<Record> records = Roster::decode_all(buffer(roster, roster_size));
    const Roster verified(Roster::vault_id_of(records, recovery.member()), records);
    const Key seed = random_key();
    const Entrant device = new_device(seed, *note);
    enrol({verified.vault_id(), seed}, *factors,
          verified.board() != nullptr
              ? BoardAct(verified, records, recovery, note->time).recover(device)
              : Amendment(verified, recovery, note->time).add(device),
          *enrolment);
  });
}

coffer_status ecall_request(const coffer_factors* factors, const coffer_note* note,
                            const uint8_t* vault_id, coffer_enrolment* enrolment) {
  return guarded({factors, note, vault_id, enrolment}, [&] {
    const Slot slot{View(vault_id, kHashSize).take<kHashSize>(), random_key()};
    const Request request{slot.vault_id, new_device(slot.seed, *note), note->time};
    enrol(slot, *factors, request.sign(Identity(Role::kDevice, slot.seed)), *enrolment);
  });
}

coffer_status ecall_amend(const coffer_factors* factors, const uint8_t* slot_keys,
                          const uint8_t* roster, size_t roster_size, uint8_t change,
                          const uint8_t* subject, size_t subject_size, uint64_t time,
                          coffer_record* record, uint8_t* recovery_key) {
  return guarded({factors, slot_keys, record, recovery_key}, [&] {
    const Slot slot = Slot::open(*factors, slot_keys);
    const Identity device(Role::kDevice, slot.seed);
    const std::vector<Record> records = Roster::decode_all(buffer(roster, roster_size));
    const Roster verified(slot.vault_id, records);
    View about = buffer(subject, subject_size);
    Key words;
    if (verified.board() != nullptr || change == COFFER_SET_BOARD) {
      copy_out(BoardAct(verified, records, device, time).perform(change, about, words), *record);
      std::copy(words.begin(), words.end(), recovery_key);
      return;
    }
    const Amendment amendment(verified, device, time);
    if (change == COFFER_APPROVE) {
      const Request request = Request::verify(Record::decode(about, RecordKind::kRequest));
      require(request.vault_id == slot.vault_id, COFFER_DAMAGED);
      copy_out(amendment.add(request.device), *record);
    } else if (change == COFFER_REVOKE) {
      require(!about.empty() && about.size() % kHashSize == 0, COFFER_BAD_ARGUMENT);
      const Hash member = about.take<kHashSize>();
      std::set<Hash> pinned;
      while (!about.empty()) {
        pinned.insert(about.take<kHashSize>());
      }
      copy_out(amendment.revoke(member, std::move(pinned)), *record);
    } else if (change == COFFER_SET_WITNESS) {
      copy_out(amendment.set_witness(about), *record);
    } else {
      require(change == COFFER_REPLACE_RECOVERY_KEY && about.empty(), COFFER_BAD_ARGUMENT);
      words = random_key();
      copy_out(amendment.replace_recovery_key(Identity(Role::kRecovery, words)), *record);
    }
    std::copy(words.begin(), words.end(), recovery_key);
  });
}

coffer_status ecall_overrule(const uint8_t* recovery_key, const uint8_t* roster, size_t roster_size,
                             uint8_t change, const uint8_t* subject, size_t subject_size,
                             uint64_t time, coffer_record* record) {
  return guarded({recovery_key, record}, [&] {
    require(change == COFFER_SET_BOARD || change == COFFER_HAND_OUT, COFFER_BAD_ARGUMENT);
    const Identity recovery(Role::kRecovery, Key(View(recovery_key, COFFER_KEY_SIZE)));
    const std::vector<Record> records = Roster::decode_all(buffer(roster, roster_size));
    const Roster verified(Roster::vault_id_of(records, recovery.member()), records);
    Key unused;
    copy_out(BoardAct(verified, records, recovery, time)
                 .perform(change, buffer(subject, subject_size), unused),
             *record);
  });
}

coffer_status ecall_reseal_slot(const coffer_factors* old_factors, const uint8_t* old_slot_keys,
                                const coffer_factors* new_factors, uint8_t* new_slot_keys) {
  return guarded({old_factors, old_slot_keys, new_factors, new_slot_keys}, [&] {
    const coffer_device& from = old_factors->device;
    const coffer_device& to = new_factors->device;
    require(!platform::is_confined(from) || platform::is_confined_as_of_now(to) ||
                (to.size == from.size && std::equal(from.bytes, from.bytes + from.size, to.bytes)),
            COFFER_BAD_ARGUMENT);
    Slot::open(*old_factors, old_slot_keys).seal(*new_factors, new_slot_keys);
  });
}

coffer_status ecall_verifier(const coffer_factors* factors, uint8_t* verifier) {
  return guarded({factors, verifier}, [&] {
    const Key made = witness_verifier(*factors);
    std::copy(made.begin(), made.end(), verifier);
  });
}

coffer_status ecall_unlock(const coffer_factors* factors, const uint8_t* slot_keys,
                           const uint8_t* roster, size_t roster_size, uint64_t* session,
                           uint8_t* name_key) {
  return guarded({factors, slot_keys, session, name_key}, [&] {
    const Slot slot = Slot::open(*factors, slot_keys);
    const Roster verified(slot.vault_id, Roster::decode_all(buffer(roster, roster_size)));
    const auto opened = std::make_shared<const Session>(slot, verified);
    *session = sessions().add(opened);
    std::copy_n(opened->keyring.name_key().data(), COFFER_NAME_KEY_SIZE, name_key);
  });
}

coffer_status ecall_update(uint64_t session, const uint8_t* roster, size_t roster_size,
                           uint64_t time, coffer_epochs* epochs) {
  return guarded({epochs}, [&] {
    const Slot slot = sessions().get(session)->slot;
    const std::vector<Record> records = Roster::decode_all(buffer(roster, roster_size));
    const Roster verified(slot.vault_id, records);
    const auto updated = std::make_shared<const Session>(slot, verified);
    epochs->count = static_cast<uint32_t>(updated->current.size());
    uint8_t* next = epochs->current;
    for (const Epoch& epoch : updated->current) {
      next = std::copy(epoch.begin(), epoch.end(), next);
    }
    epochs->proposal.size = 0;
    const Identity device(Role::kDevice, slot.seed);
    if (updated->owes_keys) {
      copy_out(verified.board() != nullptr ? BoardAct(verified, records, device, time).hand_out()
                                           : Amendment(verified, device, time).settle(),
               epochs->proposal);
    }
    sessions().replace(session, updated);
  });
}

coffer_status ecall_lock(uint64_t session) {
  return guarded({}, [&] { sessions().remove(session); });
}

coffer_status ecall_sign(uint64_t session, const uint8_t* hash, uint8_t* signature) {
  return guarded({hash, signature}, [&] {
    sign(device_of(session), text("coffer/1 journal envelope"), hash, signature);
  });
}

coffer_status ecall_sign_head(uint64_t session, const uint8_t* hash, uint8_t* signature) {
  return guarded({hash, signature},
                 [&] { sign(device_of(session), text("coffer/1 witness head"), hash, signature); });
}

coffer_status ecall_sign_recovery_head(const uint8_t* recovery_key, const uint8_t* hash,
                                       uint8_t* signature) {
  return guarded({recovery_key, hash, signature}, [&] {
    const Identity recovery(Role::kRecovery, Key(View(recovery_key, COFFER_KEY_SIZE)));
    sign(recovery, text("coffer/1 witness head"), hash, signature);
  });
}

coffer_status ecall_sign_statement(uint64_t session, const uint8_t* statement,
                                   size_t statement_size, uint8_t* signature) {
  return guarded({statement, signature}, [&] {
    require(statement_size > 0 && statement_size <= COFFER_MAX_STATEMENT_SIZE, COFFER_BAD_ARGUMENT);
    const Identity device(Role::kDevice, sessions().get(session)->slot.seed);
    Bytes digits;
    for (size_t left = statement_size; left > 0; left /= 10) {
      digits.insert(digits.begin(), static_cast<uint8_t>('0' + left % 10));
    }
    const Signature made = platform::p256_sign(
        device.signing.private_key, join({text("DSSEv1 28 application/vnd.in-toto+json "), digits,
                                          text(" "), View(statement, statement_size)}));
    std::copy(made.begin(), made.end(), signature);
  });
}

coffer_status ecall_new_header(uint64_t session, uint8_t kind, uint8_t* header) {
  return guarded({header}, [&] {
    const auto open = sessions().get(session);
    require(!open->current.empty(), COFFER_NO_WRITE_KEY);
    const Header made = new_header(open->current.front(), kind);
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

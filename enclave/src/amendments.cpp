#include "amendments.h"

namespace coffer {

Record first_record(const Identity& recovery, const Entrant& device, uint64_t time) {
  const Keyring keyring = Keyring::generate();
  Body body;
  body.author = recovery.member().id();
  body.time = time;
  body.added = {{recovery.member(), {}}, device};
  body.carry(keyring, {recovery.member(), device.member});
  body.name_key_commitment = keyring.name_key_commitment();
  return Record(RecordKind::kRoster, encode_fields(body.fields())).sign(recovery);
}

Amendment::Amendment(const Roster& roster, const Identity& author, uint64_t time)
    : roster_(roster), author_(author), time_(time) {
  require(roster.board() == nullptr, COFFER_BAD_ARGUMENT);
  require(roster.is_known(author.member().id()), COFFER_NOT_ENROLLED);
  require(roster.is_active(author.member().id()), COFFER_REVOKED);
}

Record Amendment::add(const Entrant& device) const {
  // Known keys never come back: an old request must not undo a revocation's new epoch.
  require(!roster_.is_known(device.member.id()), COFFER_BAD_ARGUMENT);
  Body body;
  body.added = {device};
  return sign(std::move(body));
}

Record Amendment::revoke(const Hash& device, std::set<Hash> pinned) const {
  // The author would know the new key. And the recovery key goes only for another.
  const auto found = roster_.active().find(device);
  require(found != roster_.active().end() && found->second.role == Role::kDevice &&
              device != author_.member().id(),
          COFFER_BAD_ARGUMENT);
  Body body;
  body.revoked = {device};
  body.pinned = std::move(pinned);
  return sign(std::move(body));
}

Record Amendment::replace_recovery_key(const Identity& recovery) const {
  Body body;
  body.added = {{recovery.member(), {}}};
  for (const auto& [id, member] : roster_.active()) {
    if (member.role == Role::kRecovery) {
      body.revoked.insert(id);
    }
  }
  return sign(std::move(body)).sign(recovery);
}

Record Amendment::set_witness(View setting) const {
  require(!setting.empty() && setting.size() <= COFFER_MAX_SETTING_SIZE, COFFER_BAD_ARGUMENT);
  Body body;
  body.witness = join({setting});
  return sign(std::move(body));
}

Record Amendment::sign(Body body) const {
  std::vector<Member> recipients;
  for (const auto& [id, member] : roster_.active()) {
    if (body.revoked.count(id) == 0) {
      recipients.push_back(member);
    }
  }
  for (const Entrant& entrant : body.added) {
    recipients.push_back(entrant.member);
  }
  const Keyring held = roster_.keyring_for(author_);
  const bool needs_epoch =
      !body.revoked.empty() ||
      std::all_of(held.epochs().begin(), held.epochs().end(),
                  [&](const Epoch& epoch) { return roster_.is_retired(epoch); });
  body.author = author_.member().id();
  body.time = time_;
  body.vault_id = roster_.vault_id();
  body.parents = roster_.heads();
  if (needs_epoch) {
    body.carry(held.with(Keyring::generate()), recipients);
  } else {
    body.carry(held, recipients);
  }
  return Record(RecordKind::kRoster, encode_fields(body.fields())).sign(author_);
}

}  // namespace coffer

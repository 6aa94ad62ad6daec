#include "roster.h"

namespace coffer {

std::vector<Record> Roster::decode_all(View roster) {
  require(roster.size() <= COFFER_MAX_ROSTER_SIZE, COFFER_BAD_ARGUMENT);
  std::vector<Record> records;
  while (!roster.empty()) {
    const View bytes = roster.take(roster.take_number(4));
    try {
      records.push_back(Record::decode(bytes));
    } catch (const Failure& failure) {
      require(failure.status == COFFER_DAMAGED, failure.status);
    }
  }
  return records;
}

Hash Roster::vault_id_of(const std::vector<Record>& records, const Member& recovery) {
  for (const Record& record : records) {
    if (record.signed_by(recovery) && record.body().parents.empty()) {
      return record.id();
    }
  }
  throw Failure{COFFER_WRONG_SECRET};
}

Roster::Roster(const Hash& vault_id, const std::vector<Record>& records) {
  for (const Record& record : records) {
    if (record.id() == vault_id && admitted_.empty()) {
      admit_first(record);
    }
  }
  require(!admitted_.empty(), COFFER_DAMAGED);
  for (bool grew = true; grew;) {
    grew = false;
    for (const Record& record : records) {
      grew = try_admit(record) || grew;
    }
  }
}

void Roster::admit_first(const Record& record) {
  Body body = record.body();
  const bool signed_by_recovery_key =
      std::any_of(body.members.begin(), body.members.end(), [&](const Member& member) {
        return member.role == Role::kRecovery && record.signed_by(member);
      });
  if (signed_by_recovery_key && body.parents.empty()) {
    admit(record.id(), std::move(body));
  }
}

bool Roster::try_admit(const Record& record) {
  const auto vouches = [&](const auto& signature) {
    const auto member = members_.find(signature.first);
    return member != members_.end() && record.signed_by(member->second);
  };
  // The signature comes before the body, so that only a member can say "too new".
  if (admitted_.count(record.id()) > 0 ||
      std::none_of(record.signatures().begin(), record.signatures().end(), vouches)) {
    return false;
  }
  Body body = record.body();
  const auto is_admitted = [&](const Hash& parent) { return admitted_.count(parent) > 0; };
  if (body.parents.empty() || !std::all_of(body.parents.begin(), body.parents.end(), is_admitted)) {
    return false;
  }
  admit(record.id(), std::move(body));
  return true;
}

void Roster::admit(const Hash& id, Body body) {
  for (const Member& member : body.members) {
    members_.emplace(member.id(), member);
  }
  admitted_.emplace(id, std::move(body));
}

Keyring Roster::keyring_for(const Identity& identity) const {
  const Hash member = identity.member().id();
  require(members_.count(member) > 0, COFFER_NOT_ENROLLED);
  for (const auto& entry : admitted_) {
    const auto wrapped = entry.second.keyrings.find(member);
    if (wrapped != entry.second.keyrings.end()) {
      return Keyring::unwrap(wrapped->second, identity);
    }
  }
  throw Failure{COFFER_NOT_ENROLLED};
}

std::set<Hash> Roster::heads() const {
  std::set<Hash> ids;
  for (const auto& entry : admitted_) {
    ids.insert(entry.first);
  }
  for (const auto& entry : admitted_) {
    for (const Hash& parent : entry.second.parents) {
      ids.erase(parent);
    }
  }
  return ids;
}

}  // namespace coffer

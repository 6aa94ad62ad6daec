#include "roster.h"

#include "board.h"

namespace coffer {
namespace {

// A recovery key signs the record that adds it: that is how its words tell which vault is theirs.
bool has_consent(const Record& record, const Body& body) {
  return std::all_of(body.added.begin(), body.added.end(), [&](const Entrant& entrant) {
    return entrant.member.role != Role::kRecovery || record.signed_by(entrant.member);
  });
}

bool adds(const Body& body, const Hash& member, Role role) {
  return std::any_of(body.added.begin(), body.added.end(), [&](const Entrant& entrant) {
    return entrant.member.role == role && entrant.member.id() == member;
  });
}

}  // namespace

std::vector<Record> Roster::decode_all(View roster, size_t limit) {
  require(roster.size() <= limit, COFFER_BAD_ARGUMENT);
  std::vector<Record> records;
  while (!roster.empty()) {
    const View bytes = roster.take(roster.take_number(4));
    attempt([&] { records.push_back(Record::decode(bytes)); });
  }
  return records;
}

Hash Roster::vault_id_of(const std::vector<Record>& records, const Member& recovery) {
  for (const Record& record : records) {
    if (record.signed_by(recovery)) {
      const Body body = BoardBody::is_one(record.body()) ? BoardBody::decode(record.body()).common
                                                         : Body::decode(record.body());
      return body.parents.empty() ? record.id() : body.vault_id;
    }
  }
  throw Failure{COFFER_WRONG_SECRET};
}

Roster::Roster(const Hash& vault_id, const std::vector<Record>& records)
    : Roster(without_board(vault_id, records)) {
  adopt_board(records);
  // Only an active member, or else the board, can say that this version is too old for the vault.
  for (const Record& record : records) {
    if (board_ != nullptr && BoardBody::is_one(record.body())) {
      continue;
    }
    if (attempt([&] { Body::decode(record.body()); }) == COFFER_TOO_NEW) {
      require(board_ != nullptr
                  ? !board_->is_approved(record)
                  : std::none_of(active_.begin(), active_.end(),
                                 [&](const auto& one) { return record.signed_by(one.second); }),
              COFFER_TOO_NEW);
    }
  }
}

Roster Roster::without_board(const Hash& vault_id, const std::vector<Record>& records) {
  Roster roster;
  roster.admit_all(vault_id, records);
  roster.judge();
  roster.trace_keys();
  return roster;
}

Roster Roster::until(std::set<Hash> heads) const {
  Roster part;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (heads.count(entry->id) > 0) {
      heads.insert(entry->body.parents.begin(), entry->body.parents.end());
      part.entries_.push_back(*entry);
    }
  }
  std::reverse(part.entries_.begin(), part.entries_.end());
  part.known_ = known_;
  part.judge();
  return part;
}

// What the upgrade did not know of changes no membership, but its keys still open files.
void Roster::adopt_board(const std::vector<Record>& records) {
  auto board = std::make_shared<Board>(*this, records);
  const Hash founding = board->first_founding(records);
  if (founding == Hash{}) {
    return;
  }
  board->follow(founding);
  first_format_ = std::make_shared<const Roster>(*this);
  std::map<Hash, bool> stands;
  const Roster before = until(board->upgrade().body.common.parents);
  for (const Entry& entry : before.entries_) {
    stands.emplace(entry.id, entry.stands);
  }
  for (Entry& entry : entries_) {
    const auto found = stands.find(entry.id);
    entry.stands = found != stands.end() && found->second;
    if (found == stands.end()) {
      entry.body.revoked.clear();
    }
  }
  known_ = board->known();
  active_ = board->active();
  board_ = std::move(board);
}

void Roster::admit_all(const Hash& vault_id, const std::vector<Record>& records) {
  std::map<size_t, Body> waiting;
  for (size_t i = 0; i < records.size(); ++i) {
    Body body;
    const coffer_status status = attempt([&] { body = Body::decode(records[i].body()); });
    if (records[i].id() != vault_id) {
      if (status == COFFER_OK && body.vault_id == vault_id && !body.parents.empty()) {
        waiting.emplace(i, std::move(body));
      }
      continue;
    }
    require(status == COFFER_OK, status);
    if (entries_.empty() && adds(body, body.author, Role::kRecovery) &&
        has_consent(records[i], body)) {
      admit(i, records[i], std::move(body));
    }
  }
  require(!entries_.empty(), COFFER_DAMAGED);

  std::set<Hash> admitted{vault_id};
  for (size_t before = 0; before < entries_.size();) {
    before = entries_.size();
    for (auto next = waiting.begin(); next != waiting.end();) {
      const Record& record = records[next->first];
      Body& body = next->second;
      const auto is_admitted = [&](const Hash& id) { return admitted.count(id) > 0; };
      if (!is_known(body.author) ||
          !std::all_of(body.parents.begin(), body.parents.end(), is_admitted)) {
        ++next;
        continue;
      }
      if (!is_admitted(record.id()) && record.signed_by(known_.at(body.author)) &&
          has_consent(record, body)) {
        admitted.insert(record.id());
        admit(next->first, record, std::move(body));
      }
      next = waiting.erase(next);
    }
  }
}

void Roster::admit(size_t position, const Record& record, Body body) {
  for (const Entrant& entrant : body.added) {
    known_.emplace(entrant.member.id(), entrant.member);
  }
  entries_.push_back({position, record.id(), std::move(body), false});
}

// Includes the entry itself.
std::set<Hash> Roster::ancestors_of(size_t index) const {
  std::set<Hash> ids{entries_[index].id};
  for (size_t i = index + 1; i-- > 0;) {
    if (ids.count(entries_[i].id) > 0) {
      ids.insert(entries_[i].body.parents.begin(), entries_[i].body.parents.end());
    }
  }
  return ids;
}

void Roster::judge() {
  std::set<Hash> revoked;
  std::set<Hash> disowned;  // records that a revocation of their author does not descend from
  for (size_t i = 0; i < entries_.size(); ++i) {
    const std::set<Hash>& targets = entries_[i].body.revoked;
    if (targets.empty()) {
      continue;
    }
    revoked.insert(targets.begin(), targets.end());
    const std::set<Hash> accepted = ancestors_of(i);
    for (const Entry& other : entries_) {
      if (targets.count(other.body.author) > 0 && accepted.count(other.id) == 0) {
        disowned.insert(other.id);
      }
    }
  }

  std::map<Hash, Member> enrolled{*known_.find(entries_.front().body.author)};
  for (size_t before = 0; before < enrolled.size();) {
    before = enrolled.size();
    for (Entry& entry : entries_) {
      entry.stands = enrolled.count(entry.body.author) > 0 && disowned.count(entry.id) == 0;
      for (size_t i = 0; entry.stands && i < entry.body.added.size(); ++i) {
        enrolled.emplace(entry.body.added[i].member.id(), entry.body.added[i].member);
      }
    }
  }
  for (const Hash& member : revoked) {
    enrolled.erase(member);
  }
  active_ = std::move(enrolled);
  has_revoked_ = !revoked.empty();
}

void Roster::trace_keys() {
  for (const Entry& entry : entries_) {
    std::set<Hash> members{entry.body.author};
    for (const auto& wrapped : entry.body.keys.wraps) {
      members.insert(wrapped.first);
    }
    for (const Epoch& epoch : entry.body.keys.epochs) {
      holders_[epoch].possible.insert(members.begin(), members.end());
      holders_[epoch].unbound = holders_[epoch].unbound || !entry.body.bound;
      if (entry.stands) {
        holders_[epoch].certain.insert(members.begin(), members.end());
      }
    }
  }
}

std::set<Hash> Roster::heads() const {
  std::set<Hash> ids;
  for (const Entry& entry : entries_) {
    for (const Hash& parent : entry.body.parents) {
      ids.erase(parent);
    }
    ids.insert(entry.id);
  }
  return ids;
}

bool Roster::has_recovery_key() const {
  return std::any_of(active_.begin(), active_.end(),
                     [](const auto& member) { return member.second.role == Role::kRecovery; });
}

Keyring Roster::keyring_for(const Identity& identity) const {
  const Hash member = identity.member().id();
  std::vector<const Body*> bodies;
  for (const Entry& entry : entries_) {
    bodies.push_back(&entry.body);
  }
  for (size_t i = 0; board_ != nullptr && i < board_->key_records().size(); ++i) {
    bodies.push_back(&board_->key_records()[i].body.common);
  }
  std::unique_ptr<Keyring> all;
  for (auto body = bodies.rbegin(); body != bodies.rend(); ++body) {
    const Parcel& parcel = (*body)->keys;
    if (parcel.wraps.count(member) == 0 ||
        (all && std::includes(all->epochs().begin(), all->epochs().end(), parcel.epochs.begin(),
                              parcel.epochs.end()))) {
      continue;
    }
    // A bad parcel is left out, so that a revoked member cannot spoil the good ones with it.
    attempt([&] {
      Keyring keyring = Keyring::unpack(parcel, (*body)->origin(), identity);
      require(keyring.name_key_commitment() == entries_.front().body.name_key_commitment,
              COFFER_DAMAGED);
      all = std::make_unique<Keyring>(all ? all->with(keyring) : std::move(keyring));
    });
  }
  require(is_known(member) && all, COFFER_NOT_ENROLLED);
  return std::move(*all);
}

bool Roster::is_retired(const Epoch& epoch) const {
  const auto found = holders_.find(epoch);
  return found == holders_.end() || (has_revoked_ && found->second.unbound) ||
         !std::all_of(found->second.possible.begin(), found->second.possible.end(),
                      [&](const Hash& member) { return is_active(member); });
}

bool Roster::is_shared(const Epoch& epoch) const {
  const auto found = holders_.find(epoch);
  return found != holders_.end() &&
         std::all_of(active_.begin(), active_.end(), [&](const auto& member) {
           return found->second.certain.count(member.first) > 0;
         });
}

bool Roster::is_settled(const Keyring& keyring) const {
  const std::vector<Epoch>& epochs = keyring.epochs();
  return std::all_of(epochs.begin(), epochs.end(), [&](const Epoch& e) { return is_shared(e); }) &&
         !std::all_of(epochs.begin(), epochs.end(), [&](const Epoch& e) { return is_retired(e); });
}

}  // namespace coffer

#include "board_acts.h"

#include "board_keys.h"

namespace coffer {
namespace {

std::set<Hash> hashes(View bytes) {
  std::set<Hash> all;
  while (!bytes.empty()) {
    all.insert(bytes.take<kHashSize>());
  }
  return all;
}

}  // namespace

BoardAct::BoardAct(const Roster& roster, const std::vector<Record>& records, const Identity& author,
                   uint64_t time)
    : roster_(roster), records_(records), author_(author), time_(time) {
  const Hash id = author.member().id();
  require(roster.is_known(id), COFFER_NOT_ENROLLED);
  require(roster.board() != nullptr ? roster.board()->may_write(id) : roster.is_active(id),
          COFFER_REVOKED);
}

Record BoardAct::perform(uint8_t change, View subject, Key& words) const {
  switch (change) {
    case COFFER_APPROVE:
      return enrol(subject, Access::kWriter);
    case COFFER_APPROVE_READER:
      return enrol(subject, Access::kReader);
    case COFFER_REVOKE:
    case COFFER_MAKE_READER: {
      const Hash device = subject.take<kHashSize>();
      return change == COFFER_REVOKE ? revoke(device, hashes(subject))
                                     : set_role(device, Access::kReader, hashes(subject));
    }
    case COFFER_MAKE_WRITER:
      return set_role(subject.take<kHashSize>(), Access::kWriter);
    case COFFER_REPLACE_RECOVERY_KEY:
      words = random_key();
      return replace_recovery_key(Identity(Role::kRecovery, words));
    case COFFER_SET_BOARD:
      return set_board(Policy::decode(subject));
    case COFFER_SET_SETTING: {
      const View name = subject.take(subject.take_number(1));
      return set(name, subject);
    }
    case COFFER_VOTE:
      return approve(Record::decode(subject));
    case COFFER_REJECT:
      return reject(Record::decode(subject));
    default:
      require(change == COFFER_HAND_OUT, COFFER_BAD_ARGUMENT);
      return hand_out(hashes(subject));
  }
}

Record BoardAct::set_board(const Policy& policy) const {
  const Board* present = roster_.board();
  for (const auto& seat : policy.seats) {
    require(present != nullptr ? present->may_write(seat.first) : roster_.is_active(seat.first),
            COFFER_BAD_ARGUMENT);
  }
  // Whoever decides alone could sign on old parents for ever, unless the past is closed.
  const bool alone = present == nullptr || author_.role == Role::kRecovery ||
                     present->is_approved_by({author_.member().id()});
  BoardBody body = start(alone ? Subject::kFounding : Subject::kBoard);
  body.policy = policy;
  return checked(sign(body));
}

Record BoardAct::enrol(View request, Access access) const {
  BoardBody body = start(Subject::kEnrolment);
  const Entrant device = Request::verify(Record::decode(request, RecordKind::kRequest)).device;
  body.common.added = {device};
  body.request = join({request});
  body.member = device.member.id();
  body.access = access;
  // Known keys never come back: an old request must not undo a revocation.
  require(!roster_.is_known(body.member), COFFER_BAD_ARGUMENT);
  return checked(sign(body));
}

Record BoardAct::recover(const Entrant& device) const {
  BoardBody body = start(Subject::kEnrolment);
  body.common.added = {device};
  body.member = device.member.id();
  body.access = Access::kWriter;
  return checked(sign(body));
}

Record BoardAct::revoke(const Hash& device, std::set<Hash> pinned) const {
  require(roster_.is_active(device) && device != author_.member().id(), COFFER_BAD_ARGUMENT);
  BoardBody body = start(Subject::kRevocation);
  body.common.revoked = {device};
  body.common.pinned = std::move(pinned);
  return checked(sign(body));
}

Record BoardAct::set_role(const Hash& device, Access access, std::set<Hash> pinned) const {
  require(roster_.is_active(device) && !board().is_seated(device), COFFER_BAD_ARGUMENT);
  BoardBody body = start(Subject::kRole);
  body.member = device;
  body.access = access;
  body.common.pinned = std::move(pinned);
  return checked(sign(body));
}

Record BoardAct::replace_recovery_key(const Identity& recovery) const {
  BoardBody body = start(Subject::kRecoveryKey);
  body.common.added = {{recovery.member(), {}}};
  for (const auto& [id, member] : roster_.active()) {
    if (member.role == Role::kRecovery) {
      body.common.revoked.insert(id);
    }
  }
  return checked(sign(body).sign(recovery));
}

Record BoardAct::set(View name, View value) const {
  BoardBody body = start(Subject::kSetting);
  body.setting_name = join({name});
  body.setting_value = join({value});
  return checked(sign(body));
}

Record BoardAct::approve(const Record& proposal) const {
  require(board().is_seated(author_.member().id()), COFFER_BAD_ARGUMENT);
  return open(proposal).sign(author_);
}

Record BoardAct::reject(const Record& proposal) const {
  BoardBody body = start(Subject::kRejection);
  body.common.parents = {open(proposal).id()};
  return sign(body);
}

Record BoardAct::hand_out(std::set<Hash> pinned) const {
  std::vector<Member> recipients;
  for (const auto& member : board().active()) {
    recipients.push_back(member.second);
  }
  const Keyring held = roster_.keyring_for(author_);
  const BoardKeys keys(board(), author_, held);
  BoardBody body = start(Subject::kKeys);
  body.common.pinned = std::move(pinned);
  if (keys.unspoiled.empty()) {
    const Keyring fresh = Keyring::generate();
    body.write_epoch = fresh.epochs().front();
    body.common.carry(held.with(fresh), recipients);
  } else {
    body.write_epoch = *keys.unspoiled.begin();
    body.common.carry(held, recipients);
  }
  return sign(body);
}

const Board& BoardAct::board() const {
  require(roster_.board() != nullptr, COFFER_BAD_ARGUMENT);
  return *roster_.board();
}

BoardBody BoardAct::start(Subject subject) const {
  BoardBody body;
  body.subject = subject;
  body.common.author = author_.member().id();
  body.common.time = time_;
  body.common.vault_id = roster_.vault_id();
  const bool upgrades = subject == Subject::kFounding && roster_.board() == nullptr;
  body.common.parents = upgrades ? roster_.heads() : board().heads(subject);
  return body;
}

Record BoardAct::sign(const BoardBody& body) const {
  return Record(RecordKind::kRoster, body.encode()).sign(author_);
}

// The rules that every reader applies say whether a change can be proposed at all.
Record BoardAct::checked(Record record) const {
  std::vector<Record> all = records_;
  all.push_back(record);
  require(Board(roster_.first_format(), all).find(record.id()) != nullptr, COFFER_BAD_ARGUMENT);
  return record;
}

Record BoardAct::open(const Record& proposal) const {
  std::vector<Record> all = records_;
  all.push_back(proposal);
  Board with(roster_.first_format(), all);
  with.follow(board().founding().id());
  const Board::Entry* entry = with.find(proposal.id());
  require(entry != nullptr && with.is_open(*entry), COFFER_BAD_ARGUMENT);
  return entry->record;
}

}  // namespace coffer

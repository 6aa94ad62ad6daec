// A vault whose three devices are its board, of which two have to approve.
#pragma once

#include "board_acts.h"
#include "members.h"

namespace coffer::test {

inline Records operator+(Records records, const Records& more) {
  records.insert(records.end(), more.begin(), more.end());
  return records;
}

class Team : public ThreeDevices {
 protected:
  using People = std::vector<const Person*>;

  Team() : upgrade(by(base, a, &BoardAct::set_board, board_of(2, {&a, &b, &c}))) {
    team = with_keys(base + upgrade, a);
  }

  static Policy board_of(size_t approvals, const People& people, const Person* veto = nullptr) {
    Policy policy{approvals, {}};
    for (const Person* person : people) {
      policy.seats.emplace(person->id(), person == veto);
    }
    return policy;
  }

  template <typename Act, typename... Arguments>
  Record by(const Records& seen, const Person& author, Act act, Arguments... arguments) const {
    const Roster now = roster(seen);
    return (BoardAct(now, seen, author.identity, ++clock).*act)(arguments...);
  }

  Bytes request_of(const Person& applicant) const {
    return Request{first.id(), applicant.entrant(), 0}.sign(applicant.identity).encode();
  }

  Record enrol(const Records& seen, const Person& author, const Person& whom,
               Access access = Access::kWriter) const {
    const Bytes request = request_of(whom);
    return by(seen, author, &BoardAct::enrol, View(request), access);
  }

  Record expel(const Records& seen, const Person& author, const Person& whom) const {
    return by(seen, author, &BoardAct::revoke, whom.id(), std::set<Hash>{});
  }

  Record vote(const Records& seen, const Person& voter, const Record& proposal) const {
    return by(seen, voter, &BoardAct::approve, proposal);
  }

  Records with_keys(const Records& seen, const Person& author) const {
    return seen + by(seen, author, &BoardAct::hand_out, std::set<Hash>{});
  }

  // The proposal with the votes of these, and the keys that the last of them then hands out.
  Records passed(const Records& seen, Record proposal, const People& voters) const {
    for (const Person* voter : voters) {
      proposal = vote(seen, *voter, proposal);
    }
    return with_keys(seen + proposal, *voters.back());
  }

  // What no honest enclave would sign.
  template <typename Change>
  static Record forged(const Record& record, const People& signers, Change change) {
    BoardBody body = BoardBody::decode(record.body());
    change(body);
    Record made(RecordKind::kRoster, body.encode());
    for (const Person* signer : signers) {
      made.sign(signer->identity);
    }
    return made;
  }

  Board::Choice choice(const Records& seen, const Hash& pin) const {
    const Roster first_format = Roster::without_board(first.id(), seen);
    return Board(first_format, seen).choose(first_format, seen, pin);
  }

  // The records as a device that follows this founding gives them to its enclave.
  static Records following(const Hash& founding, Records seen) {
    std::stable_partition(seen.begin(), seen.end(),
                          [&](const Record& record) { return record.id() == founding; });
    return seen;
  }

  mutable uint64_t clock = 0;
  Record upgrade;
  Records team;
};

}  // namespace coffer::test

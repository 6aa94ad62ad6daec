// A vault with three devices, made by the enclave's own classes.
#pragma once

#include <gtest/gtest.h>

#include "amendments.h"
#include "session.h"

namespace coffer::test {

using Records = std::vector<Record>;

inline Records operator+(Records records, const Record& next) {
  records.push_back(next);
  return records;
}

struct Person {
  explicit Person(Role role = Role::kDevice) : identity(role, seed) {}
  Hash id() const { return identity.member().id(); }
  Entrant entrant() const { return {identity.member(), {}}; }

  Key seed = random_key();
  Identity identity;
};

class ThreeDevices : public testing::Test {
 protected:
  ThreeDevices() {
    base = base + approve(base, a, b);
    base = base + approve(base, a, c);
  }

  Roster roster(const Records& records) const { return {first.id(), records}; }

  Record approve(const Records& seen, const Person& by, const Person& whom) const {
    return Amendment(roster(seen), by.identity, 0).add(whom.entrant());
  }

  Record revoke(const Records& seen, const Person& by, const Person& whom) const {
    return Amendment(roster(seen), by.identity, 0).revoke(whom.id());
  }

  Record settle(const Records& seen, const Person& by) const {
    return Amendment(roster(seen), by.identity, 0).settle();
  }

  Session session(const Records& seen, const Person& of) const {
    return {{first.id(), of.seed}, roster(seen)};
  }

  bool holds(const Records& seen, const Person& who, const Epoch& epoch) const {
    const std::vector<Epoch> held = roster(seen).keyring_for(who.identity).epochs();
    return std::count(held.begin(), held.end(), epoch) > 0;
  }

  // What no honest enclave would sign.
  template <typename Change>
  static Record altered(const Record& record, const Person& signer, Change change) {
    Body body = Body::decode(record.body());
    change(body);
    return Record(RecordKind::kRoster, encode_fields(body.fields())).sign(signer.identity);
  }

  Person paper{Role::kRecovery};
  Person a;
  Person b;
  Person c;
  Person d;
  Record first = first_record(paper.identity, a.entrant(), 0);
  Records base{first};
};

}  // namespace coffer::test

// Who is a member and who holds which key, whatever members and strangers sign.
#include "members.h"

#include <deque>
#include <random>

namespace coffer::test {
namespace {

class Members : public ThreeDevices {
 protected:
  // Devices change the roster offline and sync at random, and at last each settles it.
  Records live(std::deque<Person>& people, std::mt19937& random) const {
    std::vector<Records> seen(people.size(), base);
    Records all = base;
    for (int step = 0; step < 10; ++step) {
      const size_t who = random() % people.size();
      const Person& other = people[random() % people.size()];
      seen[who] = random() % 3 == 0 ? all : seen[who];
      if (!roster(seen[who]).is_active(people[who].id())) {
        continue;
      }
      if (random() % 2 == 0 && other.id() != people[who].id() &&
          roster(seen[who]).is_active(other.id())) {
        all = all + revoke(seen[who], people[who], other);
        seen[who] = seen[who] + all.back();
      } else {
        all = all + approve(seen[who], people[who], people.emplace_back());
        seen[who] = seen[who] + all.back();
        seen.push_back(seen[who]);
      }
    }
    for (const Person& person : people) {
      const Roster now = roster(all);
      if (now.is_active(person.id()) && !now.is_settled(now.keyring_for(person.identity))) {
        all = all + settle(all, person);
      }
    }

    return all;
  }
};

TEST_F(Members, WriteUnderAKeyThatTheRevokedLack) {
  const Epoch old = session(base, a).current.at(0);
  const Records after = base + revoke(base, a, b);

  ASSERT_EQ(session(after, c).current.size(), 1U);
  const Epoch next = session(after, c).current[0];
  EXPECT_NE(next, old);
  EXPECT_TRUE(holds(after, paper, next) && holds(after, c, old) && holds(after, b, old));
  EXPECT_FALSE(holds(after, b, next));
  EXPECT_TRUE(session(after, b).current.empty());
  EXPECT_THROW(approve(after, b, d), Failure);
  EXPECT_THROW(approve(after, a, b), Failure);
  EXPECT_THROW(revoke(after, a, a), Failure);
  EXPECT_THROW(revoke(after, a, paper), Failure);
}

TEST_F(Members, AreNotAddedByAStranger) {
  const Record honest = approve(base, a, d);
  const Record in_its_own_name = altered(honest, d, [&](Body& body) { body.author = d.id(); });
  const Record in_ours = altered(honest, d, [](Body& /*body*/) {});

  EXPECT_FALSE(roster(base + in_its_own_name + in_ours).is_known(d.id()));
  EXPECT_TRUE(roster(base + in_ours + honest).is_active(d.id()));
}

TEST_F(Members, AreNotAddedByTheRevokedWithOldParentsOrNew) {
  Records after = base + revoke(base, a, b);
  const Epoch epoch = session(after, a).current.at(0);
  const Record backdated = approve(base, b, d);
  const Person e;
  after = after + backdated + approve(base + backdated, d, e) +
          altered(backdated, b, [&](Body& body) { body.parents = {after.back().id()}; });

  for (const Person* intruder : {&std::as_const(d), &e}) {
    EXPECT_FALSE(roster(after).is_active(intruder->id()));
    EXPECT_FALSE(holds(after + settle(after, a), *intruder, epoch));
  }
  EXPECT_EQ(session(after, a).current, std::vector<Epoch>{epoch});
}

TEST_F(Members, StayIfTheRevocationKnewOfThem) {
  const Records added = base + approve(base, b, d);
  EXPECT_TRUE(roster(added + revoke(added, a, b)).is_active(d.id()));
}

TEST_F(Members, NeverWriteUnderAKeyFromTheRevoked) {
  const Records after = base + revoke(base, a, b);
  const Keyring known_to_b = session(base, b).keyring.with(Keyring::generate());
  const Records gift =
      after + altered(settle(base, b), b, [&](Body& body) {
        body.carry(known_to_b, {a.identity.member(), c.identity.member(), paper.identity.member()});
      });

  EXPECT_EQ(session(gift + settle(gift, a), c).current, session(after, c).current);
}

TEST_F(Members, IgnoreAnotherNameKeyAndARevokedMembersTooNewRecord) {
  const Records after = base + revoke(base, a, b);
  const Record other_names = altered(settle(after, a), b, [&](Body& body) {
    body.author = b.id();
    body.carry(Keyring::generate(), {a.identity.member()});
  });
  Fields fields = Body::decode(other_names.body()).fields();
  fields.emplace(static_cast<Tag>(99), Bytes{});
  const Record too_new = Record(RecordKind::kRoster, encode_fields(fields)).sign(b.identity);

  EXPECT_TRUE(same(session(after + other_names + too_new, a).keyring.name_key(),
                   session(base, a).keyring.name_key()));
}

TEST_F(Members, WhoRevokeEachOtherAreBothOutAndTheRestLoseNoKey) {
  const Records both = base + revoke(base, a, b) + revoke(base, b, a);

  EXPECT_FALSE(roster(both).is_active(a.id()) || roster(both).is_active(b.id()));
  EXPECT_EQ(roster(both).keyring_for(paper.identity).epochs().size(), 3U);
  EXPECT_TRUE(session(both, c).current.empty());
  const Records settled = both + settle(both, c);
  const Epoch epoch = session(settled, c).current.at(0);
  EXPECT_FALSE(holds(settled, a, epoch) || holds(settled, b, epoch));
}

TEST_F(Members, IncludeARecoveryKeyOnlyInTheVaultThatItSignedFor) {
  const Person next(Role::kRecovery);
  const Record replaced =
      Amendment(roster(base), a.identity, 0).replace_recovery_key(next.identity);
  const Record unsigned_by_it = altered(replaced, a, [](Body& /*body*/) {});

  EXPECT_EQ(Roster::vault_id_of(base + replaced, next.identity.member()), first.id());
  EXPECT_FALSE(roster(base + replaced).is_active(paper.id()));
  EXPECT_FALSE(holds(base + replaced, paper, session(base + replaced, a).current.at(0)));
  EXPECT_THROW(Roster::vault_id_of(base + unsigned_by_it, next.identity.member()), Failure);
  EXPECT_TRUE(roster(base + unsigned_by_it).is_active(paper.id()));
}

TEST_F(Members, ConvergeInAnyOrderAndTheRecoveryKeyHoldsEveryKey) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test repeats on purpose
    std::deque<Person> people{a, b, c};
    Records all = live(people, random);

    const Roster in_order = roster(all);
    std::set<Epoch> every;
    for (const Roster::Entry& entry : in_order.entries()) {
      every.insert(entry.body.keys.epochs.begin(), entry.body.keys.epochs.end());
    }
    std::shuffle(all.begin(), all.end(), random);
    const Roster shuffled = roster(all);
    EXPECT_EQ(shuffled.keyring_for(paper.identity).epochs().size(), every.size());
    std::set<Epoch> written;
    std::set<Epoch> outside;
    for (const Person& person : people) {
      ASSERT_EQ(shuffled.is_active(person.id()), in_order.is_active(person.id()));
      const Session own({first.id(), person.seed}, shuffled);
      written.insert(own.current.begin(), own.current.end());
      EXPECT_EQ(own.current.empty(), !shuffled.is_active(person.id()));
      if (shuffled.is_active(person.id())) {
        EXPECT_TRUE(shuffled.is_settled(own.keyring));
      } else {
        outside.insert(own.keyring.epochs().begin(), own.keyring.epochs().end());
      }
    }
    for (const Epoch& epoch : written) {
      EXPECT_EQ(outside.count(epoch), 0U);
    }
  }
}

}  // namespace
}  // namespace coffer::test

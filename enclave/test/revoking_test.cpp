// A member that is revoked gets no later key, whatever it signs.
#include <deque>
#include <random>

#include "members.h"

namespace coffer::test {
namespace {

Body body_of(const Record& record) { return Body::decode(record.body()); }

Record signed_by(const Person& signer, const Body& body) {
  return Record(RecordKind::kRoster, encode_fields(body.fields())).sign(signer.identity);
}

class Revoking : public ThreeDevices {
 protected:
  // A record of the thief's own on these others, with the keys of one that it cannot open.
  Record graft(const Records& onto, const Person& thief, const Record& from) const {
    Body body = body_of(from);
    body.keys.wraps.erase(body.author);  // So that someone seems to lack the key.
    body.author = thief.id();
    body.parents = roster(onto).heads();
    body.added.clear();
    body.revoked.clear();
    return signed_by(thief, body);
  }

  // The same record as the first release writes it: with a random nonce, and no word of binding.
  Record unbound(const Records& seen, const Record& record, const Person& by) const {
    const Keyring keyring = roster(seen + record).keyring_for(by.identity);
    Bytes plain = join({keyring.name_key()});
    for (const Epoch& epoch : keyring.epochs()) {
      plain = join({plain, keyring.content_key(epoch)});
    }
    const Key key = random_key();
    Body body = body_of(record);
    body.bound = false;
    body.keys.box = seal_box(key, plain);
    const Roster after = roster(seen + record);
    for (const auto& [id, member] : after.active()) {
      const PublicKey& own = by.identity.agreement.public_key;
      const Key shared = platform::p256_agree(by.identity.agreement.private_key, member.agreement);
      const Key wrapping = platform::hkdf_sha256(
          shared, {}, join({text("coffer/1 keyring wrap"), own, member.agreement}));
      body.keys.wraps[id] = join({own, seal_box(wrapping, key)});
    }
    return signed_by(by, body);
  }
};

TEST_F(Revoking, HoldsAgainstAReplacedKeyThatCopiesTheNewKeyring) {
  const Person next(Role::kRecovery);
  const Record replaced =
      Amendment(roster(base), a.identity, 0).replace_recovery_key(next.identity);
  const Epoch later = session(base + replaced, a).current.at(0);
  const Records shown = base + graft(base, paper, replaced);

  EXPECT_FALSE(holds(shown + settle(shown, c), paper, later));
  EXPECT_TRUE(holds(shown + replaced, c, later));
}

TEST_F(Revoking, HoldsAgainstADeviceThatCopiesItForARecoveryOnANewComputer) {
  const Record revoked = revoke(base, a, b);
  const Epoch later = session(base + revoked, a).current.at(0);
  const Records shown = base + graft(base, b, revoked);

  EXPECT_FALSE(holds(shown + approve(shown, paper, d), b, later));
}

TEST_F(Revoking, ByTheFirstReleaseIsFollowedByOneFreshEpoch) {
  const Records old = base + unbound(base, revoke(base, a, b), a);
  ASSERT_EQ(roster(old).keyring_for(c.identity).epochs().size(), 2U);
  EXPECT_TRUE(session(old, c).current.empty());

  Records updated = old + settle(old, c);
  const std::vector<Epoch> fresh = session(updated, c).current;
  ASSERT_EQ(fresh.size(), 1U);
  EXPECT_FALSE(holds(old, c, fresh[0]));
  updated = updated + approve(updated, a, d);
  EXPECT_EQ(session(updated, d).current, fresh);
  EXPECT_TRUE(roster(updated).is_settled(session(updated, d).keyring));
}

TEST_F(Revoking, NobodyLeavesTheFirstReleasesEpochInUse) {
  const Records old = base + unbound(base, approve(base, a, d), a);
  EXPECT_EQ(session(old, d).current, session(base, a).current);
}

TEST_F(Revoking, TheLastRecoveryKeyStopsAllWritingUntilThereIsAnother) {
  const Person lost(Role::kRecovery);
  Records both = base + Amendment(roster(base), a.identity, 0).replace_recovery_key(lost.identity) +
                 revoke(base, b, a);
  both = both + settle(both, b);
  EXPECT_TRUE(session(both, b).current.empty());

  const Person next(Role::kRecovery);
  both = both + Amendment(roster(both), b.identity, 0).replace_recovery_key(next.identity);
  EXPECT_TRUE(holds(both, next, session(both, b).current.at(0)));
}

// Honest members act on whichever records have reached them, and a thief on all of them.
class Play : public Revoking {
 protected:
  // Returns how often a member acted on a copied keyring without knowing of the revocation.
  int play(unsigned seed) {
    random_.seed(seed);
    const bool by_paper = seed % 2 == 0;
    const Person& thief = by_paper ? paper : b;
    people_.clear();
    for (const Person* honest : {&a, &c, by_paper ? &b : &paper}) {
      people_.push_back(*honest);
    }
    accomplices_.clear();
    accomplices_.push_back(thief);
    seen_.assign(people_.size(), base);
    later_.clear();
    forged_.clear();
    all_ = base;
    const Amendment first_step_of(start_, a.identity, 0);
    publish(0, by_paper ? first_step_of.replace_recovery_key(Person(Role::kRecovery).identity)
                        : first_step_of.revoke(b.id()));
    int baited = 0;
    for (int step = 0; step < kSteps; ++step) {
      forge();
      const size_t who = random_() % people_.size();
      deliver(who);
      baited += is_baited(who) ? 1 : 0;
      act(who);
    }
    for (const Person& accomplice : accomplices_) {
      expect_no_later_key(accomplice);
    }
    return baited;
  }

 private:
  static constexpr int kSteps = 10;

  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  template <typename All>
  const typename All::value_type& pick(const All& all) {
    return all[random_() % all.size()];
  }

  // An epoch is later if it begins in a record whose author knew of the revocation.
  void publish(size_t who, const Record& record) {
    const Roster before = roster(seen_[who]);
    const std::vector<Epoch> held = before.keyring_for(people_[who].identity).epochs();
    seen_[who].push_back(record);
    all_.push_back(record);
    if (!roster(seen_[who]).is_active(accomplices_.front().id())) {
      for (const Epoch& epoch : body_of(record).keys.epochs) {
        if (std::count(held.begin(), held.end(), epoch) == 0) {
          later_.insert(epoch);
        }
      }
    }
  }

  // Forgeries arrive sooner than honest records, since the thief can write the folder.
  void deliver(size_t who) {
    for (const Record& record : all_) {
      const bool has = std::any_of(seen_[who].begin(), seen_[who].end(),
                                   [&](const Record& own) { return own.id() == record.id(); });
      if (!has && chance(forged_.count(record.id()) > 0 ? 2 : 5)) {
        seen_[who].push_back(record);
      }
    }
    std::shuffle(seen_[who].begin(), seen_[who].end(), random_);
  }

  bool is_baited(size_t who) const {
    const Roster now = roster(seen_[who]);
    return now.is_active(accomplices_.front().id()) &&
           std::any_of(now.entries().begin(), now.entries().end(), [&](const Roster::Entry& entry) {
             const std::set<Epoch>& epochs = entry.body.keys.epochs;
             return std::any_of(epochs.begin(), epochs.end(),
                                [&](const Epoch& epoch) { return later_.count(epoch) > 0; });
           });
  }

  void act(size_t who) {
    const Roster now = roster(seen_[who]);
    const Person& self = people_[who];
    if (!now.is_active(self.id())) {
      return;
    }
    const Amendment next(now, self.identity, 0);
    const Person& other = pick(people_);
    if (chance(4)) {
      publish(who, next.add(people_.emplace_back().entrant()));
      seen_.push_back(Records(seen_[who]));
    } else if (chance(4) && &other != &self && other.identity.role == Role::kDevice &&
               now.is_active(other.id())) {
      publish(who, next.revoke(other.id()));
    } else {
      publish(who, next.settle());
    }
  }

  // Mixes the fields of any records, on any parents.
  void forge() {
    const Person& signer = pick(accomplices_);
    const Body source = body_of(chance(2) ? all_[base.size()] : pick(all_));
    Body body;
    body.author = signer.id();
    body.vault_id = first.id();
    body.parents = chance(2) ? start_.heads() : std::set<Hash>{pick(all_).id(), pick(all_).id()};
    body.keys = source.keys;
    body.bound = chance(2);
    if (chance(2)) {
      body.keys.wraps.erase(pick(people_).id());
    }
    if (chance(4)) {
      const Parcel other = body_of(pick(all_)).keys;
      body.keys.wraps.insert(other.wraps.begin(), other.wraps.end());
    }
    if (chance(8)) {
      body.carry(start_.keyring_for(accomplices_.front().identity).with(Keyring::generate()),
                 {pick(people_).identity.member()});
    }
    if (chance(8)) {
      body.revoked = {pick(people_).id()};
    }
    if (chance(4)) {
      body.added = {accomplices_.emplace_back().entrant()};
    }
    all_.push_back(signed_by(signer, body));
    forged_.insert(all_.back().id());
  }

  // A thief reads every parcel that is wrapped to it, whether or not the record is admitted.
  void expect_no_later_key(const Person& who) const {
    for (const Record& record : all_) {
      const Body body = body_of(record);
      if (forged_.count(record.id()) == 0 && body.keys.wraps.count(who.id()) > 0) {
        const Keyring got = Keyring::unpack(body.keys, body.origin(), who.identity);
        for (const Epoch& epoch : got.epochs()) {
          EXPECT_EQ(later_.count(epoch), 0U);
        }
      }
    }
  }

  const Roster start_ = roster(base);
  std::mt19937 random_{0};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test repeats on purpose
  std::deque<Person> people_;
  std::deque<Person> accomplices_;
  std::vector<Records> seen_;
  Records all_;
  std::set<Hash> forged_;
  std::set<Epoch> later_;
};

TEST_F(Play, NeverGivesARevokedMemberALaterEpoch) {
  constexpr unsigned kSeeds = 24;
  unsigned with_bait = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    with_bait += play(seed) > 0 ? 1U : 0U;
  }
  EXPECT_GT(with_bait, kSeeds / 2);
}

}  // namespace
}  // namespace coffer::test

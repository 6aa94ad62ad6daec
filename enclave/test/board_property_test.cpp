// Members work offline and sync in any order, while a minority of the board signs anything.
// More plays: enclave_test --gtest_filter='Politics.*' --gtest_shuffle --gtest_repeat=100
#include <deque>
#include <random>

#include "board_keys.h"
#include "team.h"

namespace coffer::test {
namespace {

class Politics : public Team {
 protected:
  struct Peer {
    const Person* person;
    bool honest;
    Records seen;
    Hash pin;
  };

  // What the test itself knows of an honest proposal, without asking the code under test.
  struct Tally {
    std::vector<Policy> boards;
    std::set<Hash> voters;
  };

  void play(unsigned seed) {
    random_.seed(seed);
    found();
    constexpr int kSteps = 70;
    for (int step = 0; step < kSteps; ++step) {
      Peer& peer = pick(peers_);
      if (!peer.honest) {
        misbehave(*peer.person);
        continue;
      }
      if (!chance(4)) {
        sync(peer, chance(2));
      }
      behave(peer);
    }
    for (int round = 0; round < 2; ++round) {
      for (Peer& peer : peers_) {
        if (peer.honest) {
          sync(peer, true);
          settle_keys(peer);
        }
      }
    }
    expect_agreement();
    expect_no_later_key();
  }

  size_t passed_ = 0;
  size_t revoked_ = 0;

 private:
  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  template <typename All>
  auto pick(All& all) -> decltype(all[0]) {
    return all[random_() % all.size()];
  }

  void found() {
    people_.clear();
    peers_.clear();
    tallies_.clear();
    honest_keys_.clear();
    later_.clear();
    all_ = {first};
    const size_t count = chance(2) ? 3 : 5;
    peers_.push_back({&a, true, {}, {}});
    while (peers_.size() < count) {
      const Person& next = people_.emplace_back();
      all_ = all_ + approve(all_, a, next);
      peers_.push_back({&next, peers_.size() <= count / 2, {}, {}});
    }
    before_ = all_;
    founders_ = roster(all_).active();
    all_ = all_ + by(all_, a, &BoardAct::set_board, some_board(roster(all_), true));
    upgrade_ = all_.back().id();
    all_ = with_keys(all_, a);
    for (Peer& peer : peers_) {
      peer.seen = all_;
      peer.pin = upgrade_;
    }
    start_ = all_;
  }

  // Honest members never seat more of the others than of themselves.
  Policy some_board(const Roster& now, bool everyone) {
    People seated;
    size_t honest = 0;
    for (const bool kind : {true, false}) {
      for (const Peer& peer : peers_) {
        const Hash id = peer.person->id();
        const bool fit = now.board() != nullptr ? now.board()->may_write(id) : now.is_active(id);
        if (peer.honest == kind && fit && (everyone || !chance(5)) &&
            (kind || seated.size() + 1 < 2 * honest)) {
          seated.push_back(peer.person);
          honest += kind ? 1 : 0;
        }
      }
    }
    const size_t approvals = std::min(seated.size(), seated.size() / 2 + (chance(6) ? 2 : 1));
    return board_of(approvals, seated, chance(4) ? &a : nullptr);
  }

  void sync(Peer& peer, bool everything) {
    Records arrived;
    for (const Record& record : all_) {
      const bool had = std::any_of(peer.seen.begin(), peer.seen.end(), [&](const Record& own) {
        return own.id() == record.id() && own.signatures() == record.signatures();
      });
      if (!had && (everything || chance(2))) {
        arrived.push_back(record);
      }
    }
    peer.seen = peer.seen + arrived;
    std::shuffle(peer.seen.begin(), peer.seen.end(), random_);
    const Board::Choice chosen = choice(peer.seen, peer.pin);
    EXPECT_FALSE(chosen.undecided);
    peer.pin = chosen.chain.back();
    peer.seen = following(peer.pin, peer.seen);
  }

  void publish(Peer& peer, const Record& record) {
    peer.seen.push_back(record);
    all_.push_back(record);
  }

  void behave(Peer& peer) {
    const Roster now = roster(peer.seen);
    const Hash self = peer.person->id();
    if (!now.board()->may_write(self) || !now.has_recovery_key()) {
      return;
    }
    const BoardAct act(now, peer.seen, peer.person->identity, ++clock);
    Records open;
    for (const Record& record : all_) {
      const Board::Entry* entry = now.board()->find(record.id());
      if (entry != nullptr && now.board()->is_open(*entry) && entry->signers.count(self) == 0 &&
          tallies_.count(record.id()) > 0) {
        open.push_back(entry->record);
      }
    }
    if (!open.empty() && now.board()->is_seated(self) && !chance(4)) {
      publish(peer, act.approve(pick(open)));
      tallies_.at(all_.back().id()).voters.insert(self);
    } else if (!propose(peer, now, act)) {
      return;
    }
    settle_keys(peer);
  }

  bool propose(Peer& peer, const Roster& now, const BoardAct& act) {
    const Person& other = *pick(peers_).person;
    const bool is_other = &other != peer.person && now.is_active(other.id());
    const Policy board = some_board(now, false);
    if (chance(3) && is_other) {
      publish(peer, act.revoke(other.id()));
    } else if (chance(4) && board.approvals > 1) {
      publish(peer, act.set_board(board));
    } else if (chance(3) && is_other && !now.board()->is_seated(other.id())) {
      publish(peer, act.set_role(other.id(), chance(2) ? Access::kReader : Access::kWriter));
    } else if (chance(8)) {
      publish(peer, act.replace_recovery_key(people_.emplace_back(Role::kRecovery).identity));
    } else if (chance(4)) {
      publish(peer, act.set(text("setting"), big_endian<4>(random_())));
    } else if (peers_.size() < 8) {
      const Person& next = people_.emplace_back();
      publish(peer, act.enrol(request_of(next), chance(4) ? Access::kReader : Access::kWriter));
      peers_.push_back({&next, true, start_, upgrade_});
    } else {
      return false;
    }
    Tally& tally = tallies_[all_.back().id()];
    tally.voters = {peer.person->id()};
    for (const size_t index : now.board()->boards()) {
      tally.boards.push_back(now.board()->decisions()[index].body.policy);
    }
    return true;
  }

  void settle_keys(Peer& peer) {
    const Roster now = roster(peer.seen);
    const Identity& self = peer.person->identity;
    if (!now.board()->may_write(peer.person->id()) ||
        attempt_keys(now, self) == COFFER_NOT_ENROLLED) {
      return;
    }
    const Keyring held = now.keyring_for(self);
    if (BoardKeys(*now.board(), self, held).is_settled()) {
      return;
    }
    publish(peer, BoardAct(now, peer.seen, self, ++clock).hand_out());
    const BoardBody body = BoardBody::decode(all_.back().body());
    honest_keys_.push_back(body.common.keys);
    for (const auto& wrap : body.common.keys.wraps) {
      EXPECT_TRUE(founders_.count(wrap.first) > 0 || had_votes([&](const Body& proposed) {
                    return !proposed.added.empty() && proposed.added[0].member.id() == wrap.first;
                  }))
          << "a key was given without the votes";
    }
    if (std::count(held.epochs().begin(), held.epochs().end(), body.write_epoch) == 0) {
      for (const Board::Entry& decision : now.board()->decisions()) {
        if (decision.live) {
          later_[body.write_epoch].insert(decision.body.common.revoked.begin(),
                                          decision.body.common.revoked.end());
        }
      }
    }
  }

  static coffer_status attempt_keys(const Roster& now, const Identity& self) {
    try {
      now.keyring_for(self);
      return COFFER_OK;
    } catch (const Failure& failure) {
      return failure.status;
    }
  }

  template <typename Matches>
  bool had_votes(Matches matches) const {
    return std::any_of(all_.begin(), all_.end(), [&](const Record& record) {
      const auto tally = tallies_.find(record.id());
      return tally != tallies_.end() && matches(BoardBody::decode(record.body()).common) &&
             std::all_of(tally->second.boards.begin(), tally->second.boards.end(),
                         [&](const Policy& board) { return counts(board, tally->second.voters); });
    });
  }

  static bool counts(const Policy& board, const std::set<Hash>& voters) {
    size_t yes = 0;
    size_t vetoes = 0;
    for (const auto& [member, veto] : board.seats) {
      yes += voters.count(member);
      vetoes += veto && voters.count(member) == 0 ? 1U : 0U;
    }
    return yes >= board.approvals && vetoes == 0;
  }

  // It sees every record at once, and goes on after it has been revoked.
  void misbehave(const Person& rogue) {
    const Record some = pick(all_);
    if (tallies_.count(some.id()) > 0 && !chance(4)) {
      all_.push_back(Record(some).sign(rogue.identity));
      tallies_.at(some.id()).voters.insert(rogue.id());
      return;
    }
    const Person& victim = *pick(peers_).person;
    const Person& stranger = people_.emplace_back();
    if (chance(6)) {
      const bool can_revoke = founders_.count(victim.id()) > 0 && &victim != &rogue;
      all_.push_back(chance(3)    ? by(before_, rogue, &BoardAct::set_board, board_of(1, {&rogue}))
                     : can_revoke ? revoke(before_, rogue, victim)
                                  : approve(before_, rogue, stranger));
      return;
    }
    BoardBody body;
    body.common.author = rogue.id();
    body.common.time = ++clock;
    body.common.vault_id = first.id();
    const Roster now = roster(following(upgrade_, all_));
    body.common.parents = chance(2)   ? now.board()->heads(Subject::kKeys)
                          : chance(2) ? std::set<Hash>{upgrade_}
                                      : std::set<Hash>{some.id()};
    invent(body, rogue, victim, stranger, now);
    Record made(RecordKind::kRoster, body.encode());
    for (const Peer& peer : peers_) {
      if (!peer.honest) {
        made.sign(peer.person->identity);
      }
    }
    all_.push_back(made.sign(stranger.identity));
  }

  void invent(BoardBody& body, const Person& rogue, const Person& victim, const Person& stranger,
              const Roster& now) {
    if (chance(4)) {
      body.subject = Subject::kRevocation;
      body.common.revoked = {victim.id()};
    } else if (chance(3)) {
      body.subject = chance(2) ? Subject::kBoard : Subject::kFounding;
      body.policy = board_of(1, {&rogue});
    } else if (chance(2)) {
      body.subject = Subject::kEnrolment;
      body.common.added = {stranger.entrant()};
      body.request = request_of(stranger);
      body.member = stranger.id();
      body.access = Access::kWriter;
    } else {
      body.subject = Subject::kKeys;
      std::vector<Member> recipients{stranger.identity.member()};
      for (const auto& member : now.active()) {
        recipients.push_back(member.second);
      }
      recipients.erase(recipients.begin(), recipients.begin() + (chance(2) ? 1 : 0));
      body.common.carry(roster(start_).keyring_for(rogue.identity).with(Keyring::generate()),
                        recipients);
      if (chance(2) && !honest_keys_.empty()) {
        body.common.keys = pick(honest_keys_);
      } else if (now.is_active(victim.id()) && chance(2)) {
        body.common.keys.wraps.at(victim.id()).back() ^= 1U;
      }
      body.write_epoch = *body.common.keys.epochs.rbegin();
    }
  }

  // All that a member goes by, in a form that does not depend on the order of the records.
  static std::set<Bytes> verdict(const Roster& now) {
    const Board& board = *now.board();
    std::set<Bytes> facts{join({text("founding"), board.founding().id()})};
    for (const auto& member : now.active()) {
      facts.insert(join({member.first, big_endian<1>(board.may_write(member.first) ? 1 : 0)}));
    }
    for (const std::vector<size_t>& indices : {board.boards(), board.settings()}) {
      for (const size_t index : indices) {
        facts.insert(join({board.decisions()[index].id()}));
      }
    }
    return facts;
  }

  void expect_agreement() {
    std::set<std::set<Bytes>> verdicts;
    for (Peer& peer : peers_) {
      if (!peer.honest) {
        continue;
      }
      sync(peer, true);
      const Roster now = roster(peer.seen);
      verdicts.insert(verdict(now));
      if (now.board()->may_write(peer.person->id()) && now.has_recovery_key() &&
          attempt_keys(now, peer.person->identity) == COFFER_OK) {
        expect_all_can_read(now, Session({first.id(), peer.person->seed}, now));
      }
    }
    EXPECT_EQ(verdicts.size(), 1U) << "two honest members disagree";

    const Roster end = roster(peers_.front().seen);
    for (const auto& founder : founders_) {
      if (!end.is_active(founder.first)) {
        ++revoked_;
        EXPECT_TRUE(had_votes([&](const Body& body) { return body.revoked.count(founder.first); }))
            << "a member was locked out without the votes";
      }
    }
    for (const Board::Entry& decision : end.board()->decisions()) {
      passed_ += decision.live && !decision.is(Subject::kFounding) ? 1U : 0U;
    }
  }

  void expect_all_can_read(const Roster& now, const Session& writer) const {
    ASSERT_FALSE(writer.current.empty()) << "a writer has no key to write under";
    for (const Peer& other : peers_) {
      if (other.honest && now.is_active(other.person->id())) {
        const std::vector<Epoch> held = now.keyring_for(other.person->identity).epochs();
        EXPECT_EQ(std::count(held.begin(), held.end(), writer.current.front()), 1);
      }
    }
  }

  void expect_no_later_key() const {
    for (const Parcel& parcel : honest_keys_) {
      for (const auto& [epoch, revoked] : later_) {
        for (const Hash& member : revoked) {
          EXPECT_FALSE(parcel.epochs.count(epoch) > 0 && parcel.wraps.count(member) > 0)
              << "a revoked member was given a later key";
        }
      }
    }
  }

  std::mt19937 random_{0};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test repeats on purpose
  std::deque<Person> people_;
  std::deque<Peer> peers_;
  Records before_;
  Records start_;
  Records all_;
  Hash upgrade_{};
  std::map<Hash, Member> founders_;
  std::map<Hash, Tally> tallies_;
  std::vector<Parcel> honest_keys_;
  std::map<Epoch, std::set<Hash>> later_;  // whom each epoch's maker knew to be revoked
};

TEST_F(Politics, GiveNoKeyWithoutTheVotesAndEndInAgreement) {
  constexpr unsigned kSeeds = 6;
  const bool more = GTEST_FLAG_GET(shuffle);
  const auto start =
      more ? static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed()) : 0;
  for (unsigned seed = start * kSeeds; seed < (start + 1) * kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    play(seed);
  }
  EXPECT_GT(passed_, 2 * kSeeds) << "too little was decided to show anything";
  EXPECT_TRUE(more || revoked_ > 0);
}

}  // namespace
}  // namespace coffer::test

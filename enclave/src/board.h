// What a vault's board has decided, by the rules of docs/board-format.md. All of it follows from
// the set of records and from the founding that is followed, in whatever order they came.
#pragma once

#include "board_body.h"
#include "roster.h"

namespace coffer {

class Board {
 public:
  using Members = std::map<Hash, Member>;

  // A well-formed record that its author has signed, and whose parents are all decisions.
  struct Entry {
    Entry(Record whole, BoardBody read) : record(std::move(whole)), body(std::move(read)) {}

    const Hash& id() const { return record.id(); }
    const Hash& author() const { return body.common.author; }
    bool is(Subject subject) const { return body.subject == subject; }
    // The founding that its children are under.
    const Hash& next_era() const { return is(Subject::kFounding) ? id() : era; }
    bool knows(size_t decision) const { return decision < past.size() && past[decision]; }

    Record record;  // with the signatures of all its copies that can matter
    BoardBody body;
    std::set<Hash> signers;
    Hash era{};                               // all zeros for an upgrade
    std::vector<bool> past;                   // which decisions it descends from
    std::shared_ptr<const Members> founders;  // who was active at the upgrade
    std::vector<size_t> boards;               // the newest in its past
    bool live = false;    // it is under the founding that is followed, or in that one's past
    bool footed = false;  // it is live, and no board that it comes after or sets has fallen
    bool stands = false;
  };

  // Which founding a device comes to follow.
  struct Choice {
    std::vector<Hash> chain;     // from the upgrade to that one; empty for format 1
    std::vector<size_t> rivals;  // the others that claim to follow format 1 or one of those
    bool undecided = false;      // the vault has moved on, and nothing tells where to
  };

  // Takes what is of format 2. It follows no founding yet.
  Board(const Roster& first_format, const std::vector<Record>& records);

  // Goes on from `pin`, or from format 1 if that is all zeros, for as long as there is one way.
  // Fails as COFFER_DAMAGED if the pinned founding is not among the records.
  Choice choose(const Roster& first_format, const std::vector<Record>& records, const Hash& pin);
  // The first among the records that is a founding, or all zeros.
  Hash first_founding(const std::vector<Record>& records) const;
  void follow(const Hash& founding);

  // Records that have their votes. Parents come before their children.
  const std::vector<Entry>& decisions() const { return decisions_; }
  const std::vector<Entry>& proposals() const { return proposals_; }
  const std::vector<Entry>& key_records() const { return key_records_; }
  const std::vector<Entry>& rejections() const { return rejections_; }
  // A decision or a proposal, or null.
  const Entry* find(const Hash& id) const;

  // The rest is as of the founding that is followed.
  const Entry& founding() const { return decisions_[founding_]; }
  const Entry& upgrade() const;
  const Members& active() const { return active_; }
  const Members& known() const { return known_; }
  const std::set<Hash>& readers() const { return readers_; }  // revoked ones too
  // An active member that is no reader.
  bool may_write(const Hash& member) const;
  bool is_seated(const Hash& member) const;
  // Several if they were set at once. A change then needs them all.
  const std::vector<size_t>& boards() const { return boards_; }
  bool is_approved_by(const std::set<Hash>& voters) const;
  bool is_approved(const Record& record) const;
  // The standing settings that no other of their name descends from.
  std::vector<size_t> settings() const;

  // The signers of a decision or proposal, less those that were revoked without knowing of it.
  std::set<Hash> voters(const Entry& entry) const;
  // Whether a vote could still make it stand.
  bool is_open(const Entry& entry) const;
  // The standing decisions that would fall with the votes of the member that it revokes.
  std::vector<size_t> undone_by(const Entry& revocation) const;
  // Whether it descends from every decision that may have shut someone out.
  bool is_up_to_date(const Entry& entry) const;
  // The parents of the next record with this subject.
  std::set<Hash> heads(Subject subject) const;

 private:
  using Copies = std::vector<const Record*>;

  void take(const Roster& first_format, BoardBody body, const Copies& copies);
  bool trace_past(const Roster& first_format, Entry& entry) const;
  void gather_signatures(Entry& entry, const Copies& copies) const;
  const Member* enrolled_before(const Entry& entry, const Hash& member) const;
  bool is_revoked_before(const Entry& entry, const Hash& member) const;
  bool is_well_formed(const Entry& entry) const;
  bool has_votes(const Entry& entry) const;
  bool is_recovery(const Entry& entry) const;
  bool meets(const std::vector<size_t>& boards, const std::set<Hash>& voters) const;
  bool would_stand(size_t index, const std::set<Hash>& voters) const;
  bool may_found(const Roster& first_format, const Entry& candidate) const;
  std::vector<size_t> newest(const std::vector<size_t>& indices) const;
  void judge_boards();
  void judge_members();
  void judge_roles();

  std::vector<Entry> decisions_;
  std::vector<Entry> proposals_;
  std::vector<Entry> key_records_;
  std::vector<Entry> rejections_;
  std::map<Hash, size_t> index_;           // of decisions_, by id
  std::multimap<Hash, size_t> additions_;  // the decisions that add each member
  std::multimap<Hash, size_t> revocations_;
  std::vector<size_t> all_boards_;
  Members known_;
  std::set<Hash> ever_seated_;

  size_t founding_ = 0;
  std::vector<size_t> boards_;
  Members active_;
  std::set<Hash> readers_;
};

}  // namespace coffer

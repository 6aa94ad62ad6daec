// Who belongs to a vault, and who holds which key. All of it follows from the set of records, in
// whatever order they came, and no further record ever undoes a revocation.
#pragma once

#include <memory>

#include "body.h"

namespace coffer {

class Board;

class Roster {
 public:
  // A record that descends from the first and that its author has signed.
  struct Entry {
    size_t position;  // among the records given
    Hash id;
    Body body;
    // False if it came from a member after, or unknown to, that member's revocation. It then adds
    // nobody, but its own revocations hold and its keys still open what was sealed under them.
    bool stands;
  };

  // Skips what is not a record: anyone who can write the folder can put junk there.
  static std::vector<Record> decode_all(View roster, size_t limit = COFFER_MAX_ROSTER_SIZE);
  // The vault that this recovery key has signed itself into.
  static Hash vault_id_of(const std::vector<Record>& records, const Member& recovery);

  // Of several foundings of a board, it follows the first: only the device knows which it pinned.
  Roster(const Hash& vault_id, const std::vector<Record>& records);
  // What the records of format 1 would come to by themselves.
  static Roster without_board(const Hash& vault_id, const std::vector<Record>& records);
  const Roster& first_format() const { return first_format_ != nullptr ? *first_format_ : *this; }
  // Who was a member by these records and their ancestors. It says nothing of keys.
  Roster until(std::set<Hash> heads) const;
  // Null in format 1. Otherwise it decides who is active, and BoardKeys which epochs are current.
  const Board* board() const { return board_.get(); }

  const Hash& vault_id() const { return entries_.front().id; }
  // Parents come before their children.
  const std::vector<Entry>& entries() const { return entries_; }
  // The records that no other names as a parent.
  std::set<Hash> heads() const;

  bool is_known(const Hash& member) const { return known_.count(member) > 0; }
  bool is_active(const Hash& member) const { return active_.count(member) > 0; }
  const std::map<Hash, Member>& known() const { return known_; }
  const std::map<Hash, Member>& active() const { return active_; }

  bool has_recovery_key() const;

  // Every key that was ever wrapped to this member.
  Keyring keyring_for(const Identity& identity) const;
  // Whether anyone outside may hold this epoch's key, or could get it.
  bool is_retired(const Epoch& epoch) const;
  // Whether every active member has been given it.
  bool is_shared(const Epoch& epoch) const;
  // Whether all these keys are shared, and one is not retired.
  bool is_settled(const Keyring& keyring) const;

 private:
  struct Holders {
    std::set<Hash> possible;  // by any record's word
    std::set<Hash> certain;   // by the word of one that stands
    bool unbound = false;     // whether it is in a keyring that fits any record
  };

  Roster() = default;
  void adopt_board(const std::vector<Record>& records);
  void admit_all(const Hash& vault_id, const std::vector<Record>& records);
  void admit(size_t position, const Record& record, Body body);
  std::set<Hash> ancestors_of(size_t index) const;
  void judge();
  void trace_keys();

  std::vector<Entry> entries_;
  std::map<Hash, Member> known_;   // added by any entry
  std::map<Hash, Member> active_;  // added by one that stands, and revoked by none
  std::map<Epoch, Holders> holders_;
  bool has_revoked_ = false;
  std::shared_ptr<const Board> board_;
  std::shared_ptr<const Roster> first_format_;
};

}  // namespace coffer

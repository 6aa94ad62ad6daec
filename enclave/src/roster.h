// Who belongs to a vault: the records that descend from its first, each signed by a member.
#pragma once

#include "keyring.h"
#include "record.h"

namespace coffer {

class Roster {
 public:
  // Skips what is not a record: anyone who can write the folder can put junk there.
  static std::vector<Record> decode_all(View roster);
  // The id of the first record that this recovery key signed.
  static Hash vault_id_of(const std::vector<Record>& records, const Member& recovery);

  Roster(const Hash& vault_id, const std::vector<Record>& records);

  Keyring keyring_for(const Identity& identity) const;
  // The records that no other names as a parent.
  std::set<Hash> heads() const;

 private:
  void admit_first(const Record& record);
  bool try_admit(const Record& record);
  void admit(const Hash& id, Body body);

  std::map<Hash, Body> admitted_;
  std::map<Hash, Member> members_;
};

}  // namespace coffer

// What the records of format 2 say; docs/board-format.md defines the encoding.
#pragma once

#include "body.h"

namespace coffer {

constexpr uint16_t kBoardVersion = 2;
constexpr size_t kMaxSeats = 32;

enum class Subject : uint8_t {
  kFounding = 1,  // a board that one signer sets, and that closes all before it
  kBoard,
  kEnrolment,
  kRevocation,
  kRole,
  kRecoveryKey,
  kSetting,
  kKeys,
  kRejection,
};

enum class Access : uint8_t { kNone = 0, kWriter, kReader };

// Who votes, and how many have to agree.
struct Policy {
  // Fails as COFFER_DAMAGED unless the approvals are a majority of the seats.
  static Policy decode(View bytes);
  Bytes encode() const;
  bool is_met_by(const std::set<Hash>& voters) const;

  size_t approvals = 0;
  std::map<Hash, bool> seats;  // whether each has a veto
};

struct BoardBody {
  // Whether these bytes ask for exactly this version of a reader.
  static bool is_one(View bytes);
  // Fails as COFFER_DAMAGED unless it has just the fields that its subject calls for.
  static BoardBody decode(View bytes);
  Bytes encode() const;

  bool sets_board() const { return subject == Subject::kFounding || subject == Subject::kBoard; }

  Subject subject{};
  Body common;  // the fields that format 1 has too
  Policy policy;
  Bytes request;  // the applicant's own, whose id is its code
  Hash member{};  // whose access it sets
  Access access = Access::kNone;
  Bytes setting_name;
  Bytes setting_value;
  Epoch write_epoch{};
};

}  // namespace coffer

#include "board_body.h"

namespace coffer {
namespace {

constexpr size_t kMaxSettingName = 128;
constexpr size_t kMaxSettingValue = 32768;
constexpr size_t kMaxRequestSize = 4096;
// Leaves room for the signatures of several whole boards.
constexpr size_t kMaxProposalSize = 49152;

constexpr auto kSubject = static_cast<Tag>(32);
constexpr auto kPolicy = static_cast<Tag>(33);
constexpr auto kRequest = static_cast<Tag>(34);
constexpr auto kAccess = static_cast<Tag>(35);
constexpr auto kSetting = static_cast<Tag>(36);
constexpr auto kWriteEpoch = static_cast<Tag>(37);

Fields::value_type version(uint16_t number) {
  return {Tag::kReaderVersion, join({big_endian<2>(number)})};
}

// Returns false for a field that format 1 has to judge.
bool read_own_field(Tag tag, View value, BoardBody& body) {
  if (tag == kSubject) {
    body.subject = static_cast<Subject>(value.take_number(1));
  } else if (tag == kPolicy) {
    body.policy = Policy::decode(value);
  } else if (tag == kRequest) {
    require(value.size() <= kMaxRequestSize, COFFER_DAMAGED);
    body.request = join({value});
  } else if (tag == kAccess) {
    body.member = value.take<kHashSize>();
    body.access = static_cast<Access>(value.take_number(1));
    require(body.access == Access::kWriter || body.access == Access::kReader, COFFER_DAMAGED);
  } else if (tag == kSetting) {
    body.setting_name = join({value.take(value.take_number(1))});
    body.setting_value = join({value});
    require(body.setting_name.size() <= kMaxSettingName && value.size() <= kMaxSettingValue &&
                std::all_of(body.setting_name.begin(), body.setting_name.end(),
                            [](uint8_t letter) { return letter > ' ' && letter <= '~'; }),
            COFFER_DAMAGED);
  } else if (tag == kWriteEpoch) {
    body.write_epoch = value.take<kEpochSize>();
  } else {
    return false;
  }
  return true;
}

bool adds_one(const Body& body, Role role) {
  return body.added.size() == 1 && body.added.front().member.role == role;
}

// A voter is shown the subject, so no other change may ride along with it.
bool has_only_its_own(const BoardBody& body) {
  const Body& common = body.common;
  const auto is = [&](Subject subject) { return body.subject == subject; };
  const bool has_keys = !common.keys.box.empty();
  return body.subject >= Subject::kFounding && body.subject <= Subject::kRejection &&
         !common.parents.empty() && (common.parents.size() == 1 || !is(Subject::kRejection)) &&
         common.name_key_commitment == Hash{} && body.policy.seats.empty() != body.sets_board() &&
         (is(Subject::kEnrolment)     ? adds_one(common, Role::kDevice)
          : is(Subject::kRecoveryKey) ? adds_one(common, Role::kRecovery)
                                      : common.added.empty()) &&
         (is(Subject::kRecoveryKey) ||
          common.revoked.size() == (is(Subject::kRevocation) ? 1U : 0U)) &&
         (common.pinned.empty() || is(Subject::kRevocation) || is(Subject::kRole) || has_keys) &&
         (body.request.empty() || is(Subject::kEnrolment)) &&
         (body.access != Access::kNone) == (is(Subject::kEnrolment) || is(Subject::kRole)) &&
         (!is(Subject::kEnrolment) || body.member == common.added.front().member.id()) &&
         body.setting_name.empty() != is(Subject::kSetting) && has_keys == is(Subject::kKeys) &&
         (has_keys ? common.keys.epochs.count(body.write_epoch) > 0
                   : common.keys.epochs.empty() && common.keys.wraps.empty() &&
                         body.write_epoch == Epoch{});
}

Fields fields_of(const BoardBody& body) {
  Fields all = body.common.fields();
  const auto put = [&](Tag tag, std::initializer_list<View> parts) {
    all.emplace(tag, join(parts));
  };
  all.erase(version(kFormatVersion));
  all.insert(version(kBoardVersion));
  put(kSubject, {big_endian<1>(static_cast<uint8_t>(body.subject))});
  if (!body.policy.seats.empty()) {
    put(kPolicy, {body.policy.encode()});
  }
  if (!body.request.empty()) {
    put(kRequest, {body.request});
  }
  if (body.access != Access::kNone) {
    put(kAccess, {body.member, big_endian<1>(static_cast<uint8_t>(body.access))});
  }
  if (!body.setting_name.empty()) {
    put(kSetting, {big_endian<1>(body.setting_name.size()), body.setting_name, body.setting_value});
  }
  if (body.write_epoch != Epoch{}) {
    put(kWriteEpoch, {body.write_epoch});
  }
  return all;
}

}  // namespace

Policy Policy::decode(View bytes) {
  Policy policy;
  policy.approvals = bytes.take_number(1);
  while (!bytes.empty()) {
    const Hash member = bytes.take<kHashSize>();
    const size_t veto = bytes.take_number(1);
    require(veto <= 1 && (policy.seats.empty() || policy.seats.rbegin()->first < member),
            COFFER_DAMAGED);
    policy.seats.emplace(member, veto == 1);
  }
  const size_t count = policy.seats.size();
  require(count <= kMaxSeats && policy.approvals <= count && 2 * policy.approvals > count,
          COFFER_DAMAGED);
  return policy;
}

Bytes Policy::encode() const {
  Bytes bytes(1 + seats.size() * (kHashSize + 1));
  auto next = bytes.begin();
  *next++ = static_cast<uint8_t>(approvals);
  for (const auto& [member, veto] : seats) {
    next = std::copy(member.begin(), member.end(), next);
    *next++ = veto ? 1 : 0;
  }
  return bytes;
}

bool Policy::is_met_by(const std::set<Hash>& voters) const {
  size_t votes = 0;
  for (const auto& [member, veto] : seats) {
    if (voters.count(member) > 0) {
      ++votes;
    } else if (veto) {
      return false;
    }
  }
  return votes >= approvals;
}

bool BoardBody::is_one(View bytes) {
  const Bytes start = encode_fields({version(kBoardVersion)});
  return bytes.size() >= start.size() && same(bytes.take(start.size()), start);
}

BoardBody BoardBody::decode(View bytes) {
  require(is_one(bytes), COFFER_DAMAGED);
  const Fields fields = decode_fields(bytes);
  BoardBody body;
  Fields rest{version(kFormatVersion)};
  for (const auto& field : fields) {
    if (field.first != Tag::kReaderVersion && !read_own_field(field.first, field.second, body)) {
      rest.insert(field);
    }
  }
  body.common = Body::decode(encode_fields(rest));
  require(without_ignorable(fields_of(body)) == without_ignorable(fields) &&
              has_only_its_own(body) &&
              (body.subject == Subject::kKeys || bytes.size() <= kMaxProposalSize),
          COFFER_DAMAGED);
  return body;
}

Bytes BoardBody::encode() const { return encode_fields(fields_of(*this)); }

}  // namespace coffer

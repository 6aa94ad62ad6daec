#include "board_keys.h"

namespace coffer {

BoardKeys::BoardKeys(const Board& board, const Identity& identity, const Keyring& keyring) {
  const auto is_active = [&](const auto& wrap) { return board.active().count(wrap.first) > 0; };
  std::vector<Member> members;
  for (const auto& member : board.active()) {
    members.push_back(member.second);
  }
  std::set<Epoch> unshared(keyring.epochs().begin(), keyring.epochs().end());
  std::set<Epoch> spoiled;
  std::vector<const Board::Entry*> trusted;
  for (const Board::Entry& entry : board.key_records()) {
    const Parcel& parcel = entry.body.common.keys;
    // What a member that is out has passed on, it was given by one of these.
    if (board.active().count(entry.author()) > 0 &&
        !std::all_of(parcel.wraps.begin(), parcel.wraps.end(), is_active)) {
      spoiled.insert(parcel.epochs.begin(), parcel.epochs.end());
    }
    if (board.may_write(entry.author())) {
      trusted.push_back(&entry);
    }
  }
  for (const Board::Entry* entry : trusted) {
    const Epoch& epoch = entry->body.write_epoch;
    if (unshared.count(epoch) > 0 && spoiled.count(epoch) == 0 && board.is_up_to_date(*entry)) {
      unspoiled.insert(epoch);
    }
  }

  // The fullest first, since it usually makes checking the others needless.
  std::stable_sort(trusted.begin(), trusted.end(), [](const auto* a, const auto* b) {
    return a->body.common.keys.epochs.size() > b->body.common.keys.epochs.size();
  });
  for (const Board::Entry* entry : trusted) {
    const Body& body = entry->body.common;
    const std::set<Epoch>& epochs = body.keys.epochs;
    if (std::any_of(epochs.begin(), epochs.end(),
                    [&](const Epoch& epoch) { return unshared.count(epoch) > 0; }) &&
        keyring.reaches(body.keys, body.origin(), identity, members)) {
      for (const Epoch& epoch : epochs) {
        unshared.erase(epoch);
      }
    }
  }
  all_shared = unshared.empty();
  std::set_difference(unspoiled.begin(), unspoiled.end(), unshared.begin(), unshared.end(),
                      std::inserter(current, current.end()));
}

}  // namespace coffer

// The native half of coffer.sgx.BoardNative. Like roster_jni.cpp, it reads public records with the
// enclave's own rules but outside it. Java takes each record's fields from its bytes.
#include "board.h"
#include "jni_support.h"
#include "protection.h"

#define BOARD(name) extern "C" JNIEXPORT jbyteArray JNICALL Java_coffer_sgx_BoardNative_##name

namespace {

using coffer::big_endian;
using coffer::Board;
using coffer::Bytes;
using coffer::Hash;
using coffer::Record;
using coffer::Roster;
using coffer::View;
namespace host = coffer::host;

class Output {
 public:
  void put(View part) { bytes_.insert(bytes_.end(), part.begin(), part.end()); }
  void flag(bool value) { bytes_.push_back(value ? 1 : 0); }

  void record(const Record& whole) {
    const Bytes encoded = whole.encode();
    put(big_endian<4>(encoded.size()));
    put(encoded);
  }

  template <typename All, typename Write>
  void list(const All& all, Write write) {
    put(big_endian<4>(all.size()));
    std::for_each(all.begin(), all.end(), write);
  }

  template <typename All>
  void ids(const All& all) {
    list(all, [&](const Hash& id) { put(id); });
  }

  void ids(const Board& board, const std::vector<size_t>& decisions) {
    list(decisions, [&](size_t index) { put(board.decisions()[index].id()); });
  }

  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

// Calls `write` with the records, and returns what it puts out.
template <typename Write>
jbyteArray describe(JNIEnv* env, jbyteArray roster, Write write) {
  return host::guarded(env, [&] {
    Output out;
    const Bytes bytes = host::copy_in(env, roster);
    write(Roster::decode_all(bytes, bytes.size()), out);
    return host::new_array(env, out.bytes());
  });
}

// Its bytes; whether it is live, stands, and is open; the votes that count; what it would undo.
void put_change(Output& out, const Board& board, const Board::Entry& entry) {
  const bool open = board.is_open(entry);
  out.record(entry.record);
  out.flag(entry.live);
  out.flag(entry.stands);
  out.flag(open);
  out.ids(board.voters(entry));
  out.ids(board, open ? board.undone_by(entry) : std::vector<size_t>());
}

}  // namespace

// Whether it is undecided; whether a rival comes after the pin; the chain of foundings; their
// rivals.
BOARD(choose)
(JNIEnv* env, jclass /*type*/, jbyteArray vault_id, jbyteArray roster, jbyteArray pin) {
  return describe(env, roster, [&](const std::vector<Record>& records, Output& out) {
    const Roster first_format =
        Roster::without_board(host::copy_in<COFFER_ID_SIZE>(env, vault_id), records);
    Board board(first_format, records);
    const Hash followed = host::copy_in<COFFER_ID_SIZE>(env, pin);
    const Board::Choice choice = board.choose(first_format, records, followed);
    out.flag(choice.undecided);
    const auto pinned = std::find(choice.chain.begin(), choice.chain.end(), followed);
    out.flag(std::any_of(choice.rivals.begin(), choice.rivals.end(), [&](size_t index) {
      return std::count(pinned, choice.chain.end(), board.decisions()[index].era) > 0;
    }));
    out.ids(choice.chain);
    out.list(choice.rivals, [&](size_t index) { out.record(board.decisions()[index].record); });
  });
}

// Nothing in format 1. Otherwise the active members; the readers;
// the boards; the settings; the decisions; the proposals; the key records, each with whether it is
// up to date; the rejections.
BOARD(read)(JNIEnv* env, jclass /*type*/, jbyteArray vault_id, jbyteArray roster) {
  return describe(env, roster, [&](const std::vector<Record>& records, Output& out) {
    const Roster verified(host::copy_in<COFFER_ID_SIZE>(env, vault_id), records);
    if (verified.board() == nullptr) {
      return;
    }
    const Board& board = *verified.board();
    out.list(board.active(), [&](const auto& member) { out.put(member.first); });
    out.ids(board.readers());
    out.ids(board, board.boards());
    out.ids(board, board.settings());
    for (const auto* changes : {&board.decisions(), &board.proposals()}) {
      out.list(*changes, [&](const Board::Entry& entry) { put_change(out, board, entry); });
    }
    out.list(board.key_records(), [&](const Board::Entry& entry) {
      out.record(entry.record);
      out.flag(board.is_up_to_date(entry));
    });
    out.list(board.rejections(), [&](const Board::Entry& entry) { out.record(entry.record); });
  });
}

BOARD(overrule)
(JNIEnv* env, jclass /*type*/, jint protection, jbyteArray recovery_key, jbyteArray roster,
 jbyte change, jbyteArray subject, jlong time) {
  return host::guarded(env, [&] {
    const Bytes records = host::copy_in(env, roster);
    const Bytes about = host::copy_in(env, subject);
    const auto record = std::make_unique<coffer_record>();
    host::check(host::enclave_of(static_cast<host::Protection>(protection))
                    .overrule(host::copy_in(env, recovery_key, COFFER_KEY_SIZE).data(),
                              records.data(), records.size(), static_cast<uint8_t>(change),
                              about.data(), about.size(), static_cast<uint64_t>(time),
                              record.get()));
    return host::new_array(env, record->bytes, record->size);
  });
}

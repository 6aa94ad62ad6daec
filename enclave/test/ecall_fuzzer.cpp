// A libFuzzer harness for the ECALLs. An input's first byte picks a target. The harness holds the
// members' keys, so it signs and wraps what it mutates, and the input reaches what lies behind.
#include <sys/random.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "amendments.h"
#include "board.h"
#include "slot.h"

// The same keys in every run, so that a corpus or a crash can be replayed.
extern "C" ssize_t getrandom(void* out, size_t size, unsigned /*flags*/) {
  static uint64_t calls = 0;
  for (size_t at = 0; at < size; at += coffer::kHashSize) {
    const coffer::Hash next = coffer::platform::sha256(coffer::big_endian<8>(++calls));
    std::copy_n(next.begin(), std::min(next.size(), size - at), static_cast<uint8_t*>(out) + at);
  }
  return static_cast<ssize_t>(size);
}

namespace coffer::fuzz {
namespace {

void expect(bool holds) {
  if (!holds) {
    abort();
  }
}

// No input may pass for a failure of the platform.
bool ok(coffer_status status) {
  expect(status != COFFER_PLATFORM_FAILED);
  return status == COFFER_OK;
}

Bytes framed(View record) { return join({big_endian<4>(record.size()), record}); }

Bytes stored(const coffer_record& record) { return {record.bytes, record.bytes + record.size}; }

// A vault with a device, a second one that it has revoked, and a third that asks to join.
struct Vault {
  Vault() {
    expect(ok(ecall_new_device(&factors.device)));
    expect(ok(ecall_create(&factors, &note, &device, words.data())));
    first = framed(stored(device.record));
    expect(ok(ecall_recover(&factors, &note, words.data(), first.data(), first.size(), &second)));
    roster = join({first, framed(stored(second.record))});
    expect(ok(ecall_request(&factors, &note, device.vault_id, &applicant)));
    expect(amend(roster, COFFER_REVOKE, Bytes(second.member_id, second.member_id + kHashSize)));
    revocation = stored(made);
    expect(ok(ecall_unlock(&factors, device.slot_keys, roster.data(), roster.size(), &session,
                           name_key.data())));
    expect(ok(ecall_new_header(session, COFFER_KIND_FILE, header.data())));
    policy = Policy{1, {{identity(device).member().id(), false}}}.encode();
    expect(amend(roster, COFFER_SET_BOARD, policy));
    upgraded = join({roster, framed(stored(made))});
    expect(amend(roster, COFFER_SET_BOARD, both().encode()));
    shared = join({roster, framed(stored(made))});
  }

  Policy both() const {
    return {2, {{identity(device).member().id(), false}, {identity(second).member().id(), true}}};
  }

  Identity identity(const coffer_enrolment& of) const {
    return {Role::kDevice, Slot::open(factors, of.slot_keys).seed};
  }

  bool amend(const Bytes& records, uint8_t change, const Bytes& subject) {
    Fixed<COFFER_KEY_SIZE> new_words{};
    return ok(ecall_amend(&factors, device.slot_keys, records.data(), records.size(), change,
                          subject.data(), subject.size(), 0, &made, new_words.data()));
  }

  // Whatever a roster says, it never yields another name key.
  bool use(const Bytes& records) {
    uint64_t opened = 0;
    Fixed<COFFER_NAME_KEY_SIZE> key{};
    if (!ok(ecall_unlock(&factors, device.slot_keys, records.data(), records.size(), &opened,
                         key.data()))) {
      return false;
    }
    expect(key == name_key);
    Fixed<COFFER_HEADER_SIZE> fresh{};
    if (ok(ecall_update(opened, records.data(), records.size(), 0, &epochs))) {
      expect(ok(ecall_new_header(opened, COFFER_KIND_LINK, fresh.data())) == (epochs.count > 0));
    }
    expect(ok(ecall_lock(opened)));
    return true;
  }

  bool admits(const Record& record) {
    const Bytes records = join({roster, framed(record.encode())});
    return use(records) &&
           Roster(View(device.vault_id, kHashSize).take<kHashSize>(), Roster::decode_all(records))
                   .entries()
                   .back()
                   .id == record.id();
  }

  coffer_factors factors{};
  coffer_note note{0, COFFER_MAX_NAME_SIZE, {}};
  coffer_enrolment device{}, second{}, applicant{}, spare{};
  coffer_record made{};
  coffer_epochs epochs{};
  Fixed<COFFER_KEY_SIZE> words{};
  Fixed<COFFER_NAME_KEY_SIZE> name_key{};
  Fixed<COFFER_HEADER_SIZE> header{};
  Bytes first, roster, revocation, policy, upgraded, shared;
  uint64_t session = 0;
};

Vault& vault() {
  static auto* const only = new Vault;
  return *only;
}

bool roster(View in) {
  Vault& v = vault();
  const Bytes records = join({in});
  ok(ecall_recover(&v.factors, &v.note, v.words.data(), records.data(), records.size(), &v.spare));
  return v.use(records);
}

bool signed_record(View in) {
  Vault& v = vault();
  Record record(RecordKind::kRoster, in);
  record.sign(v.identity(v.device)).sign({Role::kRecovery, Key(v.words)});
  v.amend(join({v.roster, framed(record.encode())}), COFFER_REPLACE_RECOVERY_KEY, {});
  return v.admits(record);
}

// Its signer is the whole board, so whatever is well-formed is decided.
bool board_record(View in) {
  Vault& v = vault();
  const Record record = Record(RecordKind::kRoster, in).sign(v.identity(v.device));
  const Bytes records = join({v.upgraded, framed(record.encode())});
  v.amend(v.upgraded, COFFER_VOTE, record.encode());
  v.amend(records, COFFER_HAND_OUT, {});
  const std::vector<Record> all = Roster::decode_all(records);
  const Hash vault_id = View(v.device.vault_id, kHashSize).take<kHashSize>();
  const Board board(Roster::without_board(vault_id, all), all);
  return v.use(records) && board.decisions().size() + board.key_records().size() == 2;
}

// What the board of two has decided with this record, beside its founding.
size_t decided_with(const Record& record) {
  Vault& v = vault();
  const Bytes records = join({v.shared, framed(record.encode())});
  expect(v.use(records));
  const Roster now(View(v.device.vault_id, kHashSize).take<kHashSize>(),
                   Roster::decode_all(records));
  const auto& all = now.board()->decisions();
  return std::count_if(all.begin(), all.end(), [](const auto& one) { return one.live; }) - 1;
}

// One of two decides nothing, whatever it signs, and with the other's vote it may pass.
bool lone_proposal(View in) {
  Vault& v = vault();
  Record record(RecordKind::kRoster, in);
  expect(decided_with(record.sign(v.identity(v.device))) == 0);
  record.sign(v.identity(v.second));
  return BoardBody::is_one(in) && attempt([&] { BoardBody::decode(in); }) == COFFER_OK &&
         decided_with(record) == 1;
}

// A whole record, with its signatures. Accepted if its author's still holds.
bool votes(View in) {
  Vault& v = vault();
  const Record record = Record::decode(in);
  expect((decided_with(record) == 1) == (record.signed_by(v.identity(v.device).member()) &&
                                         record.signed_by(v.identity(v.second).member())));
  return record.signed_by(v.identity(v.device).member());
}

bool signed_request(View in) {
  Vault& v = vault();
  const Bytes request = Record(RecordKind::kRequest, in).sign(v.identity(v.applicant)).encode();
  const bool approved = v.amend(v.roster, COFFER_APPROVE, request);
  expect(!approved || v.admits(Record::decode(stored(v.made))));
  return approved;
}

// The input follows the name key in a keyring that is rightly wrapped to the device.
bool wrapped_keyring(View in) {
  Vault& v = vault();
  const Identity device = v.identity(v.device);
  const Key key = random_key();
  const PublicKey& own = device.agreement.public_key;
  const Key wrapping =
      platform::hkdf_sha256(platform::p256_agree(device.agreement.private_key, own), {},
                            join({text("coffer/1 keyring wrap"), own, own}));
  Body body = Body::decode(Record::decode(v.revocation).body());
  body.keys = {{}, seal_box(key, join({v.name_key, in})), {}};
  body.keys.wraps[device.member().id()] = join({own, seal_box(wrapping, key)});
  while (in.size() >= COFFER_KEY_SIZE) {
    const Key name = platform::hkdf_sha256(in.take(COFFER_KEY_SIZE), {}, text("coffer/1 epoch"));
    body.keys.epochs.insert(View(name).take<kEpochSize>());
  }
  const bool admitted =
      v.admits(Record(RecordKind::kRoster, encode_fields(body.fields())).sign(device));
  return admitted && !Keyring::unpack(body.keys, body.origin(), device).epochs().empty();
}

// Buffers have exactly their stated sizes, so that ASan sees any byte too many.
bool blocks(View in) {
  const uint64_t session = vault().session;
  const auto header = in.take<COFFER_HEADER_SIZE>();
  const uint64_t first = in.take_number(8);
  const Bytes plain(in.take_number(3) % (4 * COFFER_BLOCK_SIZE), 'p');
  Bytes sealed(plain.size() + in.take_number(1));
  Bytes opened(plain.size());
  const auto open = [&] {
    return ok(ecall_open(session, header.data(), first, sealed.data(), sealed.size(), opened.data(),
                         opened.size()));
  };
  expect(!open());
  if (!ok(ecall_seal(session, header.data(), first, plain.data(), plain.size(), sealed.data(),
                     sealed.size()))) {
    return false;
  }
  expect(open() && opened == plain);
  sealed[in.take_number(3) % sealed.size()] ^= 1U;
  expect(!open() && opened == Bytes(plain.size()));
  return true;
}

// The sizes inside structures, a slot, a session's handle, and a change with its subject.
bool arguments(View in) {
  Vault& v = vault();
  coffer_factors factors = v.factors;
  coffer_note note{};
  factors.device.size = static_cast<uint32_t>(in.take_number(4));
  note.name_size = static_cast<uint32_t>(in.take_number(4));
  const auto keys = in.take<COFFER_SLOT_KEYS_SIZE>();
  const uint64_t session = v.session ^ in.take_number(1);
  const auto kind = static_cast<uint8_t>(in.take_number(1));
  Fixed<COFFER_SLOT_KEYS_SIZE> out{};
  ok(ecall_create(&factors, &note, &v.spare, out.data()));
  ok(ecall_request(&factors, &note, keys.data(), &v.spare));
  expect(!ok(ecall_reseal_slot(&factors, keys.data(), &factors, out.data())) ||
         same(keys, View(v.device.slot_keys, keys.size())));
  expect(ok(ecall_sign(session, keys.data(), out.data())) == (session == v.session));
  expect(ok(ecall_sign_statement(session, in.data(), in.size(), out.data())) ==
         (session == v.session && !in.empty()));
  expect(ok(ecall_sign_head(session, keys.data(), out.data())) == (session == v.session));
  ok(ecall_verifier(&factors, out.data()));
  ok(ecall_new_header(session, kind, out.data()));
  return v.amend(v.roster, kind, join({in}));
}

struct Target {
  const char* name;
  bool (*accepts)(View);
  std::vector<Bytes> seeds;
  long runs = 0;
  long accepted = 0;
};

Bytes body_of(const Bytes& record, RecordKind kind = RecordKind::kRoster) {
  return join({Record::decode(record, kind).body()});
}

std::vector<Target> make_targets() {
  Vault& v = vault();
  const Bytes request = stored(v.applicant.record);
  const Bytes start = join({big_endian<4>(v.factors.device.size), big_endian<4>(3),
                            View(v.device.slot_keys, COFFER_SLOT_KEYS_SIZE), big_endian<1>(0)});
  const auto run = [&](size_t size, size_t count) {
    return join({v.header, big_endian<8>(7), big_endian<3>(size),
                 big_endian<1>(count * COFFER_BLOCK_OVERHEAD), big_endian<3>(40)});
  };
  const auto act = [&](uint8_t change, const Bytes& subject) {
    expect(v.amend(v.upgraded, change, subject));
    return body_of(stored(v.made));
  };
  const Bytes other(v.second.member_id, v.second.member_id + kHashSize);
  const auto proposed = [&](uint8_t change, const Bytes& subject) {
    expect(v.amend(v.shared, change, subject));
    return body_of(stored(v.made));
  };
  const Bytes setting = proposed(COFFER_SET_SETTING, {1, 'n', 'v'});
  Record voted(RecordKind::kRoster, setting);
  voted.sign(v.identity(v.device)).sign(v.identity(v.second));
  return {
      {"ecall-roster", roster, {v.first, join({v.roster, framed(v.revocation)})}},
      {"ecall-signed-record", signed_record, {body_of(v.revocation)}},
      {"ecall-board-record",
       board_record,
       {act(COFFER_SET_BOARD, v.policy), act(COFFER_APPROVE_READER, request),
        act(COFFER_REVOKE, other), act(COFFER_MAKE_READER, other), act(COFFER_HAND_OUT, {}),
        act(COFFER_SET_SETTING, {1, 'n', 'v'})}},
      {"ecall-lone-proposal",
       lone_proposal,
       {setting, proposed(COFFER_SET_BOARD, v.both().encode()), proposed(COFFER_APPROVE, request),
        proposed(COFFER_REVOKE, other)}},
      {"ecall-votes", votes, {voted.encode()}},
      {"ecall-signed-request", signed_request, {body_of(request, RecordKind::kRequest)}},
      {"ecall-keyring", wrapped_keyring, {Bytes(COFFER_KEY_SIZE, 1), Bytes(COFFER_KEY_SIZE, 2)}},
      {"ecall-blocks", blocks, {run(5, 1), run(COFFER_BLOCK_SIZE, 1), run(70000, 3)}},
      {"ecall-arguments",
       arguments,
       {join({start, big_endian<1>(COFFER_APPROVE), request}),
        join({start, big_endian<1>(COFFER_REVOKE), View(v.second.member_id, kHashSize), Hash{}}),
        join({start, big_endian<1>(COFFER_REPLACE_RECOVERY_KEY)})}},
  };
}

std::vector<Target>& targets() {
  static auto* const all = new std::vector<Target>(make_targets());
  return *all;
}

void write_seeds(const std::string& corpus) {
  for (size_t i = 0; i < targets().size(); ++i) {
    const Target& target = targets()[i];
    for (size_t n = 0; n < target.seeds.size(); ++n) {
      expect(target.accepts(target.seeds[n]));
      const Bytes seed = join({big_endian<1>(i), target.seeds[n]});
      FILE* file = fopen((corpus + "/" + target.name + std::to_string(n)).c_str(), "w");
      expect(file != nullptr && fwrite(seed.data(), seed.size(), 1, file) == 1 &&
             fclose(file) == 0);
    }
  }
}

void report() {
  for (const Target& target : targets()) {
    printf("depth %s %ld %ld\n", target.name, target.runs, target.accepted);
  }
}

long fewest_runs() {
  long fewest = LONG_MAX;
  for (const Target& target : targets()) {
    fewest = std::min(fewest, target.runs);
  }
  return fewest;
}

// libFuzzer favours what has the most branches, so a target that is far ahead waits for the others.
constexpr long kLead = 20;

long runs_for_each = LONG_MAX;

}  // namespace
}  // namespace coffer::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  if (const char* corpus = getenv("COFFER_FUZZ_CORPUS")) {
    coffer::fuzz::write_seeds(corpus);
  }
  if (const char* runs = getenv("COFFER_FUZZ_RUNS")) {
    coffer::fuzz::runs_for_each = std::stol(runs);
  }
  return atexit(coffer::fuzz::report);
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// Most of libFuzzer's mutations move bytes, which spoils every length before them.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (size < 2 || seed % 3 == 0) {
    return LLVMFuzzerMutate(data, size, most);
  }
  LLVMFuzzerMutate(data + 1 + seed / 3 % (size - 1), 1, 1);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace coffer;
  using namespace coffer::fuzz;
  if (size == 0) {
    return 0;
  }
  Target& target = targets()[data[0] % targets().size()];
  const View input(data + 1, size - 1);
  const bool is_seed = std::any_of(target.seeds.begin(), target.seeds.end(),
                                   [&](const Bytes& seed) { return same(seed, input); });
  const bool has_had_enough =
      target.runs >= runs_for_each && target.accepted > 0 && target.accepted < target.runs;
  if (runs_for_each < LONG_MAX ? has_had_enough : target.runs > fewest_runs() + kLead) {
    return 0;
  }
  target.runs += is_seed ? 0 : 1;
  try {
    target.accepted += target.accepts(input) && !is_seed ? 1 : 0;
  } catch (const Failure&) {
    return 0;  // The harness's own decoding has refused it. No ECALL throws.
  }
  return 0;
}

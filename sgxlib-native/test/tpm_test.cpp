#include "tpm.h"

#include <openssl/hmac.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <numeric>

#include "scratch.h"
#include "tpm_counter.h"

namespace coffer::host::tpm {
namespace {

using Secret = std::array<uint8_t, COFFER_KEY_SIZE>;

// swtpm on a Unix socket, logging every byte of its bus. It has no resource manager.
class Chip : public Scratch {
 public:
  Chip() { power_on(); }
  ~Chip() { power_off(); }

  void power_on() {
    const std::string command =
        "cd " + path("") +
        " && exec swtpm socket --tpm2 --tpmstate dir=. --server type=unixio,path=tpm"
        " --ctrl type=unixio,path=tpm.ctrl --flags not-need-init,startup-clear"
        " --log file=bus,level=20";
    process_ = fork();
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      _exit(1);
    }
    tools("for _ in $(seq 500); do tpm2_getrandom 1 && exit; sleep 0.02; done; exit 1");
  }

  // Without warning, which costs a TPM one try of its lockout if a protected key was used.
  void power_off() const {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    sh("rm tpm tpm.ctrl");
  }

  std::string tcti() const { return "swtpm:path=" + path("tpm"); }
  std::string tools(const std::string& script) const {
    return sh("export TPM2TOOLS_TCTI=" + tcti() + "; " + script);
  }

  // The same chip, with the Python statement `edit` run on each command, `c`, on its way there.
  std::string through(const std::string& edit) const {
    std::ofstream(path("wire.py")) << R"(
import socket, sys
while c := sys.stdin.buffer.read(10):
    c += sys.stdin.buffer.read(int.from_bytes(c[2:6], "big") - 10)
    )" << edit << R"(
    with socket.socket(socket.AF_UNIX) as chip:
        chip.connect(sys.argv[1])
        chip.sendall(c)
        sys.stdout.buffer.write(chip.recv(4096))
        sys.stdout.buffer.flush()
)";
    return "cmd:exec /usr/bin/python3 -IS " + path("wire.py") + " " + path("tpm");
  }

  bool bus_carried(const uint8_t* bytes, size_t size) const {
    std::string hex;
    for (size_t i = 0; i < size; ++i) {
      hex += {"0123456789ABCDEF"[bytes[i] / 16], "0123456789ABCDEF"[bytes[i] % 16]};
    }
    return sh("tr -d ' \\n' <bus").find(hex) != std::string::npos;
  }

 private:
  pid_t process_ = 0;
};

class Tpm : public testing::Test {
 protected:
  void SetUp() override {
    std::iota(secret.begin(), secret.end(), 100);
    std::iota(password.begin(), password.end(), 200);
    blob = seal(chip.tcti(), secret.data(), password.data());
  }

  Secret opened_at(const std::string& tcti) const {
    Secret out{};
    unseal(tcti, blob, password.data(), out.data());
    return out;
  }

  Secret opened_by(const Chip& which) const { return opened_at(which.tcti()); }

  void guess_wrong(uint32_t times) const {
    for (Secret out{}; times > 0; --times) {
      EXPECT_THROW(unseal(chip.tcti(), blob, secret.data(), out.data()), coffer_status);
    }
  }

  bool is_counted() const { return blob[0] == 0xff; }

  Chip chip;
  Secret secret{};
  Secret password{};
  std::vector<uint8_t> blob;
};

TEST_F(Tpm, KeepsASecretThroughRestartsAndChangedMeasurements) {
  chip.power_off();
  expect_problem(Problem::kUnusable, "does not answer", [&] { opened_by(chip); });
  chip.power_on();
  chip.tools("tpm2_pcrextend 0:sha256=$(printf %064d 1) 7:sha256=$(printf %064d 1)");
  EXPECT_EQ(opened_by(chip), secret);
  EXPECT_NE(chip.tools("tpm2_getcap properties-variable").find("LOCKOUT_COUNTER: 0x0\n"),
            std::string::npos);
}

TEST_F(Tpm, ShowsNothingSecretOnTheBus) {
  constexpr size_t kName = 77;   // after its counter, the blob has the storage key's name,
  constexpr size_t kAuth = 113;  // then the object's authorization value
  constexpr size_t kPiece = 16;
  EXPECT_EQ(opened_by(chip), secret);
  EXPECT_TRUE(chip.bus_carried(&blob[kName], kPiece));
  EXPECT_FALSE(chip.bus_carried(secret.data(), kPiece));
  EXPECT_FALSE(chip.bus_carried(&blob[kAuth], kPiece));
  EXPECT_FALSE(chip.bus_carried(password.data(), kPiece));
  Secret pin{};
  HMAC(EVP_sha256(), &blob[kAuth], COFFER_KEY_SIZE, password.data(), password.size(), pin.data(),
       nullptr);
  EXPECT_FALSE(chip.bus_carried(pin.data(), kPiece));
  EXPECT_FALSE(chip.bus_carried(&blob[blob.size() - kPiece], kPiece));
}

TEST_F(Tpm, LeavesOnlyTheStorageKeyInTheChipEvenWhenItFails) {
  const std::vector<uint8_t> whole = blob;
  guess_wrong(1);
  blob.back() ^= 1U;
  expect_problem(Problem::kForeign, "not the one", [&] { opened_by(chip); });
  blob.pop_back();
  expect_problem(Problem::kForeign, "not the one", [&] { opened_by(chip); });
  probe(chip.tcti());
  release(chip.tcti(), whole);
  EXPECT_EQ(chip.tools("for kind in transient persistent nv-index loaded-session saved-session;"
                       " do tpm2_getcap handles-$kind; done"),
            "- 0x81000001\n");
}

TEST_F(Tpm, LimitsWrongPasswordsWithoutTheChipsLockout) {
  guess_wrong(2);
  EXPECT_EQ(opened_by(chip), secret);  // This starts the count again.
  guess_wrong(kUsualTries);
  chip.power_off();
  chip.power_on();
  chip.tools("tpm2_getcap properties-variable | grep 'LOCKOUT_COUNTER: 0x0$'");
  chip.tools("tpm2_dictionarylockout --clear-lockout");
  expect_problem(Problem::kUnusable, "counted 32 wrong", [&] { opened_by(chip); });

  setenv("COFFER_TPM_LAST_TRIES", "1", 1);
  EXPECT_EQ(opened_by(chip), secret);
  guess_wrong(kMostTries);
  expect_problem(Problem::kForeign, "takes no more", [&] { opened_by(chip); });
  unsetenv("COFFER_TPM_LAST_TRIES");

  blob = seal(chip.tcti(), secret.data(), password.data());
  EXPECT_EQ(opened_by(chip), secret);
}

// With tpm2-tools, which keep to none of Coffer's rules.
TEST_F(Tpm, LeavesTheLimitToTheChip) {
  std::ofstream(chip.path("blob")) << std::string(blob.begin(), blob.end());
  std::ofstream(chip.path("password")) << std::string(password.begin(), password.end());
  chip.tools(R"sh(
    part() { tail -c +$(($1 + 1)) blob | head -c $2; }
    hex() { od -An -v -tx1 | tr -d ' \n'; }
    auth=$(part 113 32 | hex)
    pin=$(openssl mac -digest SHA256 -macopt hexkey:$auth -in password HMAC)
    try() { tpm2_policysecret -S session -c 0x018c0f00 hex:$1; }
    refused() { if "$@"; then exit 1; fi; }
    part 145 80 >public; part 225 1024 >private
    tpm2_load -C 0x81000001 -u public -r private -c object
    refused tpm2_unseal -c object -p hex:$auth
    printf '\0\0\0\0\0\0\0\100' >fresh
    refused tpm2_nvwrite -C o -i fresh 0x018c0f00
    refused tpm2_nvwrite -P hex:$pin -i fresh 0x018c0f00
    tpm2_startauthsession --policy-session -S session
    try $pin
    for _ in $(seq 64); do refused try 00ff; done
    refused try $pin)sh");
}

TEST_F(Tpm, TakesNoOtherCounterForItsOwn) {
  const std::vector<uint8_t> first = blob;
  release(chip.tcti(), first);
  expect_problem(Problem::kForeign, "no longer has", [&] { opened_by(chip); });
  const std::vector<uint8_t> second = seal(chip.tcti(), secret.data(), password.data());
  EXPECT_EQ(chip.tools("tpm2_getcap handles-nv-index"), "- 0x18C0F00\n");
  expect_problem(Problem::kForeign, "no longer has", [&] { opened_by(chip); });
  release(chip.tcti(), first);
  blob = second;
  EXPECT_EQ(opened_by(chip), secret);
}

TEST_F(Tpm, SealsWithoutACounterOnceItsIndicesAreTaken) {
  EXPECT_TRUE(is_counted());
  chip.tools("for n in $(seq 31); do tpm2_nvdefine -s 1 $((0x018c0f00 + n)); done");
  blob = seal(chip.tcti(), secret.data(), password.data());
  EXPECT_FALSE(is_counted());
  EXPECT_EQ(opened_by(chip), secret);
}

TEST_F(Tpm, TakesRsaOnAChipWithoutTheCurve) {
  chip.tools("tpm2_clear");
  // CreatePrimary then asks for a curve that no chip has.
  const std::string tcti =
      chip.through(R"(c = c.replace(b"\0\x43\0\x10\0\x03", b"\0\x43\0\x10\0\x7f"))");
  blob = seal(tcti, secret.data(), password.data());
  chip.tools("tpm2_readpublic -c 0x81000001 | grep 'value: rsa$'");
  EXPECT_EQ(opened_at(tcti), secret);
  chip.tools("tpm2_evictcontrol -c 0x81000001");
  EXPECT_EQ(opened_at(tcti), secret);
}

TEST_F(Tpm, NamesRecoveryForAFaultThatLasts) {
  chip.tools("tpm2_hierarchycontrol -C p shEnable clear");
  try {
    opened_by(chip);
    ADD_FAILURE();
  } catch (const Problem& problem) {
    EXPECT_NE(english(problem).find("`coffer recover`"), std::string::npos) << english(problem);
    EXPECT_EQ(english(problem).find("ry again"), std::string::npos) << english(problem);
  }
  expect_problem(Problem::kUnusable, "firmware", [&] { probe(chip.tcti()); });
}

TEST_F(Tpm, SaysToTryAgainWhileTheChipIsFull) {
  chip.tools("for _ in 1 2 3; do tpm2_createprimary -G ecc -c key; done");
  expect_problem(Problem::kUnusable, "Try again", [&] { opened_by(chip); });
}

TEST_F(Tpm, KnowsAnotherChipAndAClearedOne) {
  expect_problem(Problem::kForeign, "another computer", [&] { opened_by(Chip()); });
  chip.tools("tpm2_clear");
  expect_problem(Problem::kForeign, "cleared", [&] { opened_by(chip); });
}

TEST_F(Tpm, OutlastsTheSettingOfAnOwnerPassword) {
  chip.tools("tpm2_changeauth -c owner secret");
  guess_wrong(1);
  EXPECT_EQ(opened_by(chip), secret);
  blob = seal(chip.tcti(), secret.data(), password.data());
  EXPECT_FALSE(is_counted());
  EXPECT_EQ(opened_by(chip), secret);

  chip.tools("tpm2_evictcontrol -P secret -c 0x81000001");
  expect_problem(Problem::kUnusable, "coffer recover", [&] { opened_by(chip); });
  expect_problem(Problem::kUnusable, "owner password", [&] { probe(chip.tcti()); });
  chip.tools("tpm2_changeauth -c owner -p secret");
  EXPECT_EQ(opened_by(chip), secret);
}

TEST_F(Tpm, PrefersAnothersSharedKeyUnlessThatHasAPassword) {
  const auto share = [&](const std::string& options) {
    chip.tools(
        "tpm2_evictcontrol -c 0x81000001; tpm2_createprimary -G ecc384 -c key " + options +
        " -a 'fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt';"
        " tpm2_evictcontrol -c key 0x81000001; tpm2_flushcontext -t");
    EXPECT_EQ(opened_by(chip), secret);
    blob = seal(chip.tcti(), secret.data(), password.data());
  };
  share("-p secret");
  share("");
  chip.tools("tpm2_changeauth -c owner secret");
  EXPECT_EQ(opened_by(chip), secret);
}

TEST(NoTpm, IsAbsentRatherThanBroken) {
  expect_problem(Problem::kAbsent, "COFFER_TPM", [] { probe("none"); });
  expect_problem(Problem::kAbsent, "firmware", [] { probe("device:" + Scratch().path("tpm")); });
}

}  // namespace
}  // namespace coffer::host::tpm

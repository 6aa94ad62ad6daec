#include "tpm.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <numeric>

#include "scratch.h"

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
    blob = seal(chip.tcti(), secret.data());
  }

  Secret opened_by(const Chip& which) const {
    Secret out{};
    unseal(which.tcti(), blob, out.data());
    return out;
  }

  Chip chip;
  Secret secret{};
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
  constexpr size_t kName = 2;   // the blob starts with the storage key's name,
  constexpr size_t kAuth = 38;  // then has the object's authorization value
  constexpr size_t kPiece = 16;
  EXPECT_EQ(opened_by(chip), secret);
  EXPECT_TRUE(chip.bus_carried(&blob[kName], kPiece));
  EXPECT_FALSE(chip.bus_carried(secret.data(), kPiece));
  EXPECT_FALSE(chip.bus_carried(&blob[kAuth], kPiece));
  EXPECT_FALSE(chip.bus_carried(&blob[blob.size() - kPiece], kPiece));
}

TEST_F(Tpm, LeavesNothingInTheChipEvenWhenItFails) {
  blob.back() ^= 1U;
  expect_problem(Problem::kForeign, "not the one", [&] { opened_by(chip); });
  blob.pop_back();
  expect_problem(Problem::kForeign, "not the one", [&] { opened_by(chip); });
  probe(chip.tcti());
  EXPECT_EQ(chip.tools("for kind in transient persistent nv-index loaded-session saved-session;"
                       " do tpm2_getcap handles-$kind; done"),
            "");
}

TEST_F(Tpm, KnowsAnotherChipAndAClearedOne) {
  expect_problem(Problem::kForeign, "another computer", [&] { opened_by(Chip()); });
  chip.tools("tpm2_clear");
  expect_problem(Problem::kForeign, "cleared", [&] { opened_by(chip); });
}

TEST_F(Tpm, WorksAroundAnOwnerPasswordWithTheSharedStorageKey) {
  chip.tools("tpm2_changeauth -c owner secret");
  expect_problem(Problem::kUnusable, "owner password", [&] { opened_by(chip); });
  chip.tools(
      "tpm2_createprimary -P secret -G rsa -c key"
      " -a 'fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt';"
      " tpm2_evictcontrol -P secret -c key 0x81000001; tpm2_flushcontext -t");
  expect_problem(Problem::kUnusable, "owner password", [&] { opened_by(chip); });
  blob = seal(chip.tcti(), secret.data());
  EXPECT_EQ(opened_by(chip), secret);
  chip.tools("tpm2_changeauth -c owner -p secret");
  EXPECT_EQ(opened_by(chip), secret);
}

TEST(NoTpm, IsAbsentRatherThanBroken) {
  expect_problem(Problem::kAbsent, "COFFER_TPM", [] { probe("none"); });
  expect_problem(Problem::kAbsent, "firmware", [] { probe("device:" + Scratch().path("tpm")); });
}

}  // namespace
}  // namespace coffer::host::tpm

#include "password.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>

namespace coffer::host {
namespace {

using Stretched = std::array<uint8_t, COFFER_KEY_SIZE>;

template <typename T, typename Text>
Wiped<T> wiped(const Text& text) {
  Wiped<T> copy(text.size());
  std::copy(text.begin(), text.end(), copy.data());
  return copy;
}

coffer_status stretch_into(Stretched& out, Cost cost, const std::string& salt = "somesalt") {
  return stretch(wiped<uint8_t>(std::string("password")), {salt.begin(), salt.end()}, cost,
                 out.data());
}

std::u16string composed(const std::u16string& text) {
  const Wiped<uint16_t> result = compose(wiped<uint16_t>(text));
  return {result.data(), result.data() + result.size()};
}

// A published result of the Argon2 reference implementation: Argon2id, m=256, t=2, p=2.
TEST(Stretching, IsArgon2id) {
  Stretched out{};
  ASSERT_EQ(stretch_into(out, {256, 2, 2}), COFFER_OK);
  EXPECT_EQ(out, (Stretched{0x6d, 0x09, 0x3c, 0x50, 0x1f, 0xd5, 0x99, 0x96, 0x45, 0xe0, 0xea,
                            0x3b, 0xf6, 0x20, 0xd7, 0xb8, 0xbe, 0x7f, 0xd2, 0xdb, 0x59, 0xc2,
                            0x0d, 0x9f, 0xff, 0x95, 0x39, 0xda, 0x2b, 0xf5, 0x70, 0x37}));
}

TEST(Stretching, RefusesAbsurdParameters) {
  Stretched out{};
  for (const Cost cost : {Cost{UINT32_MAX, 1, 1}, Cost{256, 1000, 1}, Cost{256, 1, 17}, Cost{}}) {
    EXPECT_EQ(stretch_into(out, cost), COFFER_BAD_ARGUMENT);
  }
  EXPECT_EQ(stretch_into(out, {256, 1, 1}, ""), COFFER_BAD_ARGUMENT);
}

TEST(Composing, IsNfc) {
  EXPECT_EQ(composed(u""), u"");
  EXPECT_EQ(composed(u"cafe\u0301"), u"caf\u00e9");
  EXPECT_EQ(composed(u"\ufb01\U0001f511"), u"\ufb01\U0001f511");
  // The most that NFC can lengthen a text.
  EXPECT_EQ(composed(u"\ufb2c\ufb2c"), u"\u05e9\u05bc\u05c1\u05e9\u05bc\u05c1");
}

}  // namespace
}  // namespace coffer::host

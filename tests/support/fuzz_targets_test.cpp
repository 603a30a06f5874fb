// Runs every fuzz target as a quick property test, on well-formed, damaged and random inputs.
#include <gtest/gtest.h>

#include "support/fuzz_target.h"

namespace relan::test {
namespace {

Bytes damage(Bytes input, Random& random) {
  for (size_t i = random.between(1, 4); i > 0 && !input.empty(); --i) {
    const size_t at = random.below(input.size());
    const ByteView before = ByteView(input).first(at);
    const ByteView after = ByteView(input).subspan(at);
    switch (random.below(5)) {
      case 0: input[at] ^= static_cast<uint8_t>(1U << random.below(8)); break;
      case 1: input[at] = random.pick<uint8_t>({0, 0x7F, 0x80, 0xFF, '\n', ' ', ':'}); break;
      case 2: input = join({before, random.bytes(random.between(1, 4)), after}); break;
      case 3: input = join({before, after.subspan(1)}); break;
      default: input.resize(at);
    }
  }
  return input;
}

class FuzzTarget : public testing::TestWithParam<const fuzz::Target*> {};

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::ValuesIn(fuzz::targets()),
                         [](const auto& test) { return test.param->name; });

TEST_P(FuzzTarget, HoldsOnSeededInputs) {
  const fuzz::Target& target = *GetParam();
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Bytes sample = target.sample(random);
    for (const Bytes& input :
         {sample, damage(sample, random), damage(sample, random), random.bytes(seed % 64)}) {
      ASSERT_NO_THROW(target.body(input)) << "on " << spaced(input);
    }
  }
}

}  // namespace
}  // namespace relan::test

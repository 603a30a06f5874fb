// libFuzzer's entry points, for the one target that is linked with them.
#include "support/fuzz_target.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes these names.
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  relan::fuzz::targets().front()->body({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  relan::test::Random random(seed);
  if (!random.one_in(50)) return LLVMFuzzerMutate(data, size, max_size);
  const relan::Bytes sample = relan::fuzz::targets().front()->sample(random);
  const size_t kept = std::min(sample.size(), max_size);
  std::copy_n(sample.begin(), kept, data);
  return kept;
}
}
// NOLINTEND(readability-identifier-naming)

// libFuzzer's entry points. The variable RELAN_FUZZ_TARGET names the target to run.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "support/fuzz_target.h"

namespace {

const relan::fuzz::Target* target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes these names.
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("RELAN_FUZZ_TARGET");
  for (const relan::fuzz::Target* candidate : relan::fuzz::targets()) {
    if (name != nullptr && std::string_view(candidate->name) == name) target = candidate;
  }
  if (target != nullptr) return 0;
  std::cerr << "Set RELAN_FUZZ_TARGET to the NAME of a file NAME_fuzz.cpp in tests/.\n";
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target->body({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  relan::test::Random random(seed);
  if (!random.one_in(50)) return LLVMFuzzerMutate(data, size, max_size);
  const relan::Bytes sample = target->sample(random);
  const size_t kept = std::min(sample.size(), max_size);
  std::copy_n(sample.begin(), kept, data);
  return kept;
}
}
// NOLINTEND(readability-identifier-naming)

// A fuzz target is one file that defines a Target, and one line in tests/CMakeLists.txt. The unit
// tests run every target on seeded inputs, and with RELAN_FUZZ each also links as fuzz_<name>.
#pragma once

#include <source_location>
#include <vector>

#include "support/bytes.h"
#include "support/random.h"

namespace relan::fuzz {

using test::Random;

// Defining one at namespace scope registers it.
struct Target {
  // Takes any bytes, and states with check() what must hold.
  using Body = void (*)(ByteView);
  // Makes a well-formed input, for mutation to start from. It stands in for a corpus of files.
  using Sample = Bytes (*)(Random&);

  Target(const char* target_name, Body target_body, Sample target_sample) noexcept;

  const char* name;
  Body body;
  Sample sample;
};

const std::vector<const Target*>& targets();

// Throws std::logic_error, which fails a unit test and stops libFuzzer.
void check(bool condition, std::source_location place = std::source_location::current());

// Whether text from a parser can go to a terminal as it is.
bool is_printable(std::string_view text);

// Appends a one-byte length and up to 255 bytes, for a body that reads its input as a script.
void append_counted(Bytes& script, ByteView bytes);

}  // namespace relan::fuzz

// Registry of fuzz targets. A target is a NAME_fuzz.cpp file that defines a Target. The unit tests run every
// target on seeded inputs, and RELAN_FUZZ also links the targets with libFuzzer.
#pragma once

#include <source_location>
#include <vector>

#include "support/bytes.h"
#include "support/random.h"

namespace relan::fuzz {

using test::Random;

// Defining a Target at namespace scope registers it.
struct Target {
  // Accepts arbitrary bytes, and asserts invariants with check().
  using Body = void (*)(ByteView);
  // Generates a well-formed input as a seed for mutation, in place of a corpus of files.
  using Sample = Bytes (*)(Random&);

  Target(const char* target_name, Body target_body, Sample target_sample) noexcept;

  const char* name;
  Body body;
  Sample sample;
};

const std::vector<const Target*>& targets();

// Throws std::logic_error, which fails a unit test and stops libFuzzer.
void check(bool condition, std::source_location place = std::source_location::current());

// Whether the text is UTF-8 without control characters and direction overrides, and so safe for a terminal.
bool is_printable(std::string_view text);
bool is_printable_ascii(std::string_view text);

// Appends a one-byte length and up to 255 bytes, for a body that reads its input as a script.
void append_counted(Bytes& script, ByteView bytes);

}  // namespace relan::fuzz

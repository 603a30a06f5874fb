// Helpers for writing and comparing bytes in tests.
#pragma once

#include <string>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan::test {

// A test's observations, one per line. Text makes a failed comparison readable.
using Lines = std::vector<std::string>;

// Convert between "0a ff" and bytes.
Bytes hex(std::string_view text);
std::string spaced(ByteView bytes);

Bytes join(Parts parts);
inline Bytes copy(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

// Returns pseudo-random bytes, so that a lost, repeated or misplaced piece is detected.
Bytes noise(size_t size, uint64_t seed = 1);

}  // namespace relan::test

// Bytes as tests write and compare them.
#pragma once

#include <string>
#include <vector>

#include "core/bytes/bytes.h"

namespace relan::test {

// What a test saw, one item a line. Text makes a failed comparison readable.
using Lines = std::vector<std::string>;

// "0a ff" to bytes, and back.
Bytes hex(std::string_view text);
std::string spaced(ByteView bytes);

Bytes join(Parts parts);
inline Bytes copy(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

// Bytes without a period, so that a lost, repeated or misplaced piece shows.
Bytes noise(size_t size, uint64_t seed = 1);

}  // namespace relan::test

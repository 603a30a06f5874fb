#include "core/bytes/spelling.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/bytes/text.h"

namespace relan {

// The optimal string alignment distance, with the last three rows of its table.
size_t edit_distance(std::string_view a, std::string_view b) {
  constexpr size_t kLongestCompared = 128;  // bounds the work for a name that comes from outside
  const std::string from = to_lower(a.substr(0, kLongestCompared));
  const std::string to = to_lower(b.substr(0, kLongestCompared));
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  std::vector<size_t> previous = row;
  std::vector<size_t> before_previous = row;
  for (size_t i = 1; i <= from.size(); ++i) {
    before_previous.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t substitution = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + substitution});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], before_previous[j - 2] + 1);
    }
  }
  return row.back();
}

std::string_view nearest_name(std::string_view name, std::span<const std::string_view> known) {
  const auto nearest =
      std::ranges::min_element(known, {}, [&](std::string_view one) { return edit_distance(name, one); });
  return nearest == known.end() ? std::string_view() : *nearest;
}

}  // namespace relan

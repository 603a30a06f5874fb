#include "core/diagnostics/hex_dump.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/bytes/text.h"

namespace relan::diagnostics {
namespace {

constexpr size_t kMaxPacket = 256 * kKiB;
// In a log line, a shorter run of hex digits is more likely an id than a packet.
constexpr size_t kMinLoggedDigits = 30;

// Reduces UTF-8 or UTF-16 to lower-case ASCII by dropping all other bytes.
std::string plain_text(ByteView file) {
  std::string text;
  for (const uint8_t byte : file) {
    if (byte == 0xA0) text += ' ';  // last byte of a no-break space
    if (byte != 0 && byte != 0x1A && byte < 0x80) text += static_cast<char>(byte);
  }
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return to_lower(text);
}

bool is_hex(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

size_t number_in(std::string_view digits, int base = 16) {
  size_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  return number;
}

void append(Bytes& bytes, std::string_view digits) {
  for (; digits.size() >= 2; digits.remove_prefix(2))
    bytes.push_back(static_cast<uint8_t>(number_in(digits.substr(0, 2))));
}

struct DumpToken {
  std::string_view text;
  size_t gap = 0;  // number of separators before the word
};

std::vector<DumpToken> split(std::string_view line, std::string_view separators) {
  std::vector<DumpToken> words;
  for (size_t end = 0, start = line.find_first_not_of(separators); start < line.size();
       start = line.find_first_not_of(separators, end)) {
    const size_t gap = start - end;
    end = std::min(line.find_first_of(separators, start), line.size());
    words.push_back({line.substr(start, end - start), gap});
  }
  return words;
}

class DumpReader {
 public:
  void read(std::string_view line) {
    ++number_;
    line = trim(line.substr(std::min(line.find_first_not_of("> \t"), line.size())));
    if (is_open_ && blocks.back().has_offsets && line == "*") {
      repeats_ = true;
    } else if (!read_with_offset(line) && !read_plain(line)) {
      is_open_ = false;
      read_log(line);
    }
  }

  std::vector<HexBlock> blocks;

 private:
  HexBlock& start(bool has_offsets, size_t position = 0) {
    is_open_ = true;
    size_ = position;
    return blocks.emplace_back(HexBlock{.first_line = number_, .has_offsets = has_offsets});
  }

  // Returns whether the line starts with a dump offset. If so, makes blocks.back() the line's block.
  bool locate_line(const std::vector<DumpToken>& words) {
    std::string_view offset = words.empty() ? "" : words[0].text;
    const bool has_colon = offset.ends_with(':');
    offset.remove_suffix(has_colon ? 1 : 0);
    offset.remove_prefix(offset.starts_with("0x") ? 2 : 0);
    if (offset.size() < (has_colon ? 2 : 4) || offset.size() > 16 || !is_hex(offset)) return false;
    const size_t position = number_in(offset);
    const bool has_data = words.size() > 1 && is_hex(words[1].text);
    const bool looks_like_offset =
        has_data && (has_colon || offset.size() == 7 || words[1].gap > 1 || words[1].text.size() == 2);
    if (position > 0 && !blocks.empty() && blocks.back().has_offsets && (is_open_ || looks_like_offset)) {
      // In Wireshark's stream view, offsets continue across packets, so a short line ends the packet.
      const bool has_ended =
          has_data && blocks.back().lines.back().size() < blocks.back().lines.front().size();
      const bool is_octal = offset.size() == 7 && number_in(offset, 8) == size_;
      if (!has_ended && seek(is_octal ? size_ : position)) return is_open_ = true;
    } else if (position > 0) {
      return false;
    }
    if (looks_like_offset) start(true, position);
    return looks_like_offset;
  }

  bool read_with_offset(std::string_view line) {
    const std::vector<DumpToken> words = split(line, " \t-");
    if (!locate_line(words)) return false;
    // Plain hexdump shows little-endian words.
    const bool swaps = words[0].text.size() == 7 && !words[0].text.ends_with(':');
    Bytes bytes;
    for (const DumpToken& word : std::span(words).subspan(1)) {
      // The ASCII column may look like hex, but follows a wider gap.
      const size_t usual_gap = bytes.size() == 8 && words[1].text.size() == 2 ? 2 : 1;
      if (!is_hex(word.text) || word.text.size() % 2 != 0 || (!bytes.empty() && word.gap > usual_gap)) break;
      append(bytes, word.text);
      if (swaps && word.text.size() == 4) std::swap(bytes.back(), bytes[bytes.size() - 2]);
    }
    size_ += bytes.size();
    blocks.back().lines.push_back(std::move(bytes));
    return true;
  }

  // Ends the previous line at `position`: drops ASCII-column text that parsed as hex, or expands a "*".
  bool seek(size_t position) {
    Bytes& last = blocks.back().lines.back();
    const size_t width = last.size();
    const bool grows = std::exchange(repeats_, false) && width > 0 && position <= kMaxPacket;
    if (position < size_ - width || (position > size_ && !grows) ||
        (position > size_ && position - size_ > budget_))
      return false;
    budget_ -= position > size_ ? position - size_ : 0;
    last.resize(position - (size_ - width));
    for (size_t i = width; i < last.size(); ++i) last[i] = last[i - width];
    size_ = position;
    return true;
  }

  bool read_plain(std::string_view line) {
    line = line.substr(0, std::min({line.find('#'), line.find("//"), line.find("/*")}));
    if (line.starts_with("b'") || line.starts_with("b\"")) line.remove_prefix(1);
    // Skip the declaration of a C array.
    if (const size_t brace = line.find('{'); brace != std::string_view::npos) line.remove_prefix(brace);
    std::string digits;
    for (const DumpToken& word : split(line, " \t,:;-\\\"'`{}[]()")) {
      const size_t prefix = word.text.starts_with("0x") ? 2 : word.text.starts_with('x') ? 1 : 0;
      if (!is_hex(word.text.substr(prefix))) return false;
      digits.append(prefix > 0 && word.text.size() == prefix + 1 ? "0" : "").append(word.text.substr(prefix));
    }
    if (digits.empty()) return false;
    HexBlock& block = is_open_ && !blocks.back().has_offsets ? blocks.back() : start(false);
    block.has_odd_digits = block.has_odd_digits || digits.size() % 2 != 0;
    append(block.lines.emplace_back(), digits);
    return true;
  }

  // Takes the longest run of hex in a log line as a packet.
  void read_log(std::string_view line) {
    std::vector<std::string> runs(1);
    for (const DumpToken& word : split(line, " \t.,:=`\"'()")) {
      if (is_hex(word.text) && word.text.size() % 2 == 0) {
        runs.back() += word.text;
      } else if (!runs.back().empty()) {
        runs.emplace_back();
      }
    }
    const std::string& longest = *std::ranges::max_element(runs, {}, &std::string::size);
    if (longest.size() >= kMinLoggedDigits) append(start(false).lines.emplace_back(), longest);
    is_open_ = false;
  }

  size_t number_ = 0;          // of the current line, from 1
  size_t size_ = 0;            // the offset of the open block's end, if the block has offsets
  size_t budget_ = 16 * kMiB;  // bytes that "*" lines may still expand to
  bool is_open_ = false;       // the next line may continue blocks.back()
  bool repeats_ = false;       // a "*" line, which repeats the line before it, awaits expansion
};

}  // namespace

std::vector<HexBlock> read_hex_dump(ByteView file) {
  const std::string text = plain_text(file);
  DumpReader reader;
  for (std::string_view rest = text; !rest.empty();) reader.read(take_until(rest, '\n'));
  return std::move(reader.blocks);
}

}  // namespace relan::diagnostics

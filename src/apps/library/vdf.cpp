// Parses the text form of Valve's KeyValues: a key, then a value or a block in braces.
#include "apps/library/tree.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

void skip_vdf_blanks(std::string_view& rest) {
  for (;;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (!rest.starts_with("//")) return;
    take_until(rest, '\n');
  }
}

std::optional<std::string> take_vdf_string(std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n\"{}"));
    rest.remove_prefix(word.size());
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
  }
  std::string text;
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == '"') {
      rest.remove_prefix(at + 1);
      return text;
    }
    const size_t escape = rest[at] == '\\' && at + 1 < rest.size()
                              ? std::string_view("\\\"nt").find(rest[at + 1])
                              : std::string_view::npos;
    text += escape == std::string_view::npos ? rest[at] : "\\\"\n\t"[escape];
    if (escape != std::string_view::npos) ++at;
  }
  return std::nullopt;
}

bool take_vdf_block(std::string_view& rest, Tree& block, size_t depth, size_t& nodes) {
  for (skip_vdf_blanks(rest); !rest.empty() && !rest.starts_with('}'); skip_vdf_blanks(rest)) {
    std::optional<std::string> key = take_vdf_string(rest);
    if (!key || ++nodes > kMaxTreeNodes) return false;
    Tree& child = block.children.emplace_back(Tree{std::move(*key)});
    skip_vdf_blanks(rest);
    if (rest.starts_with('{')) {
      rest.remove_prefix(1);
      if (depth == kMaxTreeDepth || !take_vdf_block(rest, child, depth + 1, nodes) || rest.empty())
        return false;
      rest.remove_prefix(1);
    } else if (std::optional<std::string> value = take_vdf_string(rest)) {
      child.text = std::move(*value);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Tree> parse_vdf(std::string_view text) {
  Tree root;
  size_t nodes = 0;
  if (!take_vdf_block(text, root, 1, nodes) || !text.empty()) return std::nullopt;
  return root;
}

}  // namespace relan::library

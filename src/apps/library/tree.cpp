#include "apps/library/tree.h"

#include "core/bytes/text.h"

namespace relan::library {
namespace {

constexpr size_t kMaxProblems = 20;

std::optional<Tree> parse_file(const Path& file, TreeParser parse) {
  const std::optional<std::string> bytes = read_file(file, kMaxTreeFileSize);
  return bytes ? parse(valid_utf8(os::plain_text(*bytes))) : std::nullopt;
}

}  // namespace

const Tree& Tree::operator[](std::string_view name) const {
  static const Tree kMissing;
  for (const Tree& child : children) {
    if (equals_ignoring_case(child.key, name)) return child;
  }
  return kMissing;
}

Tree read_tree(const Path& file, TreeParser parse) { return parse_file(file, parse).value_or(Tree()); }

Tree read_tree(const Path& file, TreeParser parse, std::string_view owner, Findings& findings) {
  std::optional<Tree> tree = parse_file(file, parse);
  if (!tree && is_file(file)) report_unreadable(file, owner, findings);
  return std::move(tree).value_or(Tree());
}

void report_unreadable(const Path& file, std::string_view owner, Findings& findings) {
  if (findings.problems.size() >= kMaxProblems) return;
  const std::string name(owner);
  findings.problems.push_back("A game from " + name + " may be missing, because relan cannot read " +
                              printable(text_of_path(file), 400) + ". Check the game in " + name +
                              ", or add it yourself.");
}

}  // namespace relan::library

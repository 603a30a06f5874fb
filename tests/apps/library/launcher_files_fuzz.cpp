// The trees of VDF, JSON and YAML files must stay within the depth limit.
#include "apps/library/linux/lutris.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::launcher_files_fuzz {
namespace {

void check_depth(const library::Tree& tree, size_t depth) {
  check(depth <= library::kMaxTreeDepth);
  for (const library::Tree& child : tree.children) check_depth(child, depth + 1);
}

void body(ByteView input) {
  const std::string text = library::valid_utf8(os::plain_text(text_of(input)));
  check(is_utf8(bytes_of(text)));
  for (const library::TreeParser parse : {library::parse_vdf, library::parse_json, library::parse_yaml}) {
    if (const auto tree = parse(text)) check_depth(*tree, 0);
  }
}

Bytes sample(Random& random) {
  return test::copy(bytes_of(random.pick<std::string_view>(
      {"\"a\" {\n\"b\" \"c\\\\d\\\"\" // e\nf { g h } }", R"({"a": [1, true, null, {"b": "\u00e5"}]})",
       "game: &a\n  exe: 'b c'\n  list: [1, null]\nother: *a\n"})));
}

const Target kTarget("launcher_files", body, sample);

}  // namespace
}  // namespace relan::fuzz::launcher_files_fuzz

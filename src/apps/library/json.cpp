#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "apps/library/tree.h"

namespace relan::library {
namespace {

bool copy_json(const boost::json::value& value, Tree& tree, size_t& nodes) {
  if (const auto* object = value.if_object()) {
    for (const auto& field : *object) {
      if (!copy_json(field.value(), tree.children.emplace_back(Tree{field.key()}), nodes)) return false;
    }
  } else if (const auto* array = value.if_array()) {
    for (const auto& item : *array) {
      if (!copy_json(item, tree.children.emplace_back(), nodes)) return false;
    }
  } else if (const auto* text = value.if_string()) {
    tree.text.assign(text->data(), text->size());
  } else if (!value.is_null()) {
    tree.text = boost::json::serialize(value);
  }
  return ++nodes <= kMaxTreeNodes;
}

}  // namespace

std::optional<Tree> parse_json(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = kMaxTreeDepth;
  options.allow_trailing_commas = true;
  boost::system::error_code error;
  const boost::json::value value = boost::json::parse(text, error, {}, options);
  Tree root;
  size_t nodes = 0;
  if (error || !copy_json(value, root, nodes)) return std::nullopt;
  return root;
}

}  // namespace relan::library

// Uses libyaml's events, since its document loader has no depth limit.
#include <yaml.h>

#include <memory>

#include "apps/library/linux/lutris.h"
#include "core/bytes/text.h"

namespace relan::library {
namespace {

struct YamlEvent {
  yaml_event_type_t type = YAML_NO_EVENT;  // also after an error
  std::string text;
};

YamlEvent next_yaml_event(yaml_parser_t& parser) {
  yaml_event_t event;
  if (yaml_parser_parse(&parser, &event) == 0) return {};
  YamlEvent copy{event.type};
  if (event.type == YAML_SCALAR_EVENT) {
    const auto& scalar = event.data.scalar;
    copy.text = text_of({scalar.value, scalar.length});
    if (scalar.style == YAML_PLAIN_SCALAR_STYLE && (copy.text == "null" || copy.text == "~"))
      copy.text.clear();
  }
  yaml_event_delete(&event);
  return copy;
}

// Reads the node that starts with `first`.
bool take_yaml_node(yaml_parser_t& parser, const YamlEvent& first, Tree& tree, size_t depth, size_t& nodes) {
  tree.text = first.text;
  if (++nodes > kMaxTreeNodes) return false;
  if (first.type == YAML_SCALAR_EVENT || first.type == YAML_ALIAS_EVENT) return true;
  const bool is_mapping = first.type == YAML_MAPPING_START_EVENT;
  if ((!is_mapping && first.type != YAML_SEQUENCE_START_EVENT) || depth == kMaxTreeDepth) return false;
  for (;;) {
    YamlEvent event = next_yaml_event(parser);
    if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) return true;
    Tree& child = tree.children.emplace_back();
    if (is_mapping) {
      if (event.type != YAML_SCALAR_EVENT) return false;
      child.key = std::move(event.text);
      event = next_yaml_event(parser);
    }
    if (!take_yaml_node(parser, event, child, depth + 1, nodes)) return false;
  }
}

}  // namespace

std::optional<Tree> parse_yaml(std::string_view text) {
  if (text.empty()) return Tree();  // libyaml aborts on a null pointer
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) return std::nullopt;
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, bytes_of(text).data(), text.size());
  YamlEvent event = next_yaml_event(parser);
  while (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT)
    event = next_yaml_event(parser);
  Tree root;
  size_t nodes = 0;
  if (event.type != YAML_STREAM_END_EVENT && !take_yaml_node(parser, event, root, 0, nodes))
    return std::nullopt;
  return root;
}

}  // namespace relan::library

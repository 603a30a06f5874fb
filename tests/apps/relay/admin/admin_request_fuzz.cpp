// Fuzzes the parsers of an admin request's query and body.
#include "apps/relay/admin/api.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::admin_request_fuzz {
namespace {

// Returns false after a refusal, which must be a 400 with a printable message.
bool is_accepted(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const admin::ApiError& failure) {
    check(failure.status == 400 && is_printable(failure.what()));
    return false;
  }
}

void body(ByteView input) {
  is_accepted([&] {
    for (const auto& [name, value] : admin::parse_query(text_of(input), {"find", "limit"}))
      check((name == "find" || name == "limit") && value.size() < input.size());
  });
  admin::json::object object;
  if (!is_accepted([&] { object = admin::parse_strict_object(text_of(input)); }) || object.empty()) return;
  const std::string text(text_of(input));
  const std::string first = admin::to_text(object.begin()->key()) + ":0,";
  check(!is_accepted([&] { admin::parse_strict_object("{" + first + text.substr(text.find('{') + 1)); }));
}

Bytes sample(Random& random) {
  return test::copy(bytes_of(
      std::string(random.pick({"find=a+b%C3%A9%2&limit=5",
                               R"({"ip":"2001:db8::/32","name":"a \": \\","cvars":{"a":"1","b":[{}]}})"}))));
}

const Target kTarget("admin_request", body, sample);

}  // namespace
}  // namespace relan::fuzz::admin_request_fuzz

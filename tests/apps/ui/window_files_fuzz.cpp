// The window's files, a pasted invite and a table of sockets each give a result or a printable error.
#include "apps/ui/window.h"
#include "platform/os/socket_table.h"
#include "support/fuzz_target.h"
#include "support/sim_internet.h"

namespace relan::fuzz::window_files_fuzz {
namespace {

void expect_result(const std::function<void()>& read) {
  try {
    read();
  } catch (const std::runtime_error& error) {
    check(is_printable(error.what()));
  }
}

void read_file(ByteView input) {
  expect_result([&] {
    for (const ui::Profile& profile : ui::parse_profiles(input))
      check(!profile.id.empty() &&
            ui::expand(profile.join, {.name = "{name}"}).size() == profile.join.size());
  });
  expect_result([&] {
    const auto settings = ui::Settings::from_json(ui::parse_file(input));
    check(ui::Settings::from_json(settings.to_json()) == settings);
  });
  expect_result([&] { ui::Catalog::read_records(ui::parse_file(input)); });
}

Bytes sample_file(Random& random) {
  return test::copy(bytes_of(random.pick<std::string_view>(
      {R"({"version": 1, "name": "Zoë", "relay": "ws://a:1", "links": false})",
       R"({"version": 1, "games": [{"id": "x", "title": "X", "programs": ["x"], "join": ["{name}@{host}"]}]})",
       R"({"version": 1, "games": [{"id": "a", "program": "/a", "kind": "dos", "title": "A", "played": 5}]})"})));
}

void read_paste(ByteView input) {
  expect_result([&] { check(!ui::pasted_invite(std::string(text_of(input))).to_string().starts_with('-')); });
}

Bytes sample_paste(Random& random) {
  return test::copy(
      bytes_of("here: relan join " + test::SimInternet::invite(random.next()).to_string() + " -- GAME"));
}

void read_table(ByteView input) {
  const std::string_view text = text_of(input);
  check(std::ssize(os::parse_socket_table(text)) <= std::ranges::count(text, '\n') + 1);
}

Bytes sample_table(Random& /*random*/) {
  return test::copy(
      bytes_of("  sl  local_address\n   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 "
               "00000000  1000  0 5\n"));
}

const Target kFiles("window_files", read_file, sample_file);
const Target kPaste("pasted_invite", read_paste, sample_paste);
const Target kTable("socket_table", read_table, sample_table);

}  // namespace
}  // namespace relan::fuzz::window_files_fuzz

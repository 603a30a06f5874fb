#include "apps/cli/status_table.h"

#include <fmt/core.h>

#include "apps/cli/invite.h"
#include "apps/cli/path_text.h"
#include "apps/cli/status_drops.h"
#include "core/bytes/text.h"
#include "core/diagnostics/round_trips.h"
#include "core/link/url.h"
#include "platform/os/socket.h"

namespace relan::cli {
namespace {

namespace json = boost::json;

constexpr std::string_view kRelayName = "(the relay)";
// The first column's width is the last argument.
constexpr std::string_view kRow = "{0:<{9}} {1:<10} {2:<12} {3:>7} {4:>7} {5:>5} {6:>5} {7:>7} {8:>7}\n";

std::string text_in(const json::value& value) {
  return value.is_null() ? "-" : printable(value.as_string(), 400);
}

std::string time_in(const json::value& value) {
  return value.is_null() ? "-" : diagnostics::to_text(Duration(value.as_int64()));
}

// Returns the enumerator up to `last` whose name() is `value`, or else the first one.
template <typename Kind>
Kind kind_in(const json::value& value, Kind last) {
  auto number = static_cast<uint8_t>(last);
  while (number > 0 && name(static_cast<Kind>(number)) != std::string_view(value.as_string())) --number;
  return static_cast<Kind>(number);
}

std::string_view path_of(const json::value& member) {
  paths::Route route{kind_in(member.at("path"), paths::PathKind::kDirect)};
  const bool is_direct = route.kind == paths::PathKind::kDirect;
  if (member.at("away").as_bool()) return is_direct ? "direct, away" : "away";
  const auto parsed = link::parse_host_port(text_in(member.at("path_address")));
  const auto* place = std::get_if<link::HostPort>(&parsed);
  if (const auto address = place == nullptr ? std::nullopt : os::SocketAddress::parse(place->host))
    route.address = address->endpoint();
  return path_text(route);
}

std::string path_loss_of(const json::value& member) {
  const json::value& loss = member.at("path_loss");
  if (loss.is_null()) return "-";
  return percent_text(loss.to_number<double>()) + (member.at("repairing").as_bool() ? "*" : "");
}

struct RowLabels {
  std::string_view name;
  std::string_view address;
  std::string_view path;
  std::string_view path_loss;
};

std::string row(const RowLabels& labels, const json::value& measured, size_t name_width) {
  const auto kilobits = [&](const char* direction) {
    const double rate = measured.at(direction).at("bytes_per_second").to_number<double>() / 125;
    return fmt::format("{:.{}f}", rate, rate < 1000 ? 1 : 0);
  };
  const std::string lost =
      fmt::format("{}/{}", measured.at("probes_lost").as_int64(), measured.at("probes").as_int64());
  return fmt::format(kRow, labels.name, labels.address, labels.path, time_in(measured.at("round_trip_us")),
                     time_in(measured.at("jitter_us")), lost, labels.path_loss, kilobits("in"),
                     kilobits("out"), name_width);
}

std::string heading_of(const json::value& room) {
  const json::value& relay = room.at("relay");
  const std::string text = fmt::format("{} ({}) on {}, a {} relay; process {}\n", text_in(room.at("name")),
                                       text_in(room.at("address")), text_in(relay.at("address")),
                                       text_in(relay.at("kind")), room.at("pid").as_int64());
  if (!room.at("encrypted").as_bool())
    return text + "The room is not encrypted, and all of its traffic passes through the relay.\n";
  return fmt::format("{}The room is encrypted from player to player.\n{}\n", text,
                     room.at("no_direct").as_bool()
                         ? "You gave --no-direct, so all of your traffic passes through the relay."
                         : nat_text(kind_in(room.at("nat"), paths::NatKind::kNoUdp)));
}

// fmt pads to the width on a terminal, where a Chinese character takes two columns.
size_t columns_of(const std::string& text) {
  const size_t widest = 2 * text.size();
  return widest - (fmt::formatted_size("{:<{}}", text, widest) - text.size());
}

std::string rows_of(const json::value& room) {
  const json::array& members = room.at("members").as_array();
  size_t width = kRelayName.size();
  for (const json::value& member : members) width = std::max(width, columns_of(text_in(member.at("name"))));
  std::string text = fmt::format(kRow, "", "", "", "ROUND", "", "GAME", "PATH", "KBIT/S", "KBIT/S", width);
  text +=
      fmt::format(kRow, "MEMBER", "ADDRESS", "PATH", "TRIP", "JITTER", "LOSS", "LOSS", "IN", "OUT", width);
  const json::value& relay = room.at("relay");
  text += row({kRelayName, "-", relay.at("up").as_bool() ? "up" : "down", "-"}, relay, width);
  bool is_repairing = false;
  for (const json::value& member : members) {
    text += row(
        {text_in(member.at("name")), text_in(member.at("address")), path_of(member), path_loss_of(member)},
        member, width);
    is_repairing = is_repairing || member.at("repairing").as_bool();
  }
  return is_repairing ? text + "* relan sends spare copies on this path, to make up for the loss\n" : text;
}

// A relan of an earlier version, which may still be running, reports neither programs nor host names.
std::string programs_line(const json::value& member, std::string_view note) {
  const json::value* running = member.as_object().if_contains("running");
  if (running == nullptr || member.at("name").is_null()) return {};
  std::string programs;
  for (const json::value& program : running->as_array())
    programs.append(programs.empty() ? "" : ", ").append(text_in(program));
  std::string notes(note);
  if (member.at("host_name") != member.at("name"))
    notes.append(notes.empty() ? "" : ", ").append("host name ").append(text_in(member.at("host_name")));
  return fmt::format("  {}{}: {}\n", text_in(member.at("name")), notes.empty() ? "" : " (" + notes + ")",
                     programs.empty() ? "no program reported" : programs);
}

std::string programs_of(const json::value& room) {
  std::string lines = programs_line(room, "you");
  for (const json::value& member : room.at("members").as_array()) lines += programs_line(member, {});
  return lines.empty() ? lines : "Who runs what:\n" + lines;
}

std::string invite_of(const json::value& room) {
  const json::value* invite = room.as_object().if_contains("invite");
  if (invite == nullptr) return "The invite is left out here. 'relan status --invite' shows it.\n";
  return "To invite a friend, send this line. Keep it out of bug reports:\n  relan join " +
         shell_quoted(printable(invite->as_string(), SIZE_MAX)) + "\n";
}

// Returns nullopt while we are in the room, or trying to get back in.
std::optional<std::string> after_leaving(const json::value& room) {
  const json::value* left = room.as_object().if_contains("left");
  if (left == nullptr || !left->as_bool()) return std::nullopt;
  const json::value& relay = room.at("relay");
  std::string text =
      fmt::format("{} has left the room; process {}\n", text_in(room.at("name")), room.at("pid").as_int64());
  if (!relay.at("up").as_bool()) return text;
  return text + "Your relay is up, and keeps the room open for the other players.\n" + invite_of(room);
}

}  // namespace

std::string status_table(const json::value& room) {
  if (const auto text = after_leaving(room)) return *text;
  std::string text = heading_of(room) + invite_of(room) + rows_of(room) + programs_of(room) +
                     describe_drops(room.at("drops").as_object());
  for (const json::value& hint : room.at("hints").as_array()) text += "hint: " + text_in(hint) + "\n";
  return text;
}

}  // namespace relan::cli

#include "games/babo/cli/trace.h"

#include <boost/json/parse.hpp>
#include <charconv>
#include <istream>
#include <ostream>
#include <utility>

#include "core/bytes/text.h"
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

namespace json = boost::json;

constexpr size_t kMaxTraceLine = 16 * kMiB;

// Formats a game's output as trace items. Traces omit console text.
class TraceTransport final : public GameTransport {
 public:
  void admit(ConnectionId connection) override { add("admit", connection).append("]"); }
  void close(ConnectionId connection) override { add("close", connection).append("]"); }
  void send(ConnectionId to, const NetFrame& packet) override {
    if (packet.id == Id::kConsole) return;
    add("msg", to).append(",").append(std::to_string(static_cast<int>(packet.id))).append(",");
    items_.append(std::to_string(packet.channel)).append(",\"").append(to_hex(packet.payload)).append("\"]");
  }

  std::string take() { return std::exchange(items_, {}); }

 private:
  std::string& add(std::string_view kind, ConnectionId connection) {
    items_ += items_.empty() ? "[\"" : ",[\"";
    return items_.append(kind).append("\",").append(std::to_string(connection));
  }

  std::string items_;
};

Bytes from_hex(std::string_view digits) {
  Bytes bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const char* const end = &digits[1] + 1;
    if (std::from_chars(&digits.front(), end, bytes.emplace_back(), 16).ptr != end) break;
  }
  if (!digits.empty()) throw std::invalid_argument("a payload is not hex");
  return bytes;
}

void apply(World& world, const json::array& input) {
  const std::string_view kind = input.at(0).as_string();
  if (kind == "open") {
    world.net.open(std::string(input.at(1).as_string()));
  } else if (kind == "msg") {
    world.net.deliver(input.at(1).to_number<ConnectionId>(),
                      static_cast<Id>(input.at(2).to_number<uint16_t>()), from_hex(input.at(3).as_string()));
  } else if (kind == "lose") {  // a client disconnected
    world.net.lose(input.at(1).to_number<ConnectionId>());
  } else if (kind == "con") {  // a console command
    run_command(world, input.at(1).as_string());
  } else {
    throw std::invalid_argument("an input is of an unknown kind");
  }
}

// Parses the next non-blank line. Returns nullopt at the end of the input.
std::optional<json::value> read_line(std::istream& input, size_t& number) {
  std::string line;
  while (trim(line).empty()) {
    if (input.peek() == std::char_traits<char>::eof()) return std::nullopt;
    ++number;
    for (char letter = 0; input.get(letter) && letter != '\n'; line += letter) {
      if (line.size() >= kMaxTraceLine) throw std::invalid_argument("it is above 16 MiB");
    }
    if (line.starts_with("\x1F\x8B")) throw std::invalid_argument("it is compressed; pipe it through zcat");
    if (line.starts_with("\uFEFF")) line.erase(0, 3);
  }
  return json::parse(line);
}

}  // namespace

void replay_trace(const MapList& maps, std::istream& input, std::ostream& output) {
  size_t number = 0;
  try {
    const auto header = read_line(input, number);
    if (!header) throw std::invalid_argument("it is missing");
    TraceTransport transport;
    std::string last_refusal = "it has no 'dedicate MAP'";
    const auto world = std::make_unique<World>(
        GameEnvironment{maps, [seed = header->at("seed").to_number<uint32_t>()] { return seed; }}, transport);
    for (const json::value& command : header->at("setup").as_array()) {
      if (const Reply reply = run_command(*world, command.as_string()); reply.is_refusal)
        last_refusal = reply.text;
    }
    if (!world->is_running()) throw std::invalid_argument("its setup starts no game: " + last_refusal);
    transport.take();
    while (const auto frame = read_line(input, number)) {
      const auto count = frame->at("f").to_number<uint64_t>();
      for (const json::value& item : frame->at("in").as_array()) apply(*world, item.as_array());
      run_frame(*world);
      output << "{\"f\":" << count << ",\"out\":[" << transport.take() << "],\"rng\":" << world->random.state
             << "}\n";
    }
  } catch (const std::exception& error) {
    const std::string_view why = error.what();
    // Boost appends a source location in square brackets, which is cut off.
    throw std::runtime_error("line " + std::to_string(std::max<size_t>(number, 1)) +
                             " of the trace cannot be used: " + printable(why.substr(0, why.find(" ["))) +
                             ". docs/operators/babo.md has the format.");
  }
}

}  // namespace relan::babo

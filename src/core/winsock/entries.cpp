#include "core/winsock/entries.h"

#include "core/winsock/addresses.h"

namespace relan::winsock {
namespace {

constexpr std::array<ServiceEntry, 22> kServices{{
    {"echo", 7, "tcp"},     {"echo", 7, "udp"},     {"discard", 9, "tcp"}, {"discard", 9, "udp"},
    {"daytime", 13, "tcp"}, {"daytime", 13, "udp"}, {"ftp", 21, "tcp"},    {"ssh", 22, "tcp"},
    {"telnet", 23, "tcp"},  {"smtp", 25, "tcp"},    {"time", 37, "tcp"},   {"time", 37, "udp"},
    {"domain", 53, "tcp"},  {"domain", 53, "udp"},  {"tftp", 69, "udp"},   {"http", 80, "tcp"},
    {"www", 80, "tcp"},     {"pop3", 110, "tcp"},   {"ntp", 123, "udp"},   {"irc", 194, "tcp"},
    {"https", 443, "tcp"},  {"doom", 666, "udp"},
}};

constexpr std::array<ProtocolName, 19> kProtocols{{
    {"IP", 0},         {"ICMP", 1},        {"GGP", 3},        {"TCP", 6},      {"EGP", 8},
    {"PUP", 12},       {"UDP", 17},        {"HMP", 20},       {"XNS-IDP", 22}, {"RDP", 27},
    {"IPv6", 41},      {"IPv6-Route", 43}, {"IPv6-Frag", 44}, {"ESP", 50},     {"AH", 51},
    {"IPv6-ICMP", 58}, {"IPv6-NoNxt", 59}, {"IPv6-Opts", 60}, {"RVD", 66},
}};

template <typename Table, typename Test>
std::optional<typename Table::value_type> first_of(const Table& table, Test test) {
  for (const auto& entry : table) {
    if (test(entry)) return entry;
  }
  return std::nullopt;
}

bool uses(const ServiceEntry& service, std::string_view protocol) {
  return protocol.empty() || equals_ignoring_case(service.protocol, protocol);
}

// Appends data to a buffer, after space for the struct that will point to the data.
class Layout {
 public:
  Layout(MutableBytes buffer, size_t head) : buffer_(buffer), size_(head) {}

  // Returns null once the buffer is full.
  char* add(ByteView bytes, size_t zeros = 0) {
    const size_t start = (size_ + alignof(char*) - 1) / alignof(char*) * alignof(char*);
    size_ = start + bytes.size() + zeros;
    if (size_ > buffer_.size()) return nullptr;
    std::fill_n(std::ranges::copy(bytes, &buffer_[start]).out, zeros, 0);
    return reinterpret_cast<char*>(&buffer_[start]);
  }

  char* add_text(std::string_view text) { return add(bytes_of(text), 1); }

  char** add_list(std::span<char* const> items = {}) {
    return reinterpret_cast<char**>(
        add({reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()}, sizeof(char*)));
  }

  template <typename Head>
  size_t finish(const Head& head) {
    store(head, buffer_);
    return size_;
  }

 private:
  MutableBytes buffer_;
  size_t size_;
};

}  // namespace

std::optional<ServiceEntry> find_service(std::string_view name, std::string_view protocol) {
  return first_of(kServices, [&](const ServiceEntry& row) {
    return equals_ignoring_case(row.name, name) && uses(row, protocol);
  });
}

std::optional<ServiceEntry> find_service(uint16_t port, std::string_view protocol) {
  return first_of(kServices,
                  [&](const ServiceEntry& row) { return row.port == port && uses(row, protocol); });
}

std::optional<ProtocolName> find_protocol(std::string_view name) {
  return first_of(kProtocols, [&](const ProtocolName& row) { return equals_ignoring_case(row.name, name); });
}

std::optional<ProtocolName> find_protocol(int number) {
  return first_of(kProtocols, [&](const ProtocolName& row) { return row.number == number; });
}

// The order is that of Windows, on which code that copies a hostent may rely: aliases, address list,
// addresses.
size_t pack_entry(const HostEntry& names, MutableBytes buffer) {
  Layout layout(buffer, sizeof(relan_hostent));
  char** const aliases = layout.add_list();
  char* const list = layout.add({}, (names.addresses.size() + 1) * sizeof(char*));
  for (size_t i = 0; i < names.addresses.size(); ++i) {
    const char* address = layout.add(std::bit_cast<std::array<uint8_t, 4>>(to_windows(names.addresses[i])));
    if (address != nullptr) store(address, space_of(list + i * sizeof address, sizeof address));
  }
  return layout.finish(
      relan_hostent{layout.add_text(names.name), aliases, RELAN_AF_INET, 4, reinterpret_cast<char**>(list)});
}

size_t pack_entry(const ServiceEntry& service, MutableBytes buffer) {
  Layout layout(buffer, sizeof(relan_servent));
  return layout.finish(relan_servent{layout.add_text(service.name), layout.add_list(),
                                     static_cast<int16_t>(swapped(service.port)),
                                     layout.add_text(service.protocol)});
}

size_t pack_entry(const ProtocolName& protocol, MutableBytes buffer) {
  Layout layout(buffer, sizeof(relan_protoent));
  char* const alias = layout.add_text(protocol.name);
  return layout.finish(relan_protoent{layout.add_text(to_lower(protocol.name)), layout.add_list({&alias, 1}),
                                      protocol.number});
}

}  // namespace relan::winsock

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

constexpr std::array<ProtocolName, 4> kProtocols{{{"ip", 0}, {"icmp", 1}, {"tcp", 6}, {"udp", 17}}};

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

size_t pack_entry(const HostEntry& names, MutableBytes buffer) {
  Layout layout(buffer, sizeof(relan_hostent));
  std::vector<char*> addresses;
  addresses.reserve(names.addresses.size());
  for (const Ipv4 address : names.addresses)
    addresses.push_back(layout.add(std::bit_cast<std::array<uint8_t, 4>>(to_windows(address))));
  return layout.finish(relan_hostent{layout.add_text(names.name), layout.add_list(), RELAN_AF_INET, 4,
                                     layout.add_list(addresses)});
}

size_t pack_entry(const ServiceEntry& service, MutableBytes buffer) {
  Layout layout(buffer, sizeof(relan_servent));
  return layout.finish(relan_servent{layout.add_text(service.name), layout.add_list(),
                                     static_cast<int16_t>(swapped(service.port)),
                                     layout.add_text(service.protocol)});
}

size_t pack_entry(const ProtocolName& protocol, MutableBytes buffer) {
  Layout layout(buffer, sizeof(relan_protoent));
  return layout.finish(relan_protoent{layout.add_text(protocol.name), layout.add_list(), protocol.number});
}

}  // namespace relan::winsock

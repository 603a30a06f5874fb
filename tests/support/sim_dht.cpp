#include "support/sim_dht.h"

#include <bit>

#include "apps/reach/dht/bencode.h"
#include "platform/tls/digest.h"
#include "support/bytes.h"

namespace relan::test {
namespace sim_dht {
namespace {

namespace bencode = dht::bencode;

constexpr size_t kBucketSize = 8;
constexpr Duration kTokenPeriod = std::chrono::minutes(5);
constexpr Duration kItemLifetime = std::chrono::hours(2);

ByteView field(ByteView dictionary, std::string_view key) {
  return bencode::as_string(bencode::find(dictionary, key));
}

std::string pair(std::string_view key, ByteView value) {
  return bencode::string(bytes_of(key)) + bencode::string(value);
}

std::string compact(Endpoint endpoint) {
  return std::string(text_of(Writer<6>().u32(endpoint.address.value).u16(endpoint.port).view()));
}

std::string compact(const dht::Contact& contact) {
  return std::string(text_of(contact.id)) + compact(contact.endpoint);
}

// The first 64 bits of the distance, which are enough to order the nodes.
uint64_t distance(const dht::NodeId& a, const dht::NodeId& b) { return Reader(a).u64() ^ Reader(b).u64(); }

dht::NodeId near(dht::NodeId target, Endpoint endpoint) {
  std::ranges::copy(compact(endpoint), target.end() - 6);
  return target;
}

Bytes token(Endpoint node, Ipv4 client, Time now) {
  const auto period = static_cast<uint32_t>(now.time_since_epoch() / kTokenPeriod);
  return copy(Writer<8>().u32(node.address.value ^ client.value).u32(period).view());
}

dht::NodeId secure_id(dht::NodeId id, Ipv4 address) {
  const uint32_t masked = (address.value & 0x030F3FFF) | uint32_t{id.back()} << 29;
  const auto input = Writer<4>().u32(masked);
  uint32_t crc = UINT32_MAX;
  for (const uint8_t byte : input.view()) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? crc >> 1 ^ 0x82F63B78 : crc >> 1;
  }
  std::ranges::copy(Writer<4>().u32(~crc).view().first(3), id.begin());
  return id;
}

Endpoint endpoint_of(const IpEndpoint& endpoint) { return {endpoint.ipv4().value_or(Ipv4()), endpoint.port}; }

}  // namespace
}  // namespace sim_dht

SimDht::SimDht(const Options& options) : options_(options), random_(options.seed) {
  while (nodes_.size() < options.nodes) add_node();
}

void SimDht::add_node() {
  Node node;
  Endpoint& endpoint = node.contact.endpoint;
  endpoint = {Ipv4{static_cast<uint32_t>(random_.between(20U << 24, (60U << 24) - 1))}, 6881};
  random_.fill(node.contact.id);
  if (!random_.one_in(3)) node.contact.id = sim_dht::secure_id(node.contact.id, endpoint.address);
  node.delay = options_.round_trip * static_cast<int>(random_.between(50, 150)) / 100;
  if (bootstrap_.size() < 3) {
    bootstrap_.push_back(endpoint);
  } else {
    const size_t lot = random_.below(100);
    node.dead = lot < options_.dead_percent;
    node.lying = !node.dead && lot < options_.dead_percent + options_.lying_percent;
    if (random_.below(100) < options_.slow_percent) {
      node.delay += std::chrono::milliseconds(random_.between(500, 2500));
    }
  }
  if (node.lying) {
    node.claims_near_id = random_.one_in(3);
    node.contacts = random_.pick({Contacts::kInvented, Contacts::kAccomplices});
    node.storage = static_cast<Storage>(random_.below(6));
    node.report = random_.pick({Report::kAgreed, Report::kAgreed, Report::kAgreed, Report::kRandom});
  }
  nodes_.emplace(endpoint, node);
}

void SimDht::churn(size_t percent) {
  std::erase_if(nodes_, [&](const auto& node) {
    return random_.below(100) < percent && std::ranges::count(bootstrap_, node.first) == 0;
  });
  while (nodes_.size() < options_.nodes) add_node();
  // Routing tables lag behind: each churn renews only half of them.
  for (auto& [endpoint, node] : nodes_) {
    if (random_.one_in(2)) node.routing_table.clear();
  }
}

Duration SimDht::delay(const IpEndpoint& node) const {
  const auto found = nodes_.find(sim_dht::endpoint_of(node));
  return found == nodes_.end() ? options_.round_trip : found->second.delay;
}

std::vector<IpEndpoint> SimDht::bootstrap() const {
  return {IpEndpoint::of(bootstrap_[0]), IpEndpoint::of(bootstrap_[1]), IpEndpoint::of(bootstrap_[2])};
}

std::optional<Bytes> SimDht::answer(const IpEndpoint& from, const IpEndpoint& to, ByteView packet, Time now) {
  using sim_dht::field;
  using sim_dht::pair;
  Endpoint client = sim_dht::endpoint_of(from);
  Window& window = windows_[{client.address, sim_dht::endpoint_of(to).address}];
  const auto found = nodes_.find(sim_dht::endpoint_of(to));
  if (found == nodes_.end() || found->second.dead) {
    most_unanswered_ = std::max(most_unanswered_, ++window.packets);
    return std::nullopt;
  }
  if (now - window.start >= std::chrono::seconds(10)) window = {now};
  busiest_window_ = std::max(busiest_window_, ++window.packets);

  Node& node = found->second;
  const ByteView arguments = dht::bencode::find(packet, "a");
  const std::string_view method = text_of(field(packet, "q"));
  if (!dht::bencode::is_valid(packet) || field(arguments, "id").size() != 20) return std::nullopt;
  if (node.storage == Storage::kGarbage && random_.one_in(2)) return join({bytes_of("d"), random_.bytes(60)});
  if (method != "put" && method != "ping") node.last_target = Reader(field(arguments, "target")).array<20>();

  std::string body =
      pair("id", node.claims_near_id ? sim_dht::near(node.last_target, found->first) : node.contact.id);
  if (method == "get") body += get(node, client.address, arguments, now);
  if (method == "find_node") body += nodes_near(node, node.last_target);
  const uint64_t error = method == "put" ? put(node, client.address, arguments, now) : 0;

  if (node.report == Report::kAgreed) client = kFalseAddress;
  if (node.report == Report::kRandom) client = {Ipv4{static_cast<uint32_t>(random_.next())}, random_.byte()};
  const bool reports_ip = options_.reports_ip_to_get || (method != "get" && method != "put");
  const std::string ip = reports_ip ? pair("ip", bytes_of(sim_dht::compact(client))) : "";
  const std::string transaction = pair("t", field(packet, "t"));
  if (error == 0) return copy(bytes_of("d" + ip + "1:rd" + body + "e" + transaction + "1:y1:re"));
  return copy(bytes_of("d1:eli" + std::to_string(error) + "e2:noe" + ip + transaction + "1:y1:ee"));
}

std::string SimDht::nodes_near(Node& node, const dht::NodeId& target) {
  std::string nodes = node.contacts == Contacts::kTrue ? true_nodes_near(node, target) : "";
  for (size_t i = 0; node.contacts == Contacts::kInvented && i < sim_dht::kBucketSize; ++i) {
    const uint8_t first = random_.pick<uint8_t>({60, 60, 60, 60, 60, 10, 127, 224});
    const Endpoint endpoint{ipv4(first, 0, random_.byte(2), random_.byte()), random_.byte(4)};
    nodes += sim_dht::compact({sim_dht::near(target, endpoint), endpoint});
  }
  if (node.contacts == Contacts::kAccomplices) {
    for (auto other = nodes_.upper_bound(node.contact.endpoint); other != nodes_.end(); ++other) {
      if (!other->second.claims_near_id || nodes.size() == 26 * sim_dht::kBucketSize) continue;
      nodes += sim_dht::compact({sim_dht::near(target, other->first), other->first});
    }
  }
  return sim_dht::pair("nodes", bytes_of(nodes));
}

std::string SimDht::true_nodes_near(Node& node, const dht::NodeId& target) {
  std::vector<dht::Contact>& table = node.routing_table;
  if (table.empty()) {
    std::array<std::vector<dht::Contact>, 65> buckets;
    for (const auto& [endpoint, other] : nodes_) {
      const int shared_bits = std::countl_zero(sim_dht::distance(node.contact.id, other.contact.id));
      if (&other != &node) buckets[static_cast<size_t>(shared_bits)].push_back(other.contact);
    }
    for (auto& bucket : buckets) {
      for (size_t i = 0; i < std::min(bucket.size(), sim_dht::kBucketSize); ++i) {
        std::swap(bucket[i], bucket[random_.between(i, bucket.size() - 1)]);
        table.push_back(bucket[i]);
      }
    }
  }
  const auto count = static_cast<std::ptrdiff_t>(std::min(table.size(), sim_dht::kBucketSize));
  std::ranges::partial_sort(table, table.begin() + count, {}, [&](const dht::Contact& contact) {
    return sim_dht::distance(contact.id, target);
  });
  std::string nodes;
  for (const auto& contact : std::span(table.begin(), table.begin() + count))
    nodes += sim_dht::compact(contact);
  return nodes;
}

std::string SimDht::get(Node& node, Ipv4 from, ByteView arguments, Time now) {
  using sim_dht::pair;
  const std::string nodes = nodes_near(node, node.last_target);
  const std::string token = pair("token", sim_dht::token(node.contact.endpoint, from, now));
  const auto found = stored_.find({node.contact.endpoint, node.last_target});
  if (found == stored_.end() || now >= found->second.expires) return nodes + token;

  dht::Item item = found->second.item;
  if (node.storage == Storage::kForges) item.seq += 1U << 20;
  const std::string seq = std::string("3:seq").append(dht::bencode::integer(item.seq));
  const auto held = dht::bencode::as_integer(dht::bencode::find(arguments, "seq"));
  if (held >= item.seq && node.storage != Storage::kReplays) return nodes + seq + token;
  return pair("k", found->second.key) + nodes + seq + pair("sig", item.signature) + token +
         pair("v", item.value);
}

uint64_t SimDht::put(const Node& node, Ipv4 from, ByteView arguments, Time now) {
  using sim_dht::field;
  const auto integer = [&](auto key) { return dht::bencode::as_integer(dht::bencode::find(arguments, key)); };
  if (node.storage == Storage::kDiscards) return 0;
  if (node.storage == Storage::kRefuses) return 301;
  const Endpoint self = node.contact.endpoint;
  const Bytes token = copy(field(arguments, "token"));
  if (token != sim_dht::token(self, from, now) &&
      token != sim_dht::token(self, from, now - sim_dht::kTokenPeriod)) {
    return 203;
  }
  const auto key = Reader(field(arguments, "k")).array<32>();
  const dht::Item item{integer("seq").value_or(0), copy(field(arguments, "v")),
                       Reader(field(arguments, "sig")).array<64>()};
  if (dht::bencode::find(arguments, "v").size() > 1000) return 205;
  if (item != last_verified_ && !crypto::verify(key, bytes_of(item.signed_text()), item.signature))
    return 206;
  last_verified_ = item;

  Stored& stored = stored_[{self, link::sha1(key)}];
  if (stored.item.seq != 0 && now < stored.expires) {
    if (node.storage == Storage::kReplays) return 0;
    if (integer("cas").value_or(stored.item.seq) != stored.item.seq) return 301;
    if (item.seq <= stored.item.seq && item != stored.item) return 302;
  }
  stored = {key, item, node.storage == Storage::kReplays ? kNever : now + sim_dht::kItemLifetime};
  return 0;
}

}  // namespace relan::test

#include "apps/launcher/linux/name_server.h"

#include <netdb.h>
#include <resolv.h>

#include <deque>
#include <mutex>
#include <thread>

#include "apps/launcher/linux/dns_message.h"
#include "core/lan/addresses.h"
#include "core/lan/frame.h"
#include "platform/os/socket.h"
#include "platform/os/waker.h"

namespace relan::launcher {
namespace {

dns::Result result_of_lookup(int error, int family) {
  if (error == EAI_NODATA || error == EAI_ADDRFAMILY) return dns::Result::kOk;
  if (error != EAI_NONAME) return dns::Result::kServerFailure;
  // The name may still have an IPv4 address, which "no such name" would make some resolvers discard.
  return family == AF_INET6 ? dns::Result::kOk : dns::Result::kNoSuchName;
}

void look_up_addresses(const dns::Query& query, NameServer::Answer& answer) {
  const int family = query.type == ns_t_a ? AF_INET : AF_INET6;
  const addrinfo hints{.ai_flags = AI_CANONNAME, .ai_family = family, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = getaddrinfo(query.host.value().c_str(), nullptr, &hints, &list); error != 0) {
    answer.message = dns::answer(query, result_of_lookup(error, family));
    return;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(list, freeaddrinfo);
  std::vector<Bytes> addresses;
  for (const addrinfo* item = list; item != nullptr; item = item->ai_next) {
    const os::SocketAddress address(item->ai_addr, item->ai_addrlen);
    const std::array<uint8_t, 16> bytes = address.bytes();
    addresses.emplace_back(family == AF_INET ? bytes.end() - 4 : bytes.begin(), bytes.end());
    if (lan::on_subnet(address.ipv4().value_or(kAnyAddress))) answer.names_room_address = true;
  }
  answer.message = dns::answer(query, dns::Result::kOk, addresses,
                               list->ai_canonname == nullptr ? "" : list->ai_canonname);
}

// Passes the message to the machine's name servers. The C library repeats it over TCP if the answer is
// truncated, and the game's adapter carries that answer whole.
Bytes forward_query(const dns::Query& query, ByteView message) {
  struct __res_state resolver{};
  Bytes answer(lan::kMaxDatagram);
  int size = -1;
  if (res_ninit(&resolver) == 0) {
    size = res_nsend(&resolver, message.data(), static_cast<int>(message.size()), answer.data(),
                     static_cast<int>(answer.size()));
    res_nclose(&resolver);
  }
  if (size < 0 || size > std::ssize(answer)) return dns::answer(query, dns::Result::kServerFailure);
  return {answer.begin(), answer.begin() + size};
}

}  // namespace

struct NameServer::Shared {
  os::Waker answered;
  std::mutex mutex;  // guards the rest
  std::deque<std::pair<Endpoint, Bytes>> queries;
  std::vector<Answer> answers;
  size_t threads = 0;
};

NameServer::NameServer(os::EventLoop& loop, Drops& drops, Handler handler)
    : drops_(drops),
      handler_(std::move(handler)),
      shared_(std::make_shared<Shared>()),
      watch_(loop, [this](uint32_t) { deliver_answers(); }) {
  watch_.set(shared_->answered.fd(), POLLIN);
}

NameServer::~NameServer() {
  const std::lock_guard lock(shared_->mutex);
  shared_->queries.clear();
}

void NameServer::handle_query(Endpoint from, ByteView message) {
  const auto query = message.size() <= kMaxQuerySize ? dns::parse_query(message) : std::nullopt;
  if (!query) return drops_.add(Drop::kNotCarried);
  if (unanswered_ < kMaxQueries) {
    const std::lock_guard lock(shared_->mutex);
    try {
      if (shared_->threads < kMaxThreads) {
        std::thread([shared = shared_] { work(*shared); }).detach();
        ++shared_->threads;
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): another thread may take the query
    }
    if (shared_->threads > 0) {
      shared_->queries.emplace_back(from, Bytes(message.begin(), message.end()));
      ++unanswered_;
      return;
    }
  }
  drops_.add(Drop::kDnsOverflow);
  handler_({from, dns::answer(*query, dns::Result::kServerFailure)});
}

void NameServer::work(Shared& shared) {
  std::unique_lock lock(shared.mutex);
  while (!shared.queries.empty()) {
    const auto [from, message] = std::move(shared.queries.front());
    shared.queries.pop_front();
    lock.unlock();
    const dns::Query query = dns::parse_query(message).value();
    Answer answer{.to = from};
    if (query.host) {
      look_up_addresses(query, answer);
    } else {
      answer.message = forward_query(query, message);
    }
    lock.lock();
    shared.answers.push_back(std::move(answer));
    shared.answered.wake();
  }
  --shared.threads;
}

void NameServer::deliver_answers() {
  std::vector<Answer> answers;
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->answered.reset();
    answers.swap(shared_->answers);
  }
  unanswered_ -= answers.size();
  for (const Answer& answer : answers) handler_(answer);
}

}  // namespace relan::launcher

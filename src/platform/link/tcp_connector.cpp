#include "platform/link/tcp_connector.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "platform/os/waker.h"

namespace relan::link {
namespace {

constexpr Duration kAttemptDelay = std::chrono::milliseconds(250);
constexpr size_t kMaxAddresses = 8;

// Alternates IPv4 and IPv6, keeping the resolver's order within each.
std::vector<os::SocketAddress> interleave(std::vector<os::SocketAddress> addresses) {
  for (auto next = addresses.begin() + 1; next < addresses.end(); ++next) {
    const int family = (next - 1)->family();
    const auto other =
        std::find_if(next, addresses.end(), [&](const auto& a) { return a.family() != family; });
    if (other != addresses.end()) std::rotate(next, other, other + 1);
  }
  addresses.resize(std::min(addresses.size(), kMaxAddresses));
  return addresses;
}

}  // namespace

struct TcpConnector::Lookup {
  os::Waker done;
  std::mutex mutex;  // guards result
  os::Resolved result;
};

TcpConnector::Attempt::Attempt(TcpConnector& owner, os::Fd connecting)
    : socket(std::move(connecting)), watch(owner.loop_, [&owner, this](uint32_t) { owner.finish(*this); }) {
  watch.set(socket.get(), POLLOUT);
}

TcpConnector::TcpConnector(os::EventLoop& loop, const std::string& host, uint16_t port)
    : loop_(loop), lookup_watch_(loop, [this](uint32_t) {
        lookup_watch_.stop();
        const std::lock_guard lock(lookup_->mutex);
        start(std::move(lookup_->result));
      }) {
  if (os::Resolved literal = os::resolve(host, port, /*numeric_only=*/true); !literal.addresses.empty()) {
    start(std::move(literal));
    return;
  }
  lookup_ = std::make_shared<Lookup>();
  lookup_watch_.set(lookup_->done.fd(), POLLIN);
  std::thread([lookup = lookup_, host, port] {
    os::Resolved result = os::resolve(host, port);
    const std::lock_guard lock(lookup->mutex);
    lookup->result = std::move(result);
    lookup->done.wake();
  }).detach();
}

TcpConnector::TcpConnector(os::EventLoop& loop, std::vector<os::SocketAddress> addresses)
    : loop_(loop), lookup_watch_(loop, {}) {
  start({std::move(addresses)});
}

void TcpConnector::start(os::Resolved resolved) {
  if (resolved.addresses.empty()) {
    error_ = "its name does not resolve (" + resolved.error + ")";
    return;
  }
  addresses_ = interleave(std::move(resolved.addresses));
  try_next();
}

void TcpConnector::handle_timeout(Time now) {
  if (now >= next_attempt_) try_next();
}

void TcpConnector::try_next() {
  next_attempt_ = kNever;
  while (next_address_ < addresses_.size()) {
    const os::SocketAddress& address = addresses_[next_address_++];
    os::Fd socket = os::tcp_socket(address.family());
    if (socket && (os::connect_to(socket.get(), address) == 0 || os::last_error() == os::kConnecting)) {
      attempts_.emplace_back(*this, std::move(socket));
      if (next_address_ < addresses_.size()) next_attempt_ = os::clock_now() + kAttemptDelay;
      return;
    }
    // Keep an earlier error: "refused" is more useful than "no route" for the other address family.
    if (last_error_ == 0) last_error_ = os::last_error();
  }
  if (attempts_.empty()) error_ = os::describe(last_error_);
}

void TcpConnector::finish(Attempt& attempt) {
  attempt.watch.stop();
  if (const int error = os::take_error(attempt.socket.get()); error != 0) {
    last_error_ = error;
    attempts_.remove_if([&](const Attempt& other) { return &other == &attempt; });
    return try_next();
  }
  connected_ = std::move(attempt.socket);
  next_attempt_ = kNever;
  attempts_.clear();
}

}  // namespace relan::link

// One end of a round-trip or throughput measurement, for bench/launcher.py. With "lan" or a HOST it uses
// ordinary sockets, like a game under "relan join". With a URL it is a bare room member, the yardstick.
//
//     bench_peer echo|sink  lan|URL    prints "ready", then serves one measurement
//     bench_peer ping|pour  HOST|URL   prints the median round trip in microseconds, or megabytes a second
#include <algorithm>
#include <functional>
#include <iostream>
#include <memory>

#include "bare_client.h"
#include "platform/os/event_loop.h"

namespace relan::bench {
namespace {

constexpr uint16_t kPort = 5000;
constexpr size_t kPingSize = 72;
constexpr size_t kPings = 4000;
constexpr size_t kChunk = 64 * kKiB;
constexpr size_t kBulkSize = 256 * kMiB;
// Application-level flow control. A bare member has no other, and would overflow the relay's queue.
constexpr size_t kAckEvery = 1 * kMiB;
constexpr size_t kWindow = 4 * kMiB;

struct Channel {
  std::function<void(ByteView)> send;
  std::function<size_t()> receive;  // blocks, and returns the number of bytes received
};

Channel over_room(const std::string& url) {
  auto client = std::make_shared<BareClient>(url);
  return {[client](ByteView bytes) { client->send(bytes); }, [client] { return client->receive().size(); }};
}

Channel over_socket(os::Fd fd) {
  auto socket = std::make_shared<os::Fd>(std::move(fd));
  return {[socket](ByteView bytes) { send_all(socket->get(), bytes); },
          [socket, buffer = Bytes(256 * kKiB)]() mutable {
            const ssize_t size = os::check(recv(socket->get(), buffer.data(), buffer.size(), 0), "receive");
            if (size == 0) throw std::runtime_error("the other end closed the connection");
            return static_cast<size_t>(size);
          }};
}

void say_ready() { std::cout << "ready\n" << std::flush; }

os::Fd await_peer(int type) {
  os::Fd fd(os::check(socket(AF_INET, type, 0), "make a socket"));
  const os::SocketAddress any(Endpoint{.port = kPort});
  os::check(bind(fd.get(), any.get(), any.size()), "bind");
  if (type == SOCK_STREAM) os::check(listen(fd.get(), 1), "listen");
  say_ready();
  if (type == SOCK_STREAM) return os::Fd(os::check(accept(fd.get(), nullptr, nullptr), "accept"));
  sockaddr_in peer{};
  socklen_t size = sizeof peer;
  os::check(recvfrom(fd.get(), nullptr, 0, MSG_PEEK, reinterpret_cast<sockaddr*>(&peer), &size), "receive");
  os::check(connect(fd.get(), reinterpret_cast<sockaddr*>(&peer), size), "connect");
  return fd;
}

double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

void echo(const Channel& channel) {
  const Bytes message(kPingSize);
  for (size_t i = 0; i < kPings; ++i) channel.send(ByteView(message).first(channel.receive()));
}

void ping(const Channel& channel) {
  const Bytes message(kPingSize);
  std::vector<double> times;
  for (size_t i = 0; i < kPings; ++i) {
    const auto start = std::chrono::steady_clock::now();
    channel.send(message);
    require(channel.receive() == kPingSize);
    times.push_back(microseconds_since(start));
  }
  std::ranges::sort(times);
  std::cout << times[times.size() / 2] << '\n';
}

void sink(const Channel& channel) {
  const std::array<uint8_t, 1> ack{};
  for (size_t received = 0, acknowledged = 0; acknowledged < kBulkSize;) {
    received += channel.receive();
    for (; received - acknowledged >= kAckEvery; acknowledged += kAckEvery) channel.send(ack);
  }
}

void pour(const Channel& channel) {
  const Bytes chunk(kChunk);
  const auto start = std::chrono::steady_clock::now();
  for (size_t sent = 0, acknowledged = 0; acknowledged < kBulkSize;) {
    for (; sent < std::min(kBulkSize, acknowledged + kWindow); sent += kChunk) channel.send(chunk);
    acknowledged += channel.receive() * kAckEvery;
  }
  std::cout << kBulkSize / microseconds_since(start) << '\n';
}

void run(const std::string& role, const std::string& where) {
  const bool serves = role == "echo" || role == "sink";
  const int type = role == "echo" || role == "ping" ? SOCK_DGRAM : SOCK_STREAM;
  Channel channel;
  if (where.starts_with("ws://")) {
    channel = over_room(where);
    if (serves) say_ready();
  } else {
    channel =
        over_socket(serves ? await_peer(type) : connect_to(os::resolve(where, kPort).addresses.at(0), type));
  }
  if (type == SOCK_DGRAM) return serves ? echo(channel) : ping(channel);
  return serves ? sink(channel) : pour(channel);
}

}  // namespace
}  // namespace relan::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  relan::bench::run(words.at(1), words.at(2));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_peer: " << error.what() << '\n';
  return 1;
}

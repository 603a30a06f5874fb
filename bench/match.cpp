// A game that exchanges 100 datagrams a second, with or without a TCP transfer beside them.
//
//     bench_match serve                    prints "ready", and serves until it is killed
//     bench_match play HOST none|up|down   prints the 99th percentile and worst RTT in ms, then Mbit/s
#include <algorithm>
#include <atomic>
#include <iostream>
#include <thread>

#include "bare_client.h"
#include "core/bytes/reader.h"
#include "platform/os/event_loop.h"

namespace relan::bench {
namespace {

using namespace std::chrono_literals;

constexpr uint16_t kPort = 5000;
constexpr size_t kPings = 1500;
constexpr Duration kInterval = 10ms;
constexpr size_t kChunk = 16 * kKiB;

os::Fd bound(int type) {
  os::Fd fd(os::check(socket(AF_INET, type, 0), "make a socket"));
  const os::SocketAddress any(Endpoint{.port = kPort});
  os::check(bind(fd.get(), any.get(), any.size()), "bind");
  return fd;
}

void pour(int fd) {
  const Bytes chunk(kChunk);
  while (send(fd, chunk.data(), chunk.size(), MSG_NOSIGNAL) > 0) {
  }
}

// The first byte selects the direction. Each chunk of an upload is acknowledged with one byte.
void serve_transfer(int listener) {
  const os::Fd stream(os::check(accept(listener, nullptr, nullptr), "accept"));
  Bytes chunk(kChunk);
  if (recv(stream.get(), chunk.data(), 1, 0) == 1 && chunk[0] == 'd') return pour(stream.get());
  while (recv(stream.get(), chunk.data(), kChunk, MSG_WAITALL) > 0) send(stream.get(), "", 1, MSG_NOSIGNAL);
}

[[noreturn]] void serve() {
  const os::Fd datagrams = bound(SOCK_DGRAM);
  const os::Fd listener = bound(SOCK_STREAM);
  os::check(listen(listener.get(), 1), "listen");
  std::thread(serve_transfer, listener.get()).detach();
  std::cout << "ready\n" << std::flush;
  for (std::array<uint8_t, 128> ping{};;) {
    sockaddr_in peer{};
    auto* address = reinterpret_cast<sockaddr*>(&peer);
    socklen_t length = sizeof peer;
    const ssize_t size =
        os::check(recvfrom(datagrams.get(), ping.data(), ping.size(), 0, address, &length), "receive");
    sendto(datagrams.get(), ping.data(), static_cast<size_t>(size), 0, address, length);
  }
}

// A datagram that is lost counts as taking an hour.
std::vector<Duration> time_pings(int fd) {
  os::set_option(fd, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 2});
  const std::jthread pinger([fd] {
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < kPings; ++i) {
      std::this_thread::sleep_until(start + i * kInterval);
      Writer<72> ping;
      ping.u64(static_cast<uint64_t>(os::clock_now().time_since_epoch().count())).bytes(Bytes(64));
      send(fd, ping.view().data(), ping.size(), 0);
    }
  });
  std::vector<Duration> trips(kPings, 1h);
  std::array<uint8_t, 72> echo{};
  for (Duration& trip : trips) {
    if (recv(fd, echo.data(), echo.size(), 0) < 0) break;
    trip = os::clock_now() - Time(Duration(Reader(echo).u64()));
  }
  return trips;
}

void play(const std::string& host, const std::string& direction) {
  const os::SocketAddress server = os::resolve(host, kPort).addresses.at(0);
  const os::Fd stream = connect_to(server, SOCK_STREAM);
  std::atomic<size_t> moved = 0;
  const Time start = os::clock_now();
  const std::jthread writer([&] {
    if (direction != "none") send_all(stream.get(), bytes_of(direction).first(1));
    if (direction == "up") pour(stream.get());
  });
  const std::jthread reader([&] {
    Bytes chunk(kChunk);
    for (ssize_t size = 0; (size = recv(stream.get(), chunk.data(), kChunk, 0)) > 0;) {
      moved += static_cast<size_t>(size) * (direction == "up" ? kChunk : 1);
    }
  });
  std::this_thread::sleep_for(1s);  // let the transfer reach full speed before the first datagram
  std::vector<Duration> trips = time_pings(connect_to(server, SOCK_DGRAM).get());
  std::ranges::sort(trips);
  std::cout << static_cast<double>(trips[kPings * 99 / 100].count()) / 1000 << ' '
            << static_cast<double>(trips.back().count()) / 1000 << ' '
            << 8 * static_cast<double>(moved) / static_cast<double>((os::clock_now() - start).count()) << '\n'
            << std::flush;
  _exit(0);
}

}  // namespace
}  // namespace relan::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.at(1) == "serve") relan::bench::serve();
  relan::bench::play(words.at(2), words.at(3));
} catch (const std::exception& error) {
  std::cerr << "bench_match: " << error.what() << '\n';
  return 1;
}

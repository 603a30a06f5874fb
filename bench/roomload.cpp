// Load generator for any server on 127.0.0.1 that implements the room protocol. It checks every delivery for
// loss and reordering, and prints latency and the server's CPU and memory use as one line of JSON.
//
//     bench_roomload PORT SERVER_PID ROOMS PEERS HZ BURST BYTES SECONDS [stock|unicast|resume [CA_FILE]]
//
// Each of the PEERS members of each room sends BURST messages of BYTES bytes, HZ times a second. The members'
// sends are evenly staggered. With HZ 0 the connections stay idle. CA_FILE turns TLS on. The modes are:
//   stock    broadcast without relan's protocol extensions, like a stock (gasm) client
//   unicast  send to the next member of the room
//   resume   broadcast in class 0 with resume on, so the relay must buffer each message until its ACK
#include <sys/epoll.h>

#include <fcntl.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "bare_client.h"
#include "core/bytes/reader.h"
#include "core/room/retransmit_buffer.h"
#include "platform/link/handshake.h"
#include "platform/os/event_loop.h"
#include "platform/tls/stream_socket.h"

namespace relan::bench {
namespace {

struct Load {
  uint16_t port = 0;
  std::string server;
  size_t rooms = 0;
  size_t peers = 0;
  size_t hz = 0;
  size_t burst = 0;
  size_t bytes = 0;
  size_t seconds = 0;
  std::string mode = "stock";
  std::optional<link::TlsContext> tls;
};

int64_t now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

int64_t cpu_ns(const std::string& pid) {
  int64_t total = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + pid + "/task")) {
    int64_t ns = 0;
    std::ifstream(task.path() / "schedstat") >> ns;
    total += ns;
  }
  return total;
}

// Reads smaps_rollup, because /proc/PID/statm can be off by hundreds of KiB.
int64_t resident_kib(const std::string& pid) {
  std::ifstream file("/proc/" + pid + "/smaps_rollup");
  int64_t kib = 0;
  for (std::string word; file >> word && word != "Rss:";) {
  }
  file >> kib;
  return kib;
}

class Peer {
 public:
  Peer(const Load& load, size_t room, MutableBytes buffer)
      : load_(load),
        buffer_(buffer),
        transport_(connect_to(os::SocketAddress(Endpoint{ipv4(127, 0, 0, 1), load.port}), SOCK_STREAM)),
        expected_(load.peers) {
    os::set_option(fd(), SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 5});
    if (load.tls) transport_.start_tls(std::make_unique<link::TlsSession>(*load.tls, "127.0.0.1"));
    const char* query = load.mode == "stock" ? "" : load.mode == "unicast" ? "?relan=1" : "?relan=1&hold=30";
    const link::Url url{.host = "localhost", .port = 80, .target = "/load" + std::to_string(room) + query};
    output_.append(bytes_of(link::upgrade_request(url, "MDEyMzQ1Njc4OWFiY2RlZg==")));

    MutableBytes input = await_input();
    // Every server under test writes its whole HTTP response at once, so one read is enough.
    input = input.subspan(std::get<link::ResponseHead>(link::parse_response(text_of(input))).size);
    if (input.empty()) input = await_input();
    const room::Welcome welcome = room::parse_welcome(decoder_.next(input).value().payload).value();
    index_ = welcome.index;
    if (load.mode == "resume") retransmit_buffer_.emplace(os::clock_now());
    os::check(fcntl(fd(), F_SETFL, O_NONBLOCK), "stop blocking");
  }

  void send_burst() {
    Writer<3> header;
    const auto next = static_cast<room::Index>((index_ + 1U) % load_.peers);
    if (load_.mode == "stock") header.u8(0x10);
    if (load_.mode != "stock") header.u8(0x11).u8(0).u8(load_.mode == "unicast" ? next : room::kEveryone);
    message_.resize(header.size() + load_.bytes);
    for (size_t i = 0; i < load_.burst; ++i) {
      Writer<15> start;
      start.bytes(header.view()).u64(static_cast<uint64_t>(now_ns())).u32(sent_++);
      std::ranges::copy(start.view(), message_.begin());
      queue(websocket::Opcode::kBinary, message_);
      if (retransmit_buffer_) retransmit_buffer_->note_sent({}, room::Class::kOrdered, os::clock_now());
    }
    flush();
  }

  void flush() {
    if (const Time now = retransmit_buffer_ ? os::clock_now() : Time();
        retransmit_buffer_ && retransmit_buffer_->wants_ack(!output_.empty(), now)) {
      queue(websocket::Opcode::kBinary, retransmit_buffer_->make_ack(now).view());
    }
    transport_.send(output_);
  }

  void drain(std::vector<int64_t>& latencies) {
    link::StreamSocket::Input input = transport_.receive(buffer_);
    if (input.ended) throw std::runtime_error("the server closed a connection");
    const int64_t arrived = now_ns();
    while (const auto message = decoder_.next(input.bytes)) {
      if (message->opcode == websocket::Opcode::kPing) queue(websocket::Opcode::kPong, message->payload);
      if (message->opcode != websocket::Opcode::kBinary) continue;
      if (retransmit_buffer_) retransmit_buffer_->note_received(message->payload, {});
      const auto data = room::parse_data(message->payload, room::Direction::kToClient);
      if (!data) continue;
      Reader reader(data->payload);
      latencies.push_back(arrived - static_cast<int64_t>(reader.u64()));
      if (reader.u32() != expected_.at(data->peer)++)
        throw std::runtime_error("a message was lost or reordered");
    }
    if (!output_.empty()) flush();
  }

  [[nodiscard]] int fd() const { return transport_.fd(); }

 private:
  MutableBytes await_input() {
    for (;;) {
      flush();
      flush();  // under TLS, the first flush may only send the end of the handshake
      const link::StreamSocket::Input input = transport_.receive(buffer_);
      if (input.wire_size == 0) throw std::runtime_error("no welcome");
      if (!input.bytes.empty()) return input.bytes;
    }
  }

  void queue(websocket::Opcode opcode, ByteView payload) {
    websocket::append_frame(output_, opcode, payload, websocket::Mask{0x11, 0x22, 0x33, 0x44});
  }

  const Load& load_;
  MutableBytes buffer_;
  link::StreamSocket transport_;
  websocket::Decoder decoder_{websocket::Decoder::Role::kClient, 64 * kKiB};
  std::optional<room::RetransmitBuffer> retransmit_buffer_;  // only decides when to send an ACK
  ByteQueue output_;
  Bytes message_;
  room::Index index_ = 0;
  uint32_t sent_ = 0;
  std::vector<uint32_t> expected_;
};

// Runs the load and returns each delivery's latency in nanoseconds. `due` is the number of deliveries
// expected. Late ones are awaited for up to 10 s.
std::vector<int64_t> drive(const Load& load, std::deque<Peer>& peers, int poller, size_t due) {
  constexpr int64_t kSecond = 1'000'000'000;
  const size_t turns = peers.size() * load.hz * load.seconds;
  const int64_t span = static_cast<int64_t>(load.seconds) * kSecond;
  std::vector<int64_t> latencies;
  latencies.reserve(due);
  const int64_t start = now_ns();
  const auto is_time_for = [&](size_t turn) {
    return turn < turns &&
           start + static_cast<int64_t>(turn) * (span / static_cast<int64_t>(turns)) <= now_ns();
  };
  for (size_t turn = 0; now_ns() < start + span + (latencies.size() < due ? 10 * kSecond : 0);) {
    for (int batch = 0; batch < 64 && is_time_for(turn); ++batch) peers[turn++ % peers.size()].send_burst();
    if (turn == turns) std::ranges::for_each(peers, &Peer::flush);
    std::array<epoll_event, 256> events;
    const int ready = epoll_wait(poller, events.data(), events.size(), turn < turns ? 0 : 5);
    for (int i = 0; i < ready; ++i) peers[events[static_cast<size_t>(i)].data.u64].drain(latencies);
  }
  return latencies;
}

int run(const Load& load) {
  os::raise_file_limit();
  const int64_t kib_before = resident_kib(load.server);
  const os::Fd poller(os::check(epoll_create1(0), "make an event loop"));
  Bytes buffer(128 * kKiB);
  std::deque<Peer> peers;
  for (size_t i = 0; i < load.rooms * load.peers; ++i) {
    epoll_event event{EPOLLIN, {.u64 = i}};
    epoll_ctl(poller.get(), EPOLL_CTL_ADD, peers.emplace_back(load, i % load.rooms, buffer).fd(), &event);
  }

  const size_t messages = peers.size() * load.hz * load.seconds * load.burst;
  const size_t due = messages * (load.mode == "unicast" ? 1 : load.peers - 1);
  const int64_t start = now_ns();
  const int64_t cpu_before = cpu_ns(load.server);
  std::vector<int64_t> latencies = drive(load, peers, poller.get(), due);
  const int64_t cpu = cpu_ns(load.server) - cpu_before;
  const int64_t elapsed = now_ns() - start;

  std::ranges::sort(latencies);
  const auto micros = [&](size_t percent) {
    return latencies.empty() ? 0 : latencies[(latencies.size() - 1) * percent / 100] / 1000;
  };
  const auto per = [](int64_t amount, auto count) {
    return count == 0 ? 0 : static_cast<double>(amount) / static_cast<double>(count);
  };
  std::cout << "{\"due\":" << due << ",\"delivered\":" << latencies.size() << ",\"p50_us\":" << micros(50)
            << ",\"p99_us\":" << micros(99) << ",\"cpu_ns_per_delivery\":" << per(cpu, latencies.size())
            << ",\"cpu_ns_per_message\":" << per(cpu, messages)
            << ",\"cpu_percent\":" << 100 * per(cpu, elapsed)
            << ",\"kib_per_connection\":" << per(resident_kib(load.server) - kib_before, peers.size())
            << "}\n";
  return latencies.size() == due ? 0 : 1;
}

Load parse(const std::vector<std::string>& words) {
  if (words.size() < 8) throw std::runtime_error("too few arguments: see the top of bench/roomload.cpp");
  const auto number = [&](size_t place) { return std::stoul(words[place]); };
  Load load{static_cast<uint16_t>(number(0)),
            words[1],
            number(2),
            number(3),
            number(4),
            number(5),
            number(6),
            number(7)};
  if (load.bytes < 12 || load.bytes > 60000) throw std::runtime_error("BYTES must be 12 to 60000");
  if (words.size() > 8) load.mode = words[8];
  if (words.size() > 9) load.tls = link::TlsContext::for_client(words[9]);
  return load;
}

}  // namespace
}  // namespace relan::bench

int main(int argc, char** argv) {
  try {
    return relan::bench::run(relan::bench::parse({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::cerr << "roomload: " << error.what() << "\n";
    return 1;
  }
}

#include "support/sim_member.h"

namespace relan::test {
namespace {

std::string describe(const lan::MemberChanged& change) {
  constexpr std::array kWords = {"was here ", "joined ", "renamed ", "left ", "away ", "back "};
  std::string line = kWords.at(static_cast<size_t>(change.what)) + to_string(change.address);
  if (!change.name.empty()) line.append(" ").append(change.name);
  return line;
}

}  // namespace

SimMember::SimMember(SimRoom& room, std::string name, const Shape& shape, uint16_t hold_seconds)
    : room_(room),
      path_{shape},
      node_({{room.dialer(path_)}, {SimRoom::url()}, std::move(name), hold_seconds}, room.now()) {}

SimMember::SimMember(SimRoom& room, std::string name, SimInternet& internet, Home& home)
    : room_(room),
      path_{{.delay = home.delay}},
      node_({internet.network(home, path_), SimInternet::invite(), std::move(name)}, room.now()) {}

SimMember::Socket& SimMember::connect(uint16_t source_port, Endpoint to) {
  return sockets.emplace_back(Socket{std::get<lan::StreamId>(stack().connect(source_port, to, room_.now()))});
}

void SimMember::write(Socket& socket, ByteView data) {
  socket.unsent.append(data);
  pump(socket);
}

void SimMember::finish(Socket& socket) {
  socket.finishing = true;
  pump(socket);
}

void SimMember::set_reading(Socket& socket, bool reading) {
  socket.reading = reading;
  pump(socket);
}

void SimMember::close(Socket& socket) {
  socket.closed = true;
  streams().close(socket.id, room_.now());
}

void SimMember::vanish() {
  path_.go_down();
  path_.cut();
  room_.run_for(std::chrono::seconds(31));
}

Time SimMember::next_deadline() const { return node_.next_deadline(); }

void SimMember::run(Time now) {
  while (const auto event = node_.poll_event(now)) {
    if (const auto* datagram = std::get_if<lan::Datagram>(&*event)) {
      datagrams.push_back({datagram->from, datagram->to, copy(datagram->data), now});
    } else if (const auto* packet = std::get_if<lan::IpxDatagram>(&*event)) {
      ipx.emplace_back(packet->type, copy(packet->datagram.data));
    } else if (const auto* reply = std::get_if<lan::EchoReply>(&*event)) {
      echo_replies.push_back({{reply->from}, {address()}, copy(reply->data), now});
    } else if (const auto* change = std::get_if<lan::MemberChanged>(&*event)) {
      news_.push_back(describe(*change));
    } else if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event)) {
      handle_incoming(incoming->id);
    } else if (const auto* changed = std::get_if<lan::StreamChanged>(&*event)) {
      const auto socket = std::ranges::find(sockets, changed->id, &Socket::id);
      if (socket != sockets.end()) pump(*socket);
    } else {
      membership_changes.push_back(std::get<lan::MembershipChanged>(*event));
    }
  }
  node_.flush(now);
}

void SimMember::handle_incoming(lan::StreamId id) {
  if (answer == Answer::kRefuse) return streams().close(id, room_.now());
  sockets.push_back({id});
  if (answer == Answer::kAccept) streams().accept(id, room_.now());
}

void SimMember::pump(Socket& socket) {
  if (socket.closed) return;
  const Time now = room_.now();
  if (const ByteView unread = streams().unread(socket.id); socket.reading && !unread.empty()) {
    socket.received.insert(socket.received.end(), unread.begin(), unread.end());
    streams().consume(socket.id, unread.size(), now);
  }
  while (!socket.unsent.empty()) {
    const size_t count = std::min(socket.unsent.size(), streams().writable(socket.id));
    if (count == 0) return;
    streams().write(socket.id, socket.unsent.view().first(count), now);
    socket.unsent.consume(count);
  }
  if (socket.finishing) streams().finish(socket.id, now);
}

SimMember& add_member(SimRoom& room, std::string name, const Shape& shape) {
  SimMember& member = room.add<SimMember>(std::move(name), shape);
  room.settle();
  return member;
}

}  // namespace relan::test

// The yardstick ("floor") of the relay benchmarks: the least work that a room relay can do on epoll. Per
// wake-up, it does one recv for each readable socket and one send for each socket with output. It validates
// nothing, has no limits, and exits when any client disconnects, so it is useless as a real server. It
// listens on loopback and prints its port.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace {

struct Client {
  int fd = -1;
  char index = 0;
  std::vector<Client*>* room = nullptr;
  std::string in, out;
};

std::map<std::string, std::vector<Client*>> rooms;
std::vector<Client*> touched;
char chunk[1 << 16];

void welcome(Client* client, const std::string& request) {
  client->room = &rooms[request.substr(0, request.find('\r'))];
  client->index = static_cast<char>(client->room->size());
  client->room->push_back(client);
  client->out = "HTTP/1.1 101 Switching Protocols\r\n\r\n\x82\x03\x01";
  client->out += {client->index, static_cast<char>(client->index + 1)};
  touched.push_back(client);
}

void forward(Client* client) {
  size_t used = 0;
  while (client->in.size() - used >= 6) {
    auto* frame = reinterpret_cast<uint8_t*>(client->in.data() + used);
    const bool wide = (frame[1] & 0x7f) == 126;
    const size_t length = wide ? size_t{frame[2]} << 8 | frame[3] : frame[1] & 0x7fU;
    const size_t header = wide ? 8 : 6;
    if (client->in.size() - used < header + length) break;
    uint8_t* body = frame + header;
    const uint8_t mask[4] = {body[-4], body[-3], body[-2], body[-1]};
    for (size_t k = 0; k < length; ++k) body[k] ^= mask[k & 3];
    uint8_t* start = body - (length + 1 < 126 ? 3 : 5);  // write the outgoing header in place
    start[0] = 0x82;
    start[1] = static_cast<uint8_t>(length + 1 < 126 ? length + 1 : 126);
    if (start[1] == 126) {
      start[2] = static_cast<uint8_t>((length + 1) >> 8);
      start[3] = static_cast<uint8_t>(length + 1);
    }
    body[-1] = 0x10;
    body[0] = static_cast<uint8_t>(client->index);
    for (Client* other : *client->room) {
      if (other == client) continue;
      if (other->out.empty()) touched.push_back(other);
      other->out.append(reinterpret_cast<char*>(start), static_cast<size_t>(body + length - start));
    }
    used += header + length;
  }
  client->in.erase(0, used);
}

bool flush(Client* client) {
  const ssize_t n = send(client->fd, client->out.data(), client->out.size(), MSG_NOSIGNAL);
  if (n > 0) client->out.erase(0, static_cast<size_t>(n));
  return client->out.empty();
}

}  // namespace

int main() {
  const int on = 1;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int poller = epoll_create1(0);
  sockaddr_in at{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* address = reinterpret_cast<sockaddr*>(&at);
  socklen_t size = sizeof at;
  if (listener < 0 || bind(listener, address, size) != 0 || listen(listener, 1024) != 0) return 1;
  if (getsockname(listener, address, &size) != 0 || dprintf(STDOUT_FILENO, "%d\n", ntohs(at.sin_port)) < 0)
    return 1;
  epoll_event events[1024] = {{EPOLLIN, {nullptr}}};
  epoll_ctl(poller, EPOLL_CTL_ADD, listener, events);
  std::deque<Client> clients;

  for (;;) {
    const int ready = epoll_wait(poller, events, 1024, touched.empty() ? -1 : 1);
    for (int i = 0; i < ready; ++i) {
      auto* client = static_cast<Client*>(events[i].data.ptr);
      if (client == nullptr) {
        client = &clients.emplace_back(Client{accept4(listener, nullptr, nullptr, SOCK_NONBLOCK)});
        if (client->fd < 0) return 1;
        setsockopt(client->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        epoll_event event{EPOLLIN, {client}};
        epoll_ctl(poller, EPOLL_CTL_ADD, client->fd, &event);
        continue;
      }
      const ssize_t n = recv(client->fd, chunk, sizeof chunk, 0);
      if (n <= 0) return 0;  // the first disconnect ends the run
      if (client->room == nullptr) {
        welcome(client, {chunk, static_cast<size_t>(n)});
      } else {
        client->in.append(chunk, static_cast<size_t>(n));
        forward(client);
      }
    }
    std::erase_if(touched, flush);
  }
}

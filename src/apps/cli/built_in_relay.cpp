#include "apps/cli/built_in_relay.h"

#include "apps/cli/arguments.h"
#include "apps/cli/listen.h"
#include "apps/launcher/common/messages.h"

namespace relan::cli {
namespace {

// Without --listen, tries the default port first, because a router may forward it, and then any free port.
std::unique_ptr<server::Server> start_server(os::EventLoop& loop, const BuiltInRelay::Options& given,
                                             const std::vector<NewRoom>& rooms) {
  const auto is_served = [&rooms, rank = given.rank](const room::JoinRequest& request) {
    return rank < request.older_than && std::ranges::count(rooms, request.room, &NewRoom::name) > 0;
  };
  server::ServerOptions options{
      .address =
          parse_listen_address(given.listen.value_or(given.with_ipv6 ? "[::]:9000" : kDefaultListenAddress)),
      .udp = {.enabled = given.is_keyed},
      .io_uring = false,
      .max_clients = 256,
      .only_room = is_served,
      .client_behind = given.client_behind};
  try {
    return listen(loop, options);
  } catch (const std::runtime_error&) {
    if (given.listen) throw;
    options.address.set_port(0);
    return listen(loop, options);
  }
}

}  // namespace

BuiltInRelay::BuiltInRelay(const Options& options)
    : server_(start_server(loop_, options, rooms_)),
      address_(server_->address()),
      udp_address_(server_->udp_address()) {
  if (options.is_keyed && !address_.is_loopback()) responder_.emplace(loop_, options.rank, address_.port());
  thread_ = std::thread([this] {
    try {
      run();
    } catch (const std::exception& error) {
      launcher::print_notice(std::string("the room's relay has stopped: ") + error.what() +
                             ". Close other programs, and join again.");
    }
    responder_.reset();
    server_.reset();
    tasks_.close();
  });
}

BuiltInRelay::~BuiltInRelay() {
  tasks_.post([this] {
    secrets_.clear();
    server_->shut_down();
    stops_at_ = loop_.now() + kShutdownTimeout;
  });
  thread_.join();
}

void BuiltInRelay::run() {
  while (stops_at_ == kNever || (!server_->idle() && loop_.now() < stops_at_)) {
    loop_.wait(std::min(server_->next_deadline(), stops_at_));
    server_->run_once();
    if (!responder_) continue;
    responder_->run(secrets_, loop_.now());
    unanswered_ = responder_->unanswered();
  }
}

std::string BuiltInRelay::describe_ports() const {
  const std::string tcp = std::to_string(address_.port());
  if (!udp_address_) return "TCP port " + tcp;
  const std::string udp = std::to_string(udp_address_->port());
  return tcp == udp ? "TCP and UDP port " + tcp : "TCP port " + tcp + " and UDP port " + udp;
}

std::string BuiltInRelay::drop_summary() const {
  return unanswered_ == 0 ? "" : " lan_query_unanswered=" + std::to_string(unanswered_);
}

// These three use wait() and not get(), which would throw once the thread has ended.
void BuiltInRelay::open_room(const NewRoom& room) {
  const auto open = [&] {
    rooms_.push_back(room);
    if (room.secret) secrets_.push_back(*room.secret);
  };
  tasks_.post(open).wait();
}

void BuiltInRelay::close_room(const std::string& name) {
  const auto close = [&] {
    std::erase_if(rooms_, [&](const NewRoom& room) { return room.name == name; });
    std::erase_if(secrets_, [&](const room::RoomSecret& secret) { return secret.room_name() == name; });
    server_->dismiss([&](std::string_view room, const server::MemberView&) { return room == name; });
  };
  tasks_.post(close).wait();
}

size_t BuiltInRelay::count_members() {
  size_t count = 0;
  tasks_.post([&] { count = server_->totals().members; }).wait();
  return count;
}

}  // namespace relan::cli

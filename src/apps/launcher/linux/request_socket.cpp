#include "apps/launcher/linux/request_socket.h"

#include <algorithm>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/linux/processes.h"
#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

// The two sides may be different builds, so no message depends on SupervisorMessage::Kind. A message's value
// is kRequestVersion in the offer, a RequestKind in the request, and an exit code or 0 in the answer.
constexpr int kRequestVersion = 1;
enum RequestKind : uint8_t { kRunGame = 0, kRunShell = 1, kRoomCommand = 2 };

constexpr std::string_view kRequestSuffix = ".requests";
constexpr int kOfferTimeoutMs = 10000;
constexpr int kAnswerTimeoutMs = 60000;

static_assert(kMaxCommandText <= SupervisorMessage::kMaxText);

}  // namespace

RequestSocket::RequestSocket(os::EventLoop& loop, pid_t pid, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      listener_(loop, pid, kRequestSuffix, [this](os::Fd socket) { greet(std::move(socket)); }) {}

void RequestSocket::greet(os::Fd socket) {
  const auto process = own_peer(socket.get());
  if (!process) return;
  SupervisorChannel channel(std::move(socket));
  try {
    const RoomOffer offer = handlers_.offer();
    channel.send({.value = kRequestVersion,
                  .text = join_words({offer.room_name, offer.member}),
                  .fds = offer.namespaces.copy_fds()});
  } catch (const std::runtime_error&) {
    return;  // a lack of descriptors must not end the room; the client reports the missing offer
  }
  const auto client = clients_.insert(clients_.end(), {std::move(channel), *process});
  client->watch = std::make_unique<os::Watch>(loop_, [this, client](uint32_t) { answer(client); });
  client->watch->set(client->channel.fd(), POLLIN);
  if (clients_.size() == kMaxClients) listener_.set_accepting(false);
}

void RequestSocket::answer(std::list<Client>::iterator client) {
  if (const auto message = client->channel.receive()) {
    try {
      client->channel.send({.text = handle(client->process, *message)});
    } catch (const CommandError& error) {
      client->channel.send({.value = error.exit_code(), .text = error.what()});
    } catch (const std::runtime_error& error) {
      client->channel.send({.value = CommandError::kFailed, .text = error.what()});
    }
  }
  clients_.erase(client);
  listener_.set_accepting(true);
}

std::string RequestSocket::handle(pid_t process, const SupervisorMessage& request) const {
  std::vector<std::string> words = split_words(request.text);
  if ((request.value == kRunGame || request.value == kRunShell) && words.size() >= 2) {
    RunRequest run{words[0], words[1], request.value == kRunShell};
    for (std::string_view variable : std::span(words).subspan(2)) {
      const std::string name(take_until(variable, '='));
      run.variables[name] = variable;
    }
    return handlers_.admit(process, run);
  }
  // Games take data from the other members, so no game may manage a room.
  if (request.value == kRoomCommand && !shares_user_namespace(process)) {
    throw CommandError(
        "a program inside a room or a sandbox may not manage a room, so nothing was done. Type the command "
        "in another terminal.");
  }
  if (request.value != kRoomCommand || words.empty()) throw CommandError(std::string(kUnknownRequest));
  return handlers_.command(words);
}

std::vector<OpenRoom> OpenRoom::connect_to_all() {
  std::vector<OpenRoom> rooms;
  for (RoomConnection& connection : connect_to_rooms(kRequestSuffix)) {
    if (!connection.socket || own_peer(connection.socket.get()))
      rooms.push_back(OpenRoom(std::move(connection)));
  }
  std::ranges::sort(rooms, {},
                    [](const OpenRoom& room) { return std::pair(room.process_.size(), room.process_); });
  return rooms;
}

void OpenRoom::read_offer() {
  auto message = channel_.fd() >= 0 && channel_.ready(kOfferTimeoutMs) ? channel_.receive() : std::nullopt;
  if (!message || message->value != kRequestVersion || message->fds.size() != RoomNamespaces::kCount) return;
  std::vector<std::string> words = split_words(message->text);
  words.resize(2);
  offer_ = RoomOffer{words[0], words[1], RoomNamespaces(std::move(message->fds))};
}

void OpenRoom::enter(const RunRequest& request) const {
  if (!offer_) throw silence();
  try {
    offer_->namespaces.enter();
  } catch (const std::system_error& failure) {
    throw CommandError(std::string(failure.what()) +
                       ", so the game was not started. Start 'relan run' from an ordinary terminal, not in a "
                       "sandbox or another room.");
  }
  std::vector<std::string> words{request.program, request.wine_prefix};
  for (const auto& [name, value] : request.variables)
    words.push_back(std::string(name).append("=").append(value));
  const std::string warning =
      call({.value = request.is_shell ? kRunShell : kRunGame, .text = join_words(words)});
  if (!warning.empty()) print_notice(warning);
}

std::string OpenRoom::ask(const std::vector<std::string>& words) const {
  if (!offer_) throw silence();
  const std::string text = join_words(words);
  if (text.size() > kMaxCommandText)
    throw CommandError("the command is too long, so nothing was done. Check its arguments.");
  return call({.value = kRoomCommand, .text = text});
}

CommandError OpenRoom::silence() const {
  return CommandError(
      "the room of process " + process_ +
      " does not answer. If that relan is stopped, continue it with fg. If it has ended, or is "
      "of another version, join the room again.");
}

std::string OpenRoom::call(const SupervisorMessage& request) const {
  channel_.send(request);
  auto reply = channel_.ready(kAnswerTimeoutMs) ? channel_.receive() : std::nullopt;
  if (!reply) throw silence();
  if (reply->value != 0) throw CommandError(reply->text, reply->value);
  return std::move(reply->text);
}

}  // namespace relan::launcher

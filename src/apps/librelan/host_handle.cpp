#include "apps/librelan/host_handle.h"

#include "apps/messages/lan_messages.h"
#include "core/winsock/lansim.h"

namespace relan::librelan {
namespace {

using Answer = Runtime::Answer;

void notify(const std::string& text) { runtime().notify(text); }

// The player's switch, or failing that the port's own choice.
winsock::Setting look_up(const relan_host_options& options, std::string_view key) {
  winsock::Setting setting;
  if (options.prefix != nullptr) setting = platform::read_setting(options.prefix, key);
  const bool names_relay = key == "URL" && options.prefix != nullptr &&
                           !trim(platform::read_setting(options.prefix, "RELAY").value).empty();
  if (!trim(setting.value).empty() || names_relay) return setting;
  const std::array<std::pair<std::string_view, const char*>, 9> fields{{{"URL", options.url},
                                                                        {"NAME", options.name},
                                                                        {"OFFLINE", options.offline},
                                                                        {"PORTMAP", options.portmap},
                                                                        {"ADAPTER_IP", options.adapter_ip},
                                                                        {"LANSIM", options.lansim},
                                                                        {"NETTRACE", options.nettrace},
                                                                        {"NETDROP", options.netdrop},
                                                                        {"ALIAS", options.alias}}};
  for (const auto& [name, value] : fields) {
    if (name == key && value != nullptr) return {to_lower(key), value};
  }
  return setting;
}

}  // namespace

uint32_t HostHandle::create(const relan_host_options& options) {
  auto read = winsock::read_switches([&](std::string_view key) { return look_up(options, key); },
                                     text_or(options.default_room, "lobby"));
  if (const auto* problem = std::get_if<std::string>(&read)) return static_cast<uint32_t>(fail(0, *problem));
  const auto machine = std::make_shared<HostHandle>(std::move(*std::get_if<winsock::Switches>(&read)));
  const uint32_t id = runtime().count(kKind) < Runtime::kMaxActive ? runtime().handles().add(machine) : 0;
  if (id == 0)
    return static_cast<uint32_t>(fail(0, "too many hosts or handles are open. Destroy one first."));
  runtime().add(machine);
  runtime().refresh();
  return id;
}

std::shared_ptr<HostHandle> HostHandle::of_this_thread() {
  const uint32_t own = platform::this_thread().host;
  return runtime().handles().find<HostHandle>(own != 0 ? own : runtime().default_host);
}

std::shared_ptr<HostHandle> HostHandle::bring_up() {
  runtime().refresh();
  if (!of_this_thread()) {
    platform::this_thread().host = 0;
    if (!of_this_thread()) runtime().default_host = create({.prefix = "RELAN_"});
  }
  auto machine = of_this_thread();
  if (!machine) {
    notify(platform::this_thread().error);
    return nullptr;
  }
  const winsock::Switches& switches = machine->host_.switches();
  if (machine->stage_ == Stage::kDown && switches.url && !switches.offline) {
    runtime().seek_permission(*switches.url);
    if (machine->stage_ == Stage::kDown) machine->stage_ = Stage::kAsking;
    runtime().refresh();
  }
  // Nothing arrives while the root of a wasm module waits.
  Scheduler& scheduler = runtime().scheduler();
  if (platform::kHasThreads || scheduler.simulating() || platform::this_thread().stack) {
    scheduler.wait([&] { return machine->has_settled(); }, kNever);
  }
  return machine;
}

HostHandle::HostHandle(winsock::Switches switches)
    : Pollable(kKind),
      network_(make_network(switches)),
      host_(std::move(switches), *network_, drops_, notify) {}

std::unique_ptr<winsock::Network> HostHandle::make_network(const winsock::Switches& switches) {
  const bool wants_own = !switches.url && !switches.offline && !runtime().scheduler().simulating();
  if (auto own = wants_own ? platform::own_network(drops_) : nullptr) {
    if (switches.netdrop) notify("the NETDROP switch is ignored: it is for a room, and no URL is set.");
    if (switches.lansim == 0) return own;
    if constexpr (platform::kHasThreads)
      return std::make_unique<winsock::LanSim>(std::move(own), switches.lansim);
  }
  if (switches.lansim != 0 && !switches.offline)
    notify("the LANSIM switch is ignored: it needs the machine's own sockets.");
  auto room = std::make_unique<winsock::RoomNetwork>(
      switches.name, switches.netdrop, drops_, [this](const lan::Notice& notice) { log_notice(notice); });
  room_ = room.get();
  return room;
}

// The log has the changes that the game can notice, and the first join only after a failure.
void HostHandle::log_notice(const lan::Notice& notice) const {
  using What = lan::MembershipChanged::What;
  const auto* change = std::get_if<lan::MembershipChanged>(&notice);
  if (change == nullptr || change->what == What::kLinkDown || change->what == What::kLinkUp) return;
  if (change->what == What::kJoined && !room_->has_failed_before()) return;
  notify(messages::describe(*change, host_.switches().url.value_or(link::Url())));
}

// A player who is being asked has a window to answer in, which the game must be free to draw.
bool HostHandle::has_settled() const { return stage_ != Stage::kUp || room_->has_settled(); }

void HostHandle::clean_up() {
  Handles& handles = runtime().handles();
  for (const uint32_t id : handles.all_of(OpenSocket::kKind)) {
    if (handles.find<OpenSocket>(id)->machine.get() == this) handles.close(id);
  }
  for (const uint32_t id : handles.all_of(Request::kKind)) {
    if (&handles.find<Request>(id)->machine == this) handles.close(id);
  }
  messages_.clear();
}

void HostHandle::post(const Message& message) {
  if (messages_.size() < kMaxMessages) return messages_.push_back(message);
  drops_.add(winsock::Drop::kMessageOverflow);
  runtime().handles().close(message.request);
}

std::optional<HostHandle::Message> HostHandle::take_message() {
  if (messages_.empty()) return std::nullopt;
  const Message message = messages_.front();
  messages_.pop_front();
  runtime().handles().close(message.request);
  return message;
}

int HostHandle::explain(char* text, size_t capacity) const {
  std::optional<link::Failure> failure = room_ != nullptr ? room_->failure() : std::nullopt;
  if (stage_ == Stage::kRefused) failure = link::Failure{link::Failure::Kind::kNotAllowed};
  return report(failure, host_.switches().url.value_or(link::Url()), text, capacity);
}

std::string HostHandle::drop_summary() const {
  return std::string(trim(drops_.summary() + (room_ != nullptr ? room_->drop_summary() : "")));
}

void HostHandle::handle_close() {
  clean_up();
  startups = 0;
  ending_ = true;
}

void HostHandle::run(Time now) {
  const auto& url = host_.switches().url;
  if (url && !ending_ && (stage_ == Stage::kAsking || stage_ == Stage::kRefused)) join_if_allowed(*url, now);
  if (room_ != nullptr) room_->run(now);
  host_.run(now);
  if (!ending_ || stage_ != Stage::kUp || host_.has_unsent()) return;
  stage_ = Stage::kLeaving;
  room_->leave();
}

void HostHandle::join_if_allowed(const link::Url& url, Time now) {
  const Answer answer = runtime().permission_for(url);
  if (answer == Answer::kAllowed) {
    stage_ = Stage::kUp;
    room_->join(Runtime::dialer(), url, now);
  } else if (answer != Answer::kAsking && std::exchange(stage_, Stage::kRefused) != Stage::kRefused) {
    notify(link::explain({link::Failure::Kind::kNotAllowed}, url));
  }
}

void HostHandle::flush(Time /*now*/) {
  if (room_ != nullptr) room_->flush();
}

Time HostHandle::next_deadline() const {
  return std::min(host_.next_deadline(), room_ != nullptr ? room_->next_deadline() : kNever);
}

bool HostHandle::is_over() const {
  return ending_ && !host_.has_unsent() && (room_ == nullptr || room_->has_left());
}

}  // namespace relan::librelan

#include "apps/librelan/host_handle.h"

#include "apps/messages/lan_messages.h"
#include "core/winsock/lansim.h"

namespace relan::librelan {
namespace {

using Answer = Runtime::Answer;

void notify(const std::string& text) { runtime().notify(text); }

// Returns the setting `key` as the player set it, or else the application's default from `options`.
// A player's RELAY setting also overrides the default URL.
winsock::SwitchValue find_switch(const relan_host_options& options, std::string_view key) {
  winsock::SwitchValue setting;
  if (options.prefix != nullptr) setting = sys::read_setting(options.prefix, key);
  const bool names_relay = key == "URL" && options.prefix != nullptr &&
                           !trim(sys::read_setting(options.prefix, "RELAY").value).empty();
  if (!trim(setting.value).empty() || names_relay) return setting;
  using Field = std::pair<std::string_view, const char*>;
  const std::array fields{Field{"URL", options.url},
                          Field{"NAME", options.name},
                          Field{"OFFLINE", options.offline},
                          Field{"PORTMAP", options.portmap},
                          Field{"ADAPTER_IP", options.adapter_ip},
                          Field{"LANSIM", options.lansim},
                          Field{"NETTRACE", options.nettrace},
                          Field{"NETDROP", options.netdrop},
                          Field{"ALIAS", options.alias}};
  for (const auto& [name, value] : fields) {
    if (name == key && value != nullptr) return {to_lower(key), value};
  }
  return setting;
}

}  // namespace

uint32_t HostHandle::create(const relan_host_options& options, WrapRoom wrap) {
  runtime().read_no_direct(options.prefix);
  auto read = winsock::read_switches([&](std::string_view key) { return find_switch(options, key); },
                                     text_or(options.default_room, "lobby"));
  if (const auto* problem = std::get_if<std::string>(&read)) return static_cast<uint32_t>(fail(0, *problem));
  const auto host = std::make_shared<HostHandle>(std::move(*std::get_if<winsock::Switches>(&read)), wrap);
  const uint32_t id = runtime().is_full(kKind) ? 0 : handles().add(host);
  if (id == 0)
    return static_cast<uint32_t>(fail(0, "too many hosts or handles are open. Destroy one first."));
  runtime().add(host);
  runtime().refresh();
  return id;
}

std::shared_ptr<HostHandle> HostHandle::of_this_thread() {
  const uint32_t own = sys::this_thread().host;
  return handles().find<HostHandle>(own != 0 ? own : runtime().default_host);
}

std::shared_ptr<HostHandle> HostHandle::ensure_started() {
  runtime().refresh();
  if (!of_this_thread()) {
    sys::this_thread().host = 0;  // the thread's own host, if any, was destroyed
    if (!of_this_thread()) runtime().default_host = create({.prefix = "RELAN_"});
  }
  auto host = of_this_thread();
  if (!host) {
    notify(sys::this_thread().error);
    return nullptr;
  }
  const winsock::Switches& switches = host->host_.switches();
  if (host->stage_ == Stage::kDown && switches.invite && !switches.offline) {
    runtime().seek_permission(switches.invite->url);
    if (host->stage_ == Stage::kDown) host->stage_ = Stage::kAsking;
    runtime().refresh();
  }
  // In wasm no data arrives while the root (main) thread blocks, so only created threads may wait.
  if (sys::kHasThreads || scheduler().simulating() || sys::this_thread().context)
    scheduler().wait([&] { return host->has_settled(); }, kNever);
  return host;
}

HostHandle::HostHandle(winsock::Switches switches, WrapRoom wrap)
    : network_(make_network(switches, wrap)), host_(std::move(switches), *network_, drops_, notify) {}

std::unique_ptr<winsock::SocketBackend> HostHandle::make_network(const winsock::Switches& switches,
                                                                 WrapRoom wrap) {
  const bool wants_real = !switches.invite && !switches.offline && !scheduler().simulating();
  if (auto own = wants_real ? sys::real_network(drops_) : nullptr) {
    if (switches.netdrop) notify("the NETDROP switch is ignored: it is for a room, and no URL is set.");
    if (switches.lansim == 0) return own;
    if constexpr (sys::kHasThreads) return std::make_unique<winsock::LanSim>(std::move(own), switches.lansim);
  }
  if (switches.lansim != 0 && !switches.offline)
    notify("the LANSIM switch is ignored: it needs the machine's own sockets.");
  auto room = std::make_unique<winsock::RoomNetwork>(
      switches.name, switches.netdrop, drops_, [this](const lan::Notice& notice) { log_notice(notice); });
  room_ = room.get();
  if (sys::kHasThreads && wrap != nullptr) return wrap(std::move(room), drops_);
  return room;
}

// Logs membership changes, but no link outages. The first join is logged only if an earlier attempt failed.
void HostHandle::log_notice(const lan::Notice& notice) const {
  using What = lan::MembershipChanged::What;
  const auto* change = std::get_if<lan::MembershipChanged>(&notice);
  if (change == nullptr || change->what == What::kLinkDown || change->what == What::kLinkUp) return;
  if (change->what == What::kJoined && !room_->has_failed_before()) return;
  notify(messages::describe(*change, host_.switches().invite.value_or(link::Invite()).url));
}

// Returns true while the player is being asked to allow the relay: the game must run to draw the prompt.
bool HostHandle::has_settled() const { return stage_ != Stage::kUp || room_->has_settled(); }

void HostHandle::clean_up() {
  for (const uint32_t id : handles().all_of(SocketHandle::kKind)) {
    if (handles().find<SocketHandle>(id)->host.get() == this) handles().close(id);
  }
  for (const uint32_t id : handles().all_of(AsyncLookup::kKind)) {
    if (&handles().find<AsyncLookup>(id)->host == this) handles().close(id);
  }
  messages_.clear();
}

void HostHandle::post(const Message& message) {
  if (messages_.size() < kMaxMessages) return messages_.push_back(message);
  drops_.add(winsock::Drop::kMessageOverflow);
  handles().close(message.request);
}

std::optional<HostHandle::Message> HostHandle::take_message() {
  if (messages_.empty()) return std::nullopt;
  const Message message = messages_.front();
  messages_.pop_front();
  handles().close(message.request);
  return message;
}

int HostHandle::explain(char* text, size_t capacity) const {
  std::optional<link::Failure> failure = room_ != nullptr ? room_->failure() : std::nullopt;
  if (stage_ == Stage::kRefused) failure = link::Failure{link::Failure::Kind::kNotAllowed};
  return write_failure(failure, host_.switches().invite.value_or(link::Invite()).url, text, capacity);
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
  const auto& invite = host_.switches().invite;
  if (invite && !ending_ && (stage_ == Stage::kAsking || stage_ == Stage::kRefused))
    join_if_allowed(*invite, now);
  if (room_ != nullptr) room_->run(now);
  host_.run(now);
  if (!ending_ || stage_ != Stage::kUp || host_.has_unsent()) return;
  stage_ = Stage::kLeaving;
  room_->leave();
}

void HostHandle::join_if_allowed(const link::Invite& invite, Time now) {
  const Answer answer = runtime().permission_for(invite.url);
  if (answer == Answer::kAllowed) {
    stage_ = Stage::kUp;
    room_->join(Runtime::network(), invite, now);
  } else if (answer != Answer::kAsking && std::exchange(stage_, Stage::kRefused) != Stage::kRefused) {
    notify(link::explain({link::Failure::Kind::kNotAllowed}, invite.url));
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

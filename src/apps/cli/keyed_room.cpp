#include "apps/cli/keyed_room.h"

#include "apps/cli/host_commands.h"
#include "apps/launcher/common/messages.h"
#include "platform/link/signed_room_name.h"
#include "platform/os/random.h"

namespace relan::cli {
namespace {

NewRoom room_of(const room::RoomSecret& secret) { return {secret.room_name(), secret}; }

// The address in an invite that is not hosted, unless that is a name.
std::optional<os::SocketAddress> named_address(const link::Invite& invite) {
  auto address = os::SocketAddress::parse(invite.url.host);
  if (address) address->set_port(invite.url.port);
  return address;
}

}  // namespace

KeyedRoom::Options KeyedRoom::first_visit(link::Invite invite) {
  return {{.invite = std::move(invite), .key = crypto::Key(os::random_bytes<crypto::kKeySize>())}};
}

KeyedRoom::KeyedRoom(Options options, launcher::LaunchOptions& launch)
    : options_(std::move(options)),
      launch_(launch),
      saver_(options_.saved, launch.typed_name(), launch.quiet) {
  launch.shared_invite = [this] { return invite().to_string(); };
  launch.room_name = [this] {
    const auto& label = options_.state.label;
    return options_.saved ? options_.saved->room.name : label ? label->name : "";
  };
  launch.handle_command = [this](const launcher::RoomCommand& command) {
    return answer_in_keyed_room(command, *this);
  };
  launch.host_address = [this]() -> std::optional<Ipv4> {
    if (!transport_->in_room()) return std::nullopt;
    return lan::address_of(transport_->host().value_or(transport_->index()));
  };
  launch.tunnel_drops = [this] { return drop_summary(); };
  launch.tunnel =
      options_.state.invite.is_hosted() ? make_tunnel(*options_.state.invite.secret, true) : nullptr;
  launch.make_transport = [this](const link::Network& network, const link::Invite& /*invite*/,
                                 const transport::ConnectionOptions& connection, Time now) {
    auto made = std::make_unique<migration::MigratingTransport>(
        shared_from_this(),
        migration::MigratingTransport::Options{network, connection, options_.state, start_, addresses_}, now);
    transport_ = made.get();
    return made;
  };
}

void KeyedRoom::join(launcher::GameSession& session) {
  session_ = &session;
  const bool is_new = !options_.state.invite.secret;
  const NewRoom room = is_new ? make_room(/*plain=*/false) : room_of(*options_.state.invite.secret);
  if (is_new) {
    start_hosting(0);
    hosting_->wait_for_router();
    options_.state.invite = hosting_->invite(room);
    options_.state.is_built_in = true;
    start_ = Start::kOpen;
  } else {
    choose_start();
  }
  // A host who asked for a saved room learns now if the room cannot be saved.
  if (options_.state.label && !options_.saved) saver_.add_now(options_.state);
  session.join(is_new ? hosting_->local_invite(room) : options_.state.invite);
  if (options_.saved && options_.saved->room.player != launch_.typed_name()) {
    const std::lock_guard lock(mutex_);
    saver_.save(options_.state);
  }
}

void KeyedRoom::choose_start() {
  const migration::RoomState& state = options_.state;
  const auto named = named_address(state.invite);
  addresses_ = state.invite.addresses;
  if (options_.saved && state.is_built_in && named && (!launch_.no_direct || launch_.runs_relay)) {
    if (addresses_.empty()) addresses_ = {named->endpoint()};
    start_ = Start::kJoinOrOpen;
    return;
  }
  // The invite of "relan host --lan" looks like one for an external relay, and its host may have changed.
  if (state.invite.is_hosted() || launch_.no_direct || !named || reach_of(*named) != Reach::kThisLan) return;
  const auto found = reach::LanSearch(state.invite.secret.value()).wait(kLanSearchTime);
  if (!found || *found == named->endpoint()) return;
  addresses_ = {*found, named->endpoint()};
  start_ = Start::kSearch;
}

void KeyedRoom::close() {
  hosting_.reset();
  for (const auto& search : searches_) {
    if (const auto running = search.lock()) running->stop();
  }
  saver_.finish();
  cleanup_->finish();
}

link::Invite KeyedRoom::invite() const {
  const std::lock_guard lock(mutex_);
  return options_.state.invite;
}

std::shared_ptr<Hosting> KeyedRoom::hosting() const {
  const std::lock_guard lock(mutex_);
  return hosting_;
}

// The DHT would see the address that --no-direct is to hide. A room that began without the DHT stays so.
bool KeyedRoom::may_go_outside() const {
  const link::Invite& invite = options_.state.invite;
  return !options_.lan_only && !launch_.no_direct && (invite.is_hosted() || !invite.secret);
}

void KeyedRoom::start_hosting(uint64_t after) {
  if (hosting_) return;
  Hosting::Options options{.listen = options_.listen, .may_go_outside = may_go_outside()};
  const auto named = named_address(options_.state.invite);
  if (!options.listen && named && named->is_loopback()) options.listen = "127.0.0.1:0";
  auto started = std::make_shared<Hosting>(options, after);
  const std::lock_guard lock(mutex_);
  hosting_ = std::move(started);
}

std::optional<IpEndpoint> KeyedRoom::open_room(const room::RoomSecret& secret, uint64_t after) try {
  start_hosting(after);
  hosting_->open_room(room_of(secret));
  return hosting_->local_address();
} catch (const std::runtime_error& error) {
  launcher::print_notice(std::string("cannot run the room's relay: ") + error.what());
  return std::nullopt;
}

void KeyedRoom::close_room(const room::RoomSecret& secret) {
  if (!hosting_) return;
  if (hosting_->has_other_room(secret.room_name())) {
    return cleanup_->add([hosting = hosting_, worker = hosting_->close_room(secret.room_name())]() mutable {
      worker.reset();
    });
  }
  const std::lock_guard lock(mutex_);
  cleanup_->add([hosting = std::move(hosting_)] {});
}

std::shared_ptr<link::Tunnel> KeyedRoom::make_tunnel(const room::RoomSecret& secret, bool is_thorough) {
  if (launch_.no_direct) return nullptr;
  std::unique_ptr<reach::GuestService> guest;
  if (is_thorough && may_go_outside()) {
    const auto print = [is_quiet = launch_.quiet || has_joined_](std::string_view line) {
      if (!is_quiet) launcher::print_notice(line);
    };
    guest = std::make_unique<reach::GuestService>(
        reach::GuestService::Options{secret, reach::DhtNodes::from_environment(), print});
  }
  auto search = std::make_shared<RelaySearch>(secret, std::move(guest), cleanup_);
  std::erase_if(searches_, [](const auto& earlier) { return earlier.expired(); });
  searches_.push_back(search);
  return search;
}

void KeyedRoom::handle_state(const migration::RoomState& state) {
  has_joined_ = true;
  const std::lock_guard lock(mutex_);
  options_.state = state;
  if (state.label) saver_.save(state);
}

void KeyedRoom::handle_event(Event event) {
  has_joined_ = true;
  update_session(event == Event::kOpened || event == Event::kTookOver);
  switch (event) {
    case Event::kOpened: return session_->announce("nobody else is in the room yet, so you are its host");
    case Event::kTookOver: return session_->announce("you are the room's host now. The invite still works.");
    case Event::kFollowed: return session_->announce("another player is the room's host now");
    case Event::kInviteChanged:
      return session_->announce("the host has changed the invite. 'relan invite' shows the new one.");
  }
}

void KeyedRoom::update_session(bool is_on_own_relay) {
  const link::Invite& invite = options_.state.invite;
  if (is_on_own_relay) return session_->handle_move(hosting_->local_invite(room_of(*invite.secret)), nullptr);
  session_->handle_move(invite, invite.is_hosted() ? make_tunnel(*invite.secret, true) : nullptr);
}

void KeyedRoom::change_invite(const std::vector<room::Index>& removed) {
  const NewRoom room = make_room(/*plain=*/false);
  const bool is_built_in = transport_->is_on_built_in_relay();
  if (is_built_in && launch_.no_direct && (!hosting_ || options_.state.invite.is_hosted())) {
    throw std::runtime_error(
        "a new invite would lead to your computer, which --no-direct is to hide, so nothing was changed. "
        "Leave and join again, and the next player becomes the host.");
  }
  if (is_built_in) start_hosting(0);
  const link::Invite invite = is_built_in ? hosting_->invite(room) : invite_on_same_relay(room);
  if (is_built_in) hosting_->replace_published(invite);
  transport_->change_invite(invite, removed, os::clock_now());
  update_session(is_built_in);
}

link::Invite KeyedRoom::invite_on_same_relay(const NewRoom& room) const {
  link::Invite invite = options_.state.invite;
  std::string& target = invite.url.target;
  const std::string old_name = invite.secret.value().room_name();
  const size_t start = target.find(old_name);
  const size_t size = std::min(target.find_first_of("/?", start), target.size()) - start;
  const bool is_signed = size != old_name.size();
  if (is_signed &&
      (!options_.token || link::sign_room(*options_.token, old_name) != target.substr(start, size))) {
    throw std::runtime_error(
        "the relay makes a room only for its password, which relan does not have. Leave, set RELAN_TOKEN, "
        "and be the first to join again.");
  }
  target.replace(start, size, is_signed ? link::sign_room(*options_.token, room.name) : room.name);
  invite.secret = room.secret;
  return invite;
}

// A guest's counters are those of the latest search that has counted anything.
std::string KeyedRoom::drop_summary() const {
  if (hosting_) return hosting_->drop_summary();
  std::string summary;
  for (const auto& search : searches_) {
    const auto running = search.lock();
    if (std::string own = running ? running->drop_summary() : ""; !own.empty()) summary = std::move(own);
  }
  return summary;
}

}  // namespace relan::cli

#include "apps/cli/hosting.h"

#include "apps/cli/firewall.h"
#include "apps/cli/listen.h"
#include "apps/cli/machine.h"
#include "apps/launcher/common/messages.h"
#include "apps/messages/invites.h"
#include "platform/os/random.h"

namespace relan::cli {
namespace {

// Seconds since 1970, and random bits that order two relays of one second. A wrong clock affects only which
// of two relays remains.
uint64_t rank_above(uint64_t after) {
  constexpr int kRandomBits = 24;
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch()).count();
  const uint64_t least =
      std::max(static_cast<uint64_t>(std::max<int64_t>(seconds, 0)) << kRandomBits, after + 1);
  return std::min(least + (os::random_number() >> (64 - kRandomBits)), migration::RelayInfo::kMaxRank);
}

link::Invite invite_at(const os::SocketAddress& address, const NewRoom& room) {
  return {messages::room_url({.host = address.host(), .port = address.port()}, room.name), room.secret};
}

}  // namespace

Hosting::Hosting(const Options& options, uint64_t after)
    : rank_(rank_above(after)),
      relay_({options.listen, options.is_keyed, options.may_go_outside && InternetHost::has_ipv6(), rank_,
              [this](const IpEndpoint& peer) {
                const reach::HostService* service = service_;
                return service != nullptr ? service->guest_behind(peer) : std::nullopt;
              }}),
      advertised_(advertised_address(relay_.address())) {
  if (options.may_go_outside && !advertised_.is_loopback())
    service_ = &internet_.emplace(relay_, rank_, advertised_).service();
}

void Hosting::open_room(const NewRoom& room) {
  if (rooms_.contains(room.name)) return;
  relay_.open_room(room);
  rooms_[room.name] = internet_ ? internet_->service().serve(room.secret.value()) : nullptr;
}

std::unique_ptr<reach::Worker> Hosting::close_room(const std::string& name) {
  relay_.close_room(name);
  auto closed = rooms_.extract(name);
  return closed ? std::move(closed.mapped()) : nullptr;
}

void Hosting::wait_for_router() {
  if (internet_) internet_->service().wait_for_mapping();
}

link::Invite Hosting::invite(const NewRoom& room) const {
  return internet_ ? link::Invite::hosted(room.secret.value(), internet_->addresses())
                   : invite_at(advertised_, room);
}

link::Invite Hosting::local_invite(const NewRoom& room) const {
  return invite_at(on_this_machine(relay_.address()), room);
}

IpEndpoint Hosting::local_address() const { return on_this_machine(relay_.address()).endpoint(); }

migration::RelayInfo Hosting::info() const {
  return {rank_, internet_ ? internet_->addresses() : std::vector{advertised_.endpoint()}};
}

void Hosting::publish(const link::Invite& invite, bool quiet) {
  const bool is_hosted = internet_ && invite.is_hosted();
  print_invite(invite, is_hosted ? "" : describe_reach(reach_of(advertised_), relay_.describe_ports()));
  if (is_hosted && !quiet) internet_->report_on(invite);
  if (relay_.address().is_loopback()) return;
  const auto& udp = relay_.udp_address();
  const FirewallState firewall =
      ask_firewall(relay_.address().port(), udp ? std::optional(udp->port()) : std::nullopt);
  // A firewall that lets only the local network in is no problem for a room on that network.
  if (firewall.has(FirewallAccess::kBlocked) || (is_hosted && firewall.has(FirewallAccess::kRestricted)))
    launcher::print_notice("warning: " + describe_firewall_problem(firewall).value() + ".");
}

std::string Hosting::drop_summary() {
  return relay_.drop_summary() + (internet_ ? internet_->service().drop_summary() : "");
}

void Hosting::serve_the_rest(launcher::GameSession& session, const std::optional<room::RoomSecret>& secret) {
  constexpr Duration kCheckInterval = std::chrono::milliseconds(50);
  const auto is_needed = [&] { return relay_.count_members() > 0 && !(secret && has_rival(*secret)); };
  if (session.terminated() || !is_needed()) return;
  launcher::print_notice(std::string("your game has ended. The relay stays up until the others have left; ") +
                         (secret ? "Ctrl-C leaves the room to them now." : "Ctrl-C closes it now."));
  const auto never = [] { return false; };
  while (is_needed() && session.run_until(never, os::clock_now() + kCheckInterval)) {
  }
}

}  // namespace relan::cli

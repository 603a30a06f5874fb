#pragma once

#include "apps/cli/background_jobs.h"
#include "apps/reach/service/guest_service.h"
#include "apps/reach/service/lan_search.h"

namespace relan::cli {

// Searches for a room's built-in relay: on the LAN and, with a GuestService, through the DHT.
class RelaySearch final : public link::Tunnel {
 public:
  // `guest` may be null. Stopping its thread may block, so that is left to `cleanup`.
  RelaySearch(const room::RoomSecret& secret, std::unique_ptr<reach::GuestService> guest,
              std::shared_ptr<BackgroundJobs> cleanup)
      : lan_(secret),
        guest_(std::move(guest)),
        tunnel_(guest_ ? guest_->tunnel() : nullptr),
        cleanup_(std::move(cleanup)) {}

  ~RelaySearch() override { stop(); }

  // Closes the tunnel, and removes any port mapping.
  void stop() {
    if (guest_) cleanup_->add([guest = std::move(guest_)] {});
  }

  Search request() override {
    Search search = tunnel_ ? tunnel_->request()
                            : Search{.obstacle = "Nobody on this LAN runs the room.", .is_hopeless = true};
    if (const auto address = lan_.poll(os::clock_now())) search.address = address;
    return search;
  }

  [[nodiscard]] std::optional<Route> route() const override {
    return tunnel_ ? tunnel_->route() : std::nullopt;
  }

  void set_rank_limit(uint64_t older_than) override {
    lan_.set_rank_limit(older_than);
    if (tunnel_) tunnel_->set_rank_limit(older_than);
  }

  void yield_to_datagrams() override {
    if (tunnel_) tunnel_->yield_to_datagrams();
  }

  void note(Event event) override {
    if (tunnel_) tunnel_->note(event);
  }

  [[nodiscard]] std::string drop_summary() const { return guest_ ? guest_->drop_summary() : ""; }

 private:
  reach::LanSearch lan_;
  std::unique_ptr<reach::GuestService> guest_;
  std::shared_ptr<link::Tunnel> tunnel_;
  std::shared_ptr<BackgroundJobs> cleanup_;
};

}  // namespace relan::cli

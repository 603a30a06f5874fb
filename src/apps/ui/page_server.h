#pragma once

#include <list>

#include "apps/library/search.h"
#include "apps/relay/server/http.h"
#include "apps/relay/server/listener.h"
#include "core/websocket/decoder.h"

namespace relan::ui {

// Serves the window's page on 127.0.0.1, and talks to each open page over a WebSocket. The page can start
// programs, so every request must name this server in Host and in any Origin. All but the page's own files
// also need this run's secret, and a client that belongs to the same user.
class PageServer : NonCopyable {
 public:
  static constexpr size_t kMaxClients = 64;  // a further one displaces the oldest that is no page
  static constexpr size_t kMaxPages = 16;
  static constexpr size_t kMaxHead = 32 * kKiB;  // with the cookies of other servers on 127.0.0.1
  static constexpr size_t kMaxMessage = 64 * kKiB;
  static constexpr size_t kMaxQueued = 16 * kMiB;  // for one page, which is closed above this
  static constexpr Duration kRequestTimeout = std::chrono::seconds(10);

  using PageId = uint64_t;

  struct Handlers {
    std::function<void(PageId)> opened;
    std::function<void(PageId, std::string_view message)> message;
    std::function<void(PageId)> closed;
    std::function<bool(const std::string& invite)> offered;  // by a second start; false refuses
    std::function<std::optional<library::Icon>(std::string_view game)> icon;
  };

  explicit PageServer(os::EventLoop& loop);  // throws std::system_error
  void set_handlers(Handlers handlers) { handlers_ = std::move(handlers); }

  // The page's address, with the secret in its fragment.
  [[nodiscard]] std::string url() const { return "http://" + authority() + "/#" + secret_; }
  // Append a game's handle. This path has a secret of its own, which only pages learn.
  [[nodiscard]] std::string icon_path() const { return "/icons/" + icon_secret_ + "/"; }

  void send(PageId page, std::string_view message);
  // Call after each wait of the loop.
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;
  [[nodiscard]] std::string drop_summary() const { return drops_.summary(); }

 private:
  struct Client {
    Client(os::Fd fd, uint16_t from, Time due) : socket(std::move(fd)), port(from), deadline(due) {}

    os::Fd socket;
    uint16_t port;
    Time deadline;
    std::optional<os::Watch> watch;
    std::string head;
    ByteQueue output;
    websocket::Decoder decoder{websocket::Decoder::Role::kServer, kMaxMessage};
    PageId page = 0;           // zero unless the client is a page
    bool is_answered = false;  // close once the output has been sent
    bool is_closed = false;
  };

  [[nodiscard]] std::string authority() const { return listener_.address().to_string(); }
  void admit(os::Fd socket, const os::SocketAddress& peer);
  void read(Client& client);
  void read_frames(Client& client, MutableBytes input);
  void answer(Client& client, std::string_view head);
  std::optional<server::HttpRefusal> open_page(Client& client, const server::UpgradeRequest& request);
  std::optional<server::HttpRefusal> serve(Client& client, const server::PlainRequest& request);
  [[nodiscard]] std::optional<server::HttpRefusal> check_names(
      const std::string& host, const std::optional<std::string>& origin) const;
  [[nodiscard]] std::optional<server::HttpRefusal> check_secret(const Client& client,
                                                                std::string_view secret) const;
  void flush(Client& client);

  os::EventLoop& loop_;
  Handlers handlers_;
  std::string secret_;
  std::string icon_secret_;
  server::Drops drops_;
  std::list<Client> clients_;  // oldest first
  PageId last_page_ = 0;
  server::TcpListener listener_;
};

// Passes `invite`, which may be empty, to the PageServer at `url`. Returns false if that does not accept it.
bool offer_invite(const std::string& url, const std::string& invite);

}  // namespace relan::ui

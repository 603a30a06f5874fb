#pragma once

#include <list>

#include "apps/relay/server/listener.h"
#include "apps/relay/server/main_thread.h"
#include "apps/relay/server/shared_state.h"
#include "core/bytes/non_copyable.h"

namespace relan::server {

// Accepts connections on one port, does the TLS and HTTP handshakes, and passes WebSocket requests to a
// handler. Answers plain HTTP requests itself.
class HttpAcceptor : NonCopyable {
 public:
  using Handler = std::function<void(PendingUpgrade)>;

  // Throws std::system_error if the address cannot be bound. With `only_path`, there is no TLS, and every
  // WebSocket request is treated as a request for that path.
  HttpAcceptor(MainThread& thread, SharedState& shared, const os::SocketAddress& address, Handler handler,
               std::string only_path = {});
  ~HttpAcceptor();

  void handle_timeout();
  [[nodiscard]] Time next_deadline() const;

  // Affects only new connections.
  void set_tls(link::TlsContext tls) { tls_ = std::move(tls); }
  void close();

  [[nodiscard]] const os::SocketAddress& address() const { return listener_.address(); }
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  struct Client;

  void admit(os::Fd socket, os::SocketAddress peer);
  [[nodiscard]] bool is_proxy(const os::SocketAddress& peer) const;
  void claim_place(Client& client, const ShareKey& address);
  void identify(Client& client, std::string_view forwarded_for);
  void on_ready(Client& client);
  bool start_tls(Client& client);
  // Returns false if `client` has been destroyed.
  bool read_request(Client& client, ByteView input);
  void serve(Client& client, PlainRequest request, ByteView rest);  // `rest` is the input after the head
  void read_body(Client& client, ByteView input);
  void refuse(Client& client, const HttpRefusal& refusal);
  void flush(Client& client);
  void close_client(Client& client);
  void remove(Client& client);

  MainThread& thread_;
  os::EventLoop& loop_ = thread_.loop;
  SharedState& shared_;
  Handler handler_;
  std::string only_path_;
  std::optional<link::TlsContext> tls_;
  Drops drops_;
  std::list<Client> clients_;  // oldest first, so also by deadline
  Bytes buffer_;
  TcpListener listener_;
};

}  // namespace relan::server

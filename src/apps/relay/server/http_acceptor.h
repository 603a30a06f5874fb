#pragma once

#include <list>

#include "apps/relay/server/common.h"
#include "apps/relay/server/http.h"
#include "apps/relay/server/listener.h"
#include "core/bytes/non_copyable.h"

namespace relan::server {

// Takes connections through TLS and HTTP, up to the point where their room is known, and serves pages.
class HttpAcceptor : NonCopyable {
 public:
  using Handler = std::function<void(Arrival)>;

  // A full relay still hears this many connections for each held seat, in case they come to resume it.
  static constexpr size_t kSparePerHold = 5;
  static constexpr size_t kMaxSpare = 1024;
  // And this many more, or a full relay would fail its health checks.
  static constexpr size_t kSpareForSite = 4;

  // Throws std::system_error if the address cannot be bound. With `only_path`, every WebSocket leads there,
  // and there is no TLS.
  HttpAcceptor(os::EventLoop& loop, SharedState& common, const os::SocketAddress& address, Handler handler,
               std::string only_path = {});
  ~HttpAcceptor();

  void handle_timeout();
  [[nodiscard]] Time next_deadline() const;

  // For new connections. The others keep the certificate that they began with.
  void set_tls(link::TlsContext tls) { tls_ = std::move(tls); }
  void close();

  [[nodiscard]] const os::SocketAddress& address() const { return listener_.address(); }
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  struct Caller;

  void admit(os::Fd socket, const os::SocketAddress& peer);
  void on_ready(Caller& caller);
  bool start_tls(Caller& caller);
  // Gives whether the caller is still ours.
  bool read_request(Caller& caller, ByteView input);
  void serve(Caller& caller, PlainRequest request, ByteView rest);
  void read_body(Caller& caller, ByteView input);
  void refuse(Caller& caller, const Refusal& refusal);
  void flush(Caller& caller);
  void hang_up(Caller& caller);
  void forget(Caller& caller);

  os::EventLoop& loop_;
  SharedState& common_;
  Handler handler_;
  std::string only_path_;
  std::optional<link::TlsContext> tls_;
  Drops drops_;
  std::list<Caller> callers_;    // oldest first, so also by deadline
  std::vector<Caller*> spares_;  // those of them that came when the relay was full
  Bytes buffer_;
  TcpListener listener_;
};

}  // namespace relan::server

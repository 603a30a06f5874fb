// Of <relan/winsock.h>: the getXbyY calls, both those that block and those that post a message.
#include "apps/librelan/wsa_names.h"

#include "core/winsock/entries.h"

namespace relan::librelan {
namespace {

using Names = winsock::Host::Names;

// A question whose arguments have been copied. It writes its answer to the buffer as lay_out() does.
using Layout = std::function<size_t(MutableBytes)>;
using Question = std::function<Result<Layout>(HostHandle&)>;

template <typename Entry>
Result<Layout> answer(std::optional<Entry> entry) {
  if (!entry) return Error{RELAN_WSANO_DATA};
  return Layout([found = std::move(*entry)](MutableBytes buffer) { return winsock::lay_out(found, buffer); });
}

Question host_by_name(const char* name) {
  return [text = std::string(text_or(name))](HostHandle& machine) -> Result<Layout> {
    auto names = look_up(machine, text);
    return names.error != 0 ? Error{names.error} : answer(std::optional(std::move(names.value)));
  };
}

Question host_by_address(const char* bytes, int size, int family) {
  return
      [given = winsock::load<uint32_t>(view_of(bytes, size)), family](HostHandle& machine) -> Result<Layout> {
        if (family != RELAN_AF_INET) return Error{RELAN_WSAEAFNOSUPPORT};
        if (!given) return Error{RELAN_WSAEFAULT};
        const Ipv4 address = winsock::from_windows(*given);
        auto name = machine.host().name_of(address);
        if (!name && machine.host().network().uses_resolver()) {
          const Unlocked unlocked;
          name = platform::resolve_address(address);
        }
        return name ? answer(std::optional(Names{*name, {address}})) : Error{RELAN_WSAHOST_NOT_FOUND};
      };
}

template <typename Entry>
Question known(std::optional<Entry> entry) {
  return [entry](HostHandle& /*machine*/) { return answer(entry); };
}

Question service_by_name(const char* name, const char* protocol) {
  return known(winsock::find_service(text_or(name), text_or(protocol)));
}

Question service_by_port(int port, const char* protocol) {
  return known(winsock::find_service(winsock::swapped(static_cast<uint16_t>(port)), text_or(protocol)));
}

Question protocol_by_name(const char* name) { return known(winsock::find_protocol(text_or(name))); }
Question protocol_by_number(int number) { return known(winsock::find_protocol(number)); }

template <typename Entry, typename... Arguments>
Entry* ask(Bytes Thread::* storage, Question (*make)(Arguments...), Arguments... arguments) {
  return machine_call<Entry*>(nullptr, [&](const auto& machine) -> Result<Entry*> {
    const auto layout = make(arguments...)(*machine);
    if (layout.error != 0) return Error{layout.error};
    // It does not move for a later answer of an ordinary size, since games keep the pointer.
    Bytes& buffer = platform::this_thread().*storage;
    buffer.resize(std::max({buffer.size(), kKiB, layout.value({})}));
    layout.value(buffer);
    return reinterpret_cast<Entry*>(buffer.data());
  });
}

struct Delivery {
  void* window = nullptr;
  uint32_t message = 0;
  MutableBytes buffer;
};

void complete(HostHandle& machine, const Question& question, const Delivery& delivery, uint32_t id) {
  const auto layout = question(machine);
  const auto request = runtime().handles().find<Request>(id);
  if (!request) return;
  request->done = true;
  const size_t size = layout.error == 0 ? layout.value(delivery.buffer) : 0;
  const int error = size > delivery.buffer.size() ? RELAN_WSAENOBUFS : layout.error;
  machine.post({{delivery.window, delivery.message, id, error << 16 | static_cast<uint16_t>(size)}, id});
}

// Only the system's resolver takes time, and then a thread waits for it.
bool start(const std::shared_ptr<HostHandle>& machine, const Question& question, const Delivery& delivery,
           uint32_t id) {
  if constexpr (platform::kHasThreads) {
    if (machine->host().network().uses_resolver()) {
      const auto thread = std::make_shared<Thread>();
      thread->body = [=, weak = std::weak_ptr(machine)] {
        return call(0U, [&] {
          if (const auto alive = weak.lock()) complete(*alive, question, delivery, id);
          return 0U;
        });
      };
      const uint32_t handle = runtime().scheduler().start(thread, 0);
      runtime().handles().close(handle);
      return handle != 0;
    }
  }
  complete(*machine, question, delivery, id);
  return true;
}

template <typename... Arguments>
relan_handle ask_later(const Delivery& delivery, Question (*make)(Arguments...), Arguments... arguments) {
  return machine_call<void*>(nullptr, [&](const auto& machine) -> Result<void*> {
    if (delivery.window == nullptr) return Error{RELAN_WSAEINVAL};
    const uint32_t id = runtime().handles().add(std::make_shared<Request>(*machine));
    if (id != 0 && start(machine, make(arguments...), delivery, id)) return handle_of(id);
    runtime().handles().close(id);
    return Error{RELAN_WSAEWOULDBLOCK};
  });
}

}  // namespace

Result<Names> look_up(HostHandle& machine, std::string_view name) {
  Names names = machine.host().look_up(name);
  int error = names.addresses.empty() ? RELAN_WSAHOST_NOT_FOUND : 0;
  if (error != 0 && machine.host().network().uses_resolver()) {
    const Unlocked unlocked;
    auto resolved = platform::resolve(names.name);
    names.addresses = std::move(resolved.value);
    error = resolved.error;
  }
  machine.host().trace_lookup(name, names);
  if (error != 0) return Error{error};
  return names;
}

}  // namespace relan::librelan

using namespace relan::librelan;

int relan_gethostname(char* name, int capacity) {
  return machine_call<int>(RELAN_SOCKET_ERROR, [&](const auto& machine) -> Result<int> {
    const std::string own = machine->host().name();
    if (space_of(name, capacity).size() <= own.size()) return Error{RELAN_WSAEFAULT};
    write_text(own, name, own.size() + 1);
    return 0;
  });
}

relan_hostent* relan_gethostbyname(const char* name) {
  return ask<relan_hostent>(&Thread::host_entry, host_by_name, name);
}

relan_hostent* relan_gethostbyaddr(const char* address, int size, int family) {
  return ask<relan_hostent>(&Thread::host_entry, host_by_address, address, size, family);
}

relan_servent* relan_getservbyname(const char* name, const char* protocol) {
  return ask<relan_servent>(&Thread::service_entry, service_by_name, name, protocol);
}

relan_servent* relan_getservbyport(int port, const char* protocol) {
  return ask<relan_servent>(&Thread::service_entry, service_by_port, port, protocol);
}

relan_protoent* relan_getprotobyname(const char* name) {
  return ask<relan_protoent>(&Thread::protocol_entry, protocol_by_name, name);
}

relan_protoent* relan_getprotobynumber(int number) {
  return ask<relan_protoent>(&Thread::protocol_entry, protocol_by_number, number);
}

relan_handle relan_WSAAsyncGetHostByName(void* window, uint32_t message, const char* name, char* buffer,
                                         int capacity) {
  return ask_later({window, message, space_of(buffer, capacity)}, host_by_name, name);
}

relan_handle relan_WSAAsyncGetHostByAddr(void* window, uint32_t message, const char* address, int size,
                                         int family, char* buffer, int capacity) {
  return ask_later({window, message, space_of(buffer, capacity)}, host_by_address, address, size, family);
}

relan_handle relan_WSAAsyncGetServByName(void* window, uint32_t message, const char* name,
                                         const char* protocol, char* buffer, int capacity) {
  return ask_later({window, message, space_of(buffer, capacity)}, service_by_name, name, protocol);
}

relan_handle relan_WSAAsyncGetServByPort(void* window, uint32_t message, int port, const char* protocol,
                                         char* buffer, int capacity) {
  return ask_later({window, message, space_of(buffer, capacity)}, service_by_port, port, protocol);
}

relan_handle relan_WSAAsyncGetProtoByName(void* window, uint32_t message, const char* name, char* buffer,
                                          int capacity) {
  return ask_later({window, message, space_of(buffer, capacity)}, protocol_by_name, name);
}

relan_handle relan_WSAAsyncGetProtoByNumber(void* window, uint32_t message, int number, char* buffer,
                                            int capacity) {
  return ask_later({window, message, space_of(buffer, capacity)}, protocol_by_number, number);
}

int relan_WSACancelAsyncRequest(relan_handle request) {
  return machine_call<int>(RELAN_SOCKET_ERROR, [&](const auto& /*machine*/) -> Result<int> {
    const auto found = runtime().handles().find<Request>(id_of(request));
    if (!found || found->done) return Error{found ? RELAN_WSAEALREADY : RELAN_WSAEINVAL};
    runtime().handles().close(id_of(request));
    return 0;
  });
}

#include "apps/launcher/linux/bus_bridge.h"

#include <poll.h>

#include <array>
#include <map>
#include <vector>

#include "platform/os/library.h"

namespace relan::launcher {
namespace {

constexpr std::array kBridgedServices{
    "org.freedesktop.RealtimeKit1",  // thread priorities; only the calls that name a process work
    "org.freedesktop.UPower",        // batteries
    "org.freedesktop.login1",        // keeping the machine awake
    "org.freedesktop.UDisks2",       // Wine's drives
    "org.freedesktop.Accounts",      // Flatpak's parental controls
    "org.freedesktop.timedate1",     // the time zone
    "org.bluez",                     // Bluetooth controllers
};
// For each service. Beyond this, the oldest call gets no reply.
constexpr size_t kMaxUnansweredCalls = 1024;

// The part of libdbus that the bridge uses. Its objects are opaque and its ABI is frozen, so the build needs
// no header. Every DBusError argument is null, and an int is a boolean unless it is a type.
struct Dbus : os::Library {
  struct Connection;
  struct Message;
  enum Type : uint8_t { kCall = 1, kReturn, kError, kSignal };

  Dbus() : Library({"libdbus-1.so.3"}) {}

  template <typename Function>
  struct Import {
    Import(Dbus* library, const char* name) : function(library->find<Function>(name)) {}
    auto operator()(auto... arguments) const { return function(arguments...); }
    Function* function;
  };

  Import<Connection*(const char*, void*)> open{this, "dbus_connection_open_private"};
  Import<int(Connection*, void*)> say_hello{this, "dbus_bus_register"};
  Import<int(Connection*, const char*, unsigned, void*)> request_name{this, "dbus_bus_request_name"};
  Import<void(Connection*, const char*, void*)> add_match{this, "dbus_bus_add_match"};
  Import<int(Connection*, int*)> get_fd{this, "dbus_connection_get_unix_fd"};
  Import<int(Connection*, int)> read_write{this, "dbus_connection_read_write"};
  Import<Message*(Connection*)> pop{this, "dbus_connection_pop_message"};
  Import<int(Connection*, Message*, uint32_t*)> send{this, "dbus_connection_send"};
  Import<void(Connection*)> flush{this, "dbus_connection_flush"};
  Import<Message*(const Message*)> copy{this, "dbus_message_copy"};
  Import<void(Message*)> release{this, "dbus_message_unref"};
  Import<int(Message*)> type{this, "dbus_message_get_type"};
  Import<int(Message*)> wants_no_reply{this, "dbus_message_get_no_reply"};
  Import<const char*(Message*)> sender{this, "dbus_message_get_sender"};
  Import<uint32_t(Message*)> serial{this, "dbus_message_get_serial"};
  Import<uint32_t(Message*)> reply_serial{this, "dbus_message_get_reply_serial"};
  Import<int(Message*, uint32_t)> set_reply_serial{this, "dbus_message_set_reply_serial"};
  Import<int(Message*, const char*)> set_destination{this, "dbus_message_set_destination"};
};

// One service, with a connection to each bus. A client may address the connection instead of the service's
// name, and takes the connection as the sender of signals, so services cannot share connections.
class BridgedService {
 public:
  BridgedService(const Dbus& dbus, const char* name, const std::string& room_bus)
      : dbus_(dbus), name_(name), room_(connect(room_bus)) {
    if (room_ != nullptr) dbus_.request_name(room_, name_, 0U, nullptr);
  }

  // Returns false if either bus cannot be reached.
  bool connect_to_machine(const std::string& machine_bus) {
    if (room_ == nullptr) return false;
    machine_ = connect(machine_bus);
    if (machine_ == nullptr) return false;
    dbus_.add_match(machine_, ("type='signal',sender='" + std::string(name_) + "'").c_str(), nullptr);
    dbus_.flush(machine_);
    return true;
  }

  void add_descriptors(std::vector<pollfd>& waiting) const {
    for (Dbus::Connection* connection : {room_, machine_}) {
      pollfd entry{.fd = -1, .events = POLLIN};
      dbus_.get_fd(connection, &entry.fd);
      waiting.push_back(entry);
    }
  }

  // Forwards what has arrived. Returns false once either bus has closed.
  bool run() {
    if (dbus_.read_write(room_, 0) == 0 || dbus_.read_write(machine_, 0) == 0) return false;
    // Sending also reads, and poll() does not report what libdbus has already read.
    for (bool has_forwarded = true; has_forwarded;) {
      Dbus::Message* const from_room = dbus_.pop(room_);
      Dbus::Message* const from_machine = dbus_.pop(machine_);
      has_forwarded = from_room != nullptr || from_machine != nullptr;
      if (from_room != nullptr) handle_from_room(from_room);
      if (from_machine != nullptr) handle_from_machine(from_machine);
    }
    return true;
  }

 private:
  struct Caller {
    std::string name;
    uint32_t serial = 0;
  };

  [[nodiscard]] Dbus::Connection* connect(const std::string& address) const {
    Dbus::Connection* const connection = dbus_.open(address.c_str(), nullptr);
    return connection != nullptr && dbus_.say_hello(connection, nullptr) != 0 ? connection : nullptr;
  }

  void handle_from_room(Dbus::Message* message) {
    const char* const sender = dbus_.sender(message);
    if (dbus_.type(message) == Dbus::kCall && sender != nullptr) {
      const uint32_t serial = send_copy(machine_, message, name_, 0);
      if (dbus_.wants_no_reply(message) == 0) callers_[serial] = {sender, dbus_.serial(message)};
      if (callers_.size() > kMaxUnansweredCalls) callers_.erase(callers_.begin());
    }
    dbus_.release(message);
  }

  void handle_from_machine(Dbus::Message* message) {
    const int type = dbus_.type(message);
    const char* const sender = dbus_.sender(message);
    if (type == Dbus::kReturn || type == Dbus::kError) {
      if (const auto caller = callers_.extract(dbus_.reply_serial(message)))
        send_copy(room_, message, caller.mapped().name.c_str(), caller.mapped().serial);
    } else if (type == Dbus::kSignal && sender != nullptr && sender[0] == ':') {  // not from the bus itself
      send_copy(room_, message, nullptr, 0);
    }
    dbus_.release(message);
  }

  // Returns the copy's serial number. Waits until the copy is written, so that no queue grows.
  uint32_t send_copy(Dbus::Connection* connection, Dbus::Message* message, const char* destination,
                     uint32_t reply_serial) const {
    uint32_t serial = 0;
    Dbus::Message* const copy = dbus_.copy(message);
    if (copy == nullptr) return serial;
    if (dbus_.set_destination(copy, destination) != 0 &&
        (reply_serial == 0 || dbus_.set_reply_serial(copy, reply_serial) != 0))
      dbus_.send(connection, copy, &serial);
    dbus_.release(copy);
    dbus_.flush(connection);
    return serial;
  }

  const Dbus& dbus_;
  const char* name_;
  Dbus::Connection* room_;
  Dbus::Connection* machine_ = nullptr;
  std::map<uint32_t, Caller> callers_;  // by the serial number of the call on the machine's bus
};

}  // namespace

void run_bus_bridge(const std::string& room_bus, const std::string& machine_bus, os::Fd ready) {
  const Dbus dbus;
  if (!dbus.is_complete()) return;
  std::vector<BridgedService> services;
  services.reserve(kBridgedServices.size());
  for (const char* name : kBridgedServices) services.emplace_back(dbus, name, room_bus);
  ready.reset();

  std::vector<pollfd> waiting;
  for (BridgedService& service : services) {
    if (!service.connect_to_machine(machine_bus)) return;
    service.add_descriptors(waiting);
  }
  do {
    for (BridgedService& service : services) {
      if (!service.run()) return;
    }
  } while (poll(waiting.data(), waiting.size(), -1) >= 0 || errno == EINTR);
}

}  // namespace relan::launcher

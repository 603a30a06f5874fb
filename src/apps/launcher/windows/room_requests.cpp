// The part of WindowsSession that answers "relan run", "relan invite" and "relan remove". A request and its
// reply are JSON objects. The request's "do" is one of these, and a refusal has only an "error":
//
//   describe                         replies with "room_name" and "member"
//   run: process, name, steam_ports  puts a suspended process into the room. `process` is the client's handle
//   command: words                   replies with "text"
#include <boost/json/serialize.hpp>

#include "apps/launcher/common/error.h"
#include "apps/launcher/windows/windows_session.h"

namespace relan::launcher {

std::string WindowsSession::answer_request(const std::string& text, DWORD client) {
  boost::json::object reply;
  try {
    const boost::json::object request = parse_json_object(text).value_or(boost::json::object());
    if (text_in(request, "do") == "run") {
      add_game(request, client);
    } else {
      reply = tasks_.call([&] { return answer_on_loop(request); });
    }
  } catch (const std::future_error&) {
    reply["error"] = "the room is closing";
  } catch (const std::exception& error) {
    reply["error"] = error.what();
  }
  return boost::json::serialize(reply);
}

boost::json::object WindowsSession::answer_on_loop(const boost::json::object& request) {
  const std::string action = text_in(request, "do");
  const std::vector<std::string> words = texts_in(request, "words");
  boost::json::object reply;
  with_node([&](lan::LanNode& node) {
    if (action == "describe") {
      reply = {{"room_name", options_.room_name ? options_.room_name() : ""},
               {"member", describe_self(node)}};
    } else if (action == "command" && !words.empty()) {
      reply["text"] = options_.handle_command({words, node.stack().directory(), shared_invite()});
    } else {
      throw CommandError(std::string(kUnknownRequest));
    }
  });
  return reply;
}

// The client passes a handle, and not a pid, so that it can add only a process that it controls itself.
void WindowsSession::add_game(const boost::json::object& request, DWORD client) {
  std::vector<uint16_t> ports;
  for (const boost::json::value& port : request.at("steam_ports").as_array())
    ports.push_back(port.to_number<uint16_t>());
  const os::Handle owner(OpenProcess(PROCESS_DUP_HANDLE, FALSE, client));
  if (!owner)
    throw std::runtime_error("it runs as an administrator, and the room does not. Start both the same way");
  if (windows::BrokerClient::count() == 0) windows::BrokerClient::any_used_network = false;
  const auto game = windows::BrokerClient::adopt(
      os::copy_handle(owner.get(), os::handle_from(request.at("process").to_number<uint32_t>())),
      windows::DllLoading::kInjectAndGuard);
  tasks_.call([&] {
    adopted_ = game;
    steam_deadline_.reset();
    added_.push_back({text_in(request, "name"), game});
    with_node([&](lan::LanNode& node) {
      gateway().allow_local(ports);
      list_programs(node);
    });
  });
}

void WindowsSession::close_requests() {
  tasks_.close();  // the pipe's thread may be waiting for a task
  request_pipe_.reset();
}

}  // namespace relan::launcher

#pragma once

#include "service/common.h"
#include "service/http.h"

namespace relan::service {

// Something other than rooms, at reserved paths. It runs on the gate's loop.
class Service {
 public:
  Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  virtual ~Service() = default;

  // A path has no slash at either end.
  [[nodiscard]] virtual bool serves(std::string_view path) const = 0;
  // With a refusal, it only answers with that.
  virtual void adopt(Arrival arrival, std::optional<Refusal> refusal) = 0;
};

}  // namespace relan::service

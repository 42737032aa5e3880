// The part of the Compute Engine API that vm-gce uses. Every call may throw ApiError.
#pragma once

#include <optional>

#include "plugins/vm-gce/api.hpp"

namespace sluice::gce {

struct InstanceName {
  std::string zone;
  std::string name;

  auto operator<=>(const InstanceName&) const = default;
};

struct Instance {
  std::string id;
  std::string status;
  std::string internal_address;
  std::string external_address;

  bool starting() const { return status == "PROVISIONING" || status == "STAGING"; }
  bool running() const { return status == "RUNNING"; }
};

// Something that the service has accepted and may yet fail to do.
struct Pending {
  std::string action;
  std::string scope;
  std::string reply;
};

struct SerialOutput {
  std::string contents;
  int64_t start = 0;
  int64_t next = 0;
};

// A view of one project, for one caller: its waits end with `cancellation`.
class Compute {
 public:
  Compute(Api& api, const std::string& endpoint, const std::string& project,
          Cancellation cancellation);

  void finish(const Pending& pending) const;

  // `body` is the instance or image as JSON.
  Pending insert(const InstanceName& instance, const std::string& body) const;
  Pending reset(const InstanceName& instance) const;
  Pending remove(const InstanceName& instance) const;
  std::optional<Instance> find(const InstanceName& instance) const;
  // In every zone. `unreachable` gets the zones that could not be searched.
  std::vector<InstanceName> labelled(const std::string& key, const std::string& value,
                                     std::vector<std::string>& unreachable) const;
  // Whether there is an operation of this type, such as "compute.instances.preempted", on it.
  bool befell(const InstanceName& instance, const std::string& id, const std::string& type) const;
  // The offset that follows all output so far.
  int64_t serial_end(const InstanceName& instance) const;
  // One try.
  SerialOutput serial_output(const InstanceName& instance, int64_t start) const;

  Pending insert_image(const std::string& name, const std::string& body) const;
  Pending remove_image(const std::string& name) const;
  // Empty if there is no such image.
  std::string image_status(const std::string& name) const;

 private:
  Pending change(const std::string& action, const std::string& method, const std::string& scope,
                 const std::string& path, const std::string& body = {}) const;
  std::optional<HttpReply> get(const std::string& what, const std::string& path) const;
  template <class Page>
  std::vector<Page> list(const std::string& path, const std::string& filter) const;

  Api& api_;
  std::string base_;
  Cancellation cancellation_;
};

}  // namespace sluice::gce

// A stand-in for Compute Engine, Cloud Storage, the token service and the metadata server, on
// loopback. A request that breaks their contract, or that could leak an instance, fails the test.
#pragma once

#include <list>

#include "tests/gce/accounts.hpp"
#include "tests/gce/instances.hpp"

namespace httplib {
class Server;
struct Request;
}  // namespace httplib

namespace sluice::testing::gce {

// Strikes the first request that matches, once.
struct Fault {
  std::string pattern;  // For "METHOD /path".
  // Without a refusal, the request is served and the reply is lost.
  std::optional<Refusal> refusal;
};

class StandIn {
 public:
  struct Cloud {
    explicit Cloud(int port);

    std::string url;
    Accounts accounts;
    Operations operations;
    Images images;
    Instances instances;
    std::list<Fault> faults;
  };

  // Keeps requests out while a test looks at the cloud or changes it.
  struct Locked {
    std::unique_lock<std::mutex> lock;
    Cloud& cloud;

    Cloud* operator->() const { return &cloud; }
  };

  StandIn();
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  Locked operator->() { return {std::unique_lock(mutex_), cloud_}; }
  // Whether the condition came to hold within some minutes.
  bool await(const std::function<bool(Cloud&)>& condition);

  // A vm-gce component that leads here and nowhere else. Its key and workdir go in `folder`.
  json::object component(const TempDir& folder, const json::object& changes = {});

 private:
  // Nothing if the reply is to be lost.
  std::optional<Answer> answer(const httplib::Request& request);
  Answer serve(const httplib::Request& request);

  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::mutex mutex_;
  Cloud cloud_;
  std::vector<Route> routes_;
  std::thread listener_;
};

}  // namespace sluice::testing::gce

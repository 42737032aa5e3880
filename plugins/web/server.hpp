// A read-only HTTP server whose answers are made on the loop.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "sluice/address.hpp"
#include "sluice/task.hpp"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace sluice::web {

using Query = std::map<std::string, std::string>;

struct Route {
  std::string type;
  // An exception gives status 503, with its message.
  std::function<Task<std::string>(Query)> answer;
  bool inline_code = false;  // The page carries its own scripts and styles.
};

class Server {
 public:
  // Port 0 is any that is free. `routes` are by exact path. `names` are the further names that a
  // Host header may give.
  Server(Context& context, const Address& address, std::vector<std::string> names,
         std::map<std::string, Route> routes);
  ~Server();

  int port() const { return port_; }

 private:
  void serve(const httplib::Request& request, httplib::Response& response);
  std::string answer_on_loop(const Route& route, Query query);

  Context& context_;
  std::vector<std::string> names_;
  std::map<std::string, Route> routes_;
  std::unique_ptr<httplib::Server> http_;
  int port_ = 0;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> closed_ = false;
  std::thread thread_;
  Jobs jobs_{context_};
};

}  // namespace sluice::web

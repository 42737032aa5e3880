// One HTTP exchange, through libcurl.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sluice/backend/cancellation.hpp"

namespace sluice::gce {

using namespace backend;
using namespace std::chrono_literals;

struct HttpRequest {
  std::string method;
  std::string url;
  std::string body;
  std::vector<std::string> headers;
  std::chrono::seconds timeout = 60s;
  // Once sent, it is seen through even if cancelled, so that its effect is not left in doubt.
  bool must_finish = false;
  bool direct = false;  // Not through a proxy.
};

struct HttpReply {
  long status = 0;  // 0 if none came; `body` then says why.
  std::string body;
  std::map<std::string, std::string> headers;  // By lower-case name.
};

std::string url_escape(std::string_view text);
// "a=1&b=2", escaped, without the pairs whose value is empty.
std::string url_query(const std::vector<std::pair<std::string, std::string>>& pairs);
// Whether a secret may be sent there: by HTTPS, or on loopback.
bool is_private_url(const std::string& url);

// Keeps connections open between requests. Any thread may use it.
class Http {
 public:
  Http();
  HttpReply send(const HttpRequest& request, const Cancellation& cancellation);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;
  Handle take_handle();

  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace sluice::gce

#include "plugins/vm-gce/http.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <boost/algorithm/string/case_conv.hpp>

namespace sluice::gce {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

size_t collect_body(char* bytes, size_t /*one*/, size_t size, void* text) {
  constexpr size_t kLimit = 64 << 20;
  auto& body = *static_cast<std::string*>(text);
  return body.append(bytes, size).size() > kLimit ? 0 : size;
}

int abort_if_cancelled(void* cancellation, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const Cancellation*>(cancellation)->cancelled() ? 1 : 0;
}

std::string url_part(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  curl_url_get(parsed.get(), part, &text, 0);
  return text != nullptr ? CurlText(text, curl_free).get() : "";
}

bool is_loopback(const std::string& url) {
  const std::string host = url_part(url, CURLUPART_HOST);
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

void read_headers(CURL* curl, HttpReply& reply) {
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    reply.headers[boost::to_lower_copy(std::string(header->name))] = header->value;
  }
}

}  // namespace

std::string url_escape(std::string_view text) {
  const std::string terminated(text);
  return CurlText(curl_easy_escape(nullptr, terminated.c_str(), 0), curl_free).get();
}

std::string url_query(const std::vector<std::pair<std::string, std::string>>& pairs) {
  std::string query;
  for (const auto& [name, value] : pairs) {
    if (!value.empty()) {
      query += (query.empty() ? "" : "&") + name + "=" + url_escape(value);
    }
  }
  return query;
}

bool is_private_url(const std::string& url) {
  const std::string scheme = url_part(url, CURLUPART_SCHEME);
  return scheme == "https" || (scheme == "http" && is_loopback(url));
}

Http::Http() { curl_global_init(CURL_GLOBAL_DEFAULT); }

Http::Handle Http::take_handle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    return {curl_easy_init(), curl_easy_cleanup};
  }
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

HttpReply Http::send(const HttpRequest& request, const Cancellation& cancellation) {
  cancellation.sleep(0s);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const std::string& header : request.headers) {
    curl_slist_append(headers.get(), header.c_str());
  }
  HttpReply reply;
  Handle handle = take_handle();
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "sluice");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 15L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, request.must_finish ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_cancelled);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &cancellation);
  if (request.method == "POST" || request.method == "PUT") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  if (request.direct || is_loopback(request.url)) {
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  }

  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_ABORTED_BY_CALLBACK) {
    throw Cancelled();
  }
  if (code != CURLE_OK) {
    return {0, curl_easy_strerror(code)};
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  read_headers(curl, reply);
  curl_easy_reset(curl);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(handle));
  return reply;
}

}  // namespace sluice::gce

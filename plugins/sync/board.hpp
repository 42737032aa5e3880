// The Redis stream that a campaign's hosts write to and read from (docs/many-hosts.md).
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "sluice/address.hpp"

struct redisContext;
struct redisReply;

namespace sluice::sharing {

struct Server {
  Address address;
  std::string user;
  std::string password;
  std::string stream;
};

struct Notice {
  std::string kind;  // "program", "crash", "reproducer" or "c_reproducer".
  std::string title;
  std::string text;
  std::string host;
  std::string id;  // Given by Redis.
};

// Redis is down, or refuses for now. The next call connects anew.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One connection. Every call blocks, for a few seconds at most.
class Board {
 public:
  explicit Board(Server server) : server_(std::move(server)) {}

  // Adds those that the stream does not hold yet. Returns the id of the stream's last entry.
  std::string post(std::span<const Notice> notices);
  // False if Redis has lost the entry, by a restart or a flush.
  bool holds(const std::string& id);
  // Waits a moment if there is nothing after `id`.
  std::vector<Notice> read_after(const std::string& id);

 private:
  using Reply = std::unique_ptr<redisReply, void (*)(void*)>;

  void connect();
  Reply command(const std::vector<std::string_view>& words);
  [[noreturn]] void give_up(const std::string& why);

  Server server_;
  std::shared_ptr<redisContext> connection_;
  bool admitted_ = false;
};

}  // namespace sluice::sharing

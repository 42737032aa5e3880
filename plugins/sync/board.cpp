#include "board.hpp"

#include <hiredis/hiredis.h>

#include "sluice/error.hpp"

namespace sluice::sharing {
namespace {

constexpr timeval kTimeout{3, 0};

// One step, so that the set of what was posted and the stream are saved, or lost, together.
constexpr std::string_view kPostScript = R"(
  for i = 1, #ARGV, 4 do
    local key = redis.sha1hex(ARGV[i] .. '\n' .. ARGV[i + 1] .. '\n' .. ARGV[i + 2])
    if redis.call('SADD', KEYS[2], key) == 1 then
      redis.call('XADD', KEYS[1], '*',
                 'kind', ARGV[i], 'title', ARGV[i + 1], 'text', ARGV[i + 2], 'host', ARGV[i + 3])
    end
  end
  return redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1))";

// A reply of another shape than expected reads as empty.
std::span<redisReply*> items(const redisReply* reply) {
  return reply != nullptr ? std::span(reply->element, reply->elements) : std::span<redisReply*>();
}

const redisReply* item(const redisReply* reply, size_t index) {
  return index < items(reply).size() ? items(reply)[index] : nullptr;
}

std::string text_in(const redisReply* reply) {
  return reply != nullptr && reply->str != nullptr ? std::string(reply->str, reply->len) : "";
}

Notice notice_in(const redisReply* entry) {
  Notice notice{.id = text_in(item(entry, 0))};
  const redisReply* fields = item(entry, 1);
  for (const auto& [name, member] : {std::pair{"kind", &Notice::kind},
                                     {"title", &Notice::title},
                                     {"text", &Notice::text},
                                     {"host", &Notice::host}}) {
    for (size_t i = 0; i < items(fields).size(); i += 2) {
      if (text_in(item(fields, i)) == name) {
        notice.*member = text_in(item(fields, i + 1));
      }
    }
  }
  return notice;
}

}  // namespace

void Board::give_up(const std::string& why) {
  const Unreachable error(why);
  connection_.reset();
  throw error;
}

void Board::connect() {
  connection_ = {
      redisConnectWithTimeout(server_.address.host.c_str(), server_.address.port, kTimeout),
      redisFree};
  if (!connection_ || connection_->err != 0) {
    give_up(connection_ ? connection_->errstr : "out of memory");
  }
  redisSetTimeout(connection_.get(), kTimeout);
  if (!server_.password.empty()) {
    command({"AUTH", server_.user, server_.password});
  }
}

Board::Reply Board::command(const std::vector<std::string_view>& words) {
  if (!connection_) {
    connect();
  }
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  Reply reply(static_cast<redisReply*>(redisCommandArgv(
                  connection_.get(), static_cast<int>(words.size()), starts.data(), sizes.data())),
              freeReplyObject);
  if (!reply) {
    give_up(connection_->errstr);
  }
  if (reply->type == REDIS_REPLY_ERROR) {
    const std::string error = text_in(reply.get());
    // Later on, a changed password must not end a campaign that has run for weeks.
    if (!admitted_ && (error.starts_with("NOAUTH") || error.starts_with("WRONGPASS"))) {
      connection_.reset();
      throw OptionError("server",
                        "Redis refuses the password, or wants one; put it in the file that "
                        "--sync-password-file names");
    }
    give_up(error);
  }
  admitted_ = true;
  return reply;
}

std::string Board::post(std::span<const Notice> notices) {
  const std::string posted = server_.stream + ":posted";
  std::vector<std::string_view> words{"EVAL", kPostScript, "2", server_.stream, posted};
  for (const Notice& notice : notices) {
    words.insert(words.end(), {notice.kind, notice.title, notice.text, notice.host});
  }
  return notice_in(item(command(words).get(), 0)).id;
}

bool Board::holds(const std::string& id) {
  return !items(command({"XRANGE", server_.stream, id, id}).get()).empty();
}

std::vector<Notice> Board::read_after(const std::string& id) {
  const Reply reply =
      command({"XREAD", "COUNT", "1000", "BLOCK", "300", "STREAMS", server_.stream, id});
  std::vector<Notice> notices;
  for (const redisReply* entry : items(item(item(reply.get(), 0), 1))) {
    notices.push_back(notice_in(entry));
  }
  return notices;
}

}  // namespace sluice::sharing

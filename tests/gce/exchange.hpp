// What the parts of the stand-in share: requests, replies, and the ways to refuse one.
#pragma once

#include <boost/json.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace sluice::testing::gce {

namespace json = boost::json;

inline const std::string kProject = "test-project";
inline const std::string kProjectPath = "/compute/v1/projects/" + kProject;
inline const std::string kNamePattern = "[a-z]([-a-z0-9]{0,61}[a-z0-9])?";

struct Call {
  std::vector<std::string> groups;  // Of the route's pattern, from 0.
  std::map<std::string, std::string> parameters;
  std::map<std::string, std::string> headers;
  std::string body;
};

struct Answer {
  json::value body = json::object();
  int status = 200;
  std::map<std::string, std::string> headers;
};

// An error that a correct client can meet.
struct Refusal {
  int status;
  std::string reason;
  std::string message;
};

// One that it cannot: the stand-in answers 400, and the test fails.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void require(bool holds, const std::string& rule);
bool matches(std::string_view text, const std::string& pattern);
// The string at a JSON pointer; empty if there is nothing.
std::string text_at(const json::value& json, const std::string& pointer);
// The object may have these members and no others.
void allow_only(const json::value& object, const std::vector<std::string>& members);

struct Route {
  std::string pattern;  // For "METHOD /path".
  std::vector<std::string> parameters;
  std::function<Answer(Call&)> serve;
};

}  // namespace sluice::testing::gce

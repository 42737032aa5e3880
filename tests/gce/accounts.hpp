// The stand-in's token service and metadata server.
#pragma once

#include <memory>

#include "tests/gce/exchange.hpp"

struct evp_pkey_st;

namespace sluice::testing::gce {

inline const std::string kTokenPrefix = "secret-token-";

class Accounts {
 public:
  explicit Accounts(std::string url) : url_(std::move(url)) {}

  std::vector<Route> routes();
  // The text of credentials files.
  std::string service_account_key();
  std::string user_credentials() const;

  void authorise(Call& call) const;
  void expire_tokens() { valid_.clear(); }

  int64_t token_life = 3600;
  int tokens_issued = 0;
  int metadata_calls = 0;

 private:
  Answer grant(bool to_user);
  void verify(const std::string& assertion) const;
  Answer metadata(Call& call);

  std::string url_;
  std::shared_ptr<evp_pkey_st> key_;
  std::map<std::string, bool> valid_;  // Whether each is a user's, who must name a quota project.
};

}  // namespace sluice::testing::gce

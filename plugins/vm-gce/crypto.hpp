// What vm-gce needs of OpenSSL.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace sluice::gce {

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);
// Without padding, as in a JWT.
std::string base64_url(std::string_view bytes);

std::string random_bytes(size_t count);
std::string random_uuid();

class Hash {
 public:
  explicit Hash(const char* algorithm);
  Hash& add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

// Empty if `pem` is not an unencrypted RSA private key.
std::string sign_rs256(std::string_view pem, std::string_view message);

// A new P-256 private key, in a form that OpenSSH reads.
std::string generate_private_key();

}  // namespace sluice::gce

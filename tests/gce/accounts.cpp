#include "tests/gce/accounts.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <ctime>

namespace sluice::testing::gce {
namespace {

const std::string kEmail = "fuzzer@" + kProject + ".iam.gserviceaccount.com";

const unsigned char* unsigned_bytes(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string decode_base64_url(std::string text) {
  require(matches(text, "[-_A-Za-z0-9]+"), "a JWT's parts are unpadded base64url");
  const size_t size = text.size() * 3 / 4;
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.resize((text.size() + 3) / 4 * 4, '=');
  std::vector<unsigned char> bytes(text.size());
  EVP_DecodeBlock(bytes.data(), unsigned_bytes(text), static_cast<int>(text.size()));
  return {bytes.data(), bytes.data() + size};
}

}  // namespace

std::string Accounts::service_account_key() {
  key_.reset(EVP_RSA_gen(1024), EVP_PKEY_free);
  const std::shared_ptr<BIO> pem(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PrivateKey(pem.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr);
  char* text = nullptr;
  const long size = BIO_get_mem_data(pem.get(), &text);
  return serialize(json::object{{"type", "service_account"},
                                {"project_id", kProject},
                                {"client_email", kEmail},
                                {"private_key_id", "key-1"},
                                {"private_key", std::string(text, size)},
                                {"token_uri", url_ + "/token"}});
}

std::string Accounts::user_credentials() const {
  return serialize(json::object{{"type", "authorized_user"},
                                {"client_id", "client"},
                                {"client_secret", "secret&=+"},
                                {"refresh_token", "1//refresh"},
                                {"quota_project_id", "billed"},
                                {"token_uri", url_ + "/token"}});
}

std::vector<Route> Accounts::routes() {
  const auto token = [this](Call& call) {
    auto& form = call.parameters;
    if (form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer") {
      verify(form["assertion"]);
      return grant(false);
    }
    require(form["grant_type"] == "refresh_token" && form["client_id"] == "client" &&
                form["client_secret"] == "secret&=+" && form["refresh_token"] == "1//refresh",
            "a refresh grant repeats the credentials file");
    return grant(true);
  };
  return {{"POST /token",
           {"grant_type", "assertion", "client_id", "client_secret", "refresh_token"},
           token},
          {"GET /computeMetadata/v1/(.*)", {}, [this](Call& call) { return metadata(call); }}};
}

void Accounts::verify(const std::string& assertion) const {
  const size_t first = assertion.find('.');
  const size_t last = assertion.rfind('.');
  const json::value header = json::parse(decode_base64_url(assertion.substr(0, first)));
  const json::value claims =
      json::parse(decode_base64_url(assertion.substr(first + 1, last - first - 1)));
  const std::string signature = decode_base64_url(assertion.substr(last + 1));
  const std::shared_ptr<EVP_MD_CTX> verifier(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestVerifyInit(verifier.get(), nullptr, EVP_sha256(), nullptr, key_.get());
  if (EVP_DigestVerify(verifier.get(), unsigned_bytes(signature), signature.size(),
                       unsigned_bytes(assertion), last) != 1) {
    throw Refusal{400, "invalid_grant", "Invalid JWT Signature."};
  }
  require(text_at(header, "/alg") == "RS256" && text_at(header, "/kid") == "key-1",
          "the JWT's header names RS256 and the key");
  require(text_at(claims, "/iss") == kEmail && text_at(claims, "/aud") == url_ + "/token" &&
              text_at(claims, "/scope") == "https://www.googleapis.com/auth/cloud-platform",
          "the JWT names the account, the token service and the scope");
  const int64_t issued = claims.at("iat").as_int64();
  const int64_t expires = claims.at("exp").as_int64();
  require(issued <= time(nullptr) && time(nullptr) < expires && expires - issued <= 3600,
          "the JWT is valid now, and for an hour at most");
}

Answer Accounts::grant(bool to_user) {
  const std::string token = kTokenPrefix + std::to_string(++tokens_issued);
  valid_["Bearer " + token] = to_user;
  return {{{"access_token", token}, {"token_type", "Bearer"}, {"expires_in", token_life}}};
}

Answer Accounts::metadata(Call& call) {
  ++metadata_calls;
  require(call.headers["Metadata-Flavor"] == "Google", "metadata needs its header");
  const std::map<std::string, std::string> values{{"project/project-id", kProject},
                                                  {"instance/zone", "projects/1/zones/home-1-a"}};
  return call.groups[0] == "instance/service-accounts/default/token"
             ? grant(false)
             : Answer{json::string(values.at(call.groups[0]))};
}

void Accounts::authorise(Call& call) const {
  const auto token = valid_.find(call.headers["Authorization"]);
  if (token == valid_.end()) {
    throw Refusal{401, "authError", "Request had invalid authentication credentials."};
  }
  require(call.headers["X-Goog-User-Project"] == (token->second ? "billed" : ""),
          "a quota project is sent exactly when the credentials have one");
}

}  // namespace sluice::testing::gce

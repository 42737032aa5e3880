#include "plugins/vm-gce/credentials.hpp"

#include <ctime>

#include "plugins/vm-gce/crypto.hpp"
#include "sluice/environment.hpp"
#include "sluice/error.hpp"
#include "sluice/json.hpp"

namespace sluice::gce {
namespace {

std::string default_file() {
  const std::string gcloud =
      environment("CLOUDSDK_CONFIG", environment("HOME") + "/.config/gcloud") +
      "/application_default_credentials.json";
  std::string path =
      environment("GOOGLE_APPLICATION_CREDENTIALS", std::filesystem::exists(gcloud) ? gcloud : "");
  if (path.empty()) {
    throw OptionError("credentials",
                      "there are none; name a service account's key, run 'gcloud auth "
                      "application-default login', or inside GCE say 'metadata'");
  }
  return path;
}

}  // namespace

Credentials::Credentials(const Options& options) {
  const std::string source = options.text("credentials");
  if (source != "metadata") {
    read(source.empty() ? default_file() : source);
  } else if (options.has("metadata_endpoint")) {
    metadata_ = options.text("metadata_endpoint");
  } else {
    metadata_ = "http://" + environment("GCE_METADATA_HOST", "metadata.google.internal");
  }
}

void Credentials::read(const std::string& path) {
  constexpr size_t kLimit = 1 << 20;
  const auto problem = [&](const char* text) {
    return OptionError("credentials", path + ": " + text);
  };
  const std::string text = read_text_file(path, kLimit);
  try {
    file_ = from_json<CredentialsFile>(text);
  } catch (const std::exception&) {
    throw problem("not a JSON credentials file; download the key again, as JSON");
  }
  if (file_.type == "service_account") {
    if (file_.client_email.empty() || sign_rs256(file_.private_key, "").empty()) {
      throw problem("its client_email or private_key is missing or damaged; make a new key");
    }
  } else if (file_.type != "authorized_user" || file_.refresh_token.empty()) {
    throw problem("its type is neither service_account nor authorized_user; use one of these");
  }
  if (!is_private_url(file_.token_uri)) {
    throw problem("its token_uri would carry secrets in the clear; use https");
  }
}

std::string Credentials::assertion() const {
  constexpr int64_t kLife = 3600;
  const int64_t now = time(nullptr) - 10;  // In case this clock is ahead of Google's.
  const auto part = [](const boost::json::object& json) { return base64_url(serialize(json)); };
  const std::string claims =
      part({{"alg", "RS256"}, {"typ", "JWT"}, {"kid", file_.private_key_id}}) + "." +
      part({{"iss", file_.client_email},
            {"aud", file_.token_uri},
            {"scope", "https://www.googleapis.com/auth/cloud-platform"},
            {"iat", now},
            {"exp", now + kLife}});
  return claims + "." + base64_url(sign_rs256(file_.private_key, claims));
}

HttpRequest Credentials::token_request() const {
  if (from_metadata()) {
    return metadata_request("instance/service-accounts/default/token");
  }
  const std::string form =
      file_.type == "service_account"
          ? url_query({{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                       {"assertion", assertion()}})
          : url_query({{"grant_type", "refresh_token"},
                       {"client_id", file_.client_id},
                       {"client_secret", file_.client_secret},
                       {"refresh_token", file_.refresh_token}});
  return {"POST", file_.token_uri, form, {"Content-Type: application/x-www-form-urlencoded"}};
}

HttpRequest Credentials::metadata_request(const std::string& path) const {
  return {.method = "GET",
          .url = metadata_ + "/computeMetadata/v1/" + path,
          .headers = {"Metadata-Flavor: Google"},
          .direct = true};
}

}  // namespace sluice::gce

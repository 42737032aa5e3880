// Where access tokens come from. Nothing here puts a secret in a message.
#pragma once

#include <boost/describe/class.hpp>

#include "plugins/vm-gce/http.hpp"
#include "sluice/options.hpp"

namespace sluice::gce {

// The members of a service account's key and of gcloud's user credentials file.
struct CredentialsFile {
  std::string type;
  std::string token_uri = "https://oauth2.googleapis.com/token";
  std::string project_id;
  std::string quota_project_id;
  std::string client_email;
  std::string private_key;
  std::string private_key_id;
  std::string client_id;
  std::string client_secret;
  std::string refresh_token;
};
BOOST_DESCRIBE_STRUCT(CredentialsFile, (),
                      (type, token_uri, project_id, quota_project_id, client_email, private_key,
                       private_key_id, client_id, client_secret, refresh_token))

class Credentials {
 public:
  // Reads the file that the options or the environment name. Throws OptionError.
  explicit Credentials(const Options& options);

  bool from_metadata() const { return !metadata_.empty(); }
  const std::string& project() const { return file_.project_id; }
  const std::string& quota_project() const { return file_.quota_project_id; }

  HttpRequest token_request() const;
  // For a path below /computeMetadata/v1/, if from_metadata().
  HttpRequest metadata_request(const std::string& path) const;

 private:
  void read(const std::string& path);
  std::string assertion() const;

  std::string metadata_;
  CredentialsFile file_;
};

}  // namespace sluice::gce

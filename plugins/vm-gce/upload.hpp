// An object in Cloud Storage, and its resumable upload.
#pragma once

#include "plugins/vm-gce/api.hpp"
#include "plugins/vm-gce/crypto.hpp"

namespace sluice::gce {

class StoredObject {
 public:
  StoredObject(Api& api, std::string endpoint, std::string bucket, std::string name,
               Cancellation cancellation);

  // How Compute Engine refers to it.
  std::string source() const { return "https://storage.googleapis.com/" + bucket_ + "/" + name_; }
  bool exists() const;
  void remove() const;

  // The content is sent as it comes, and the object exists once it is closed. After a failure,
  // sending goes on from what the service says it has.
  void open();
  void write(std::string_view bytes);
  void close();

 private:
  std::string url() const;
  HttpRequest piece(size_t size, bool last) const;
  HttpReply send_piece(size_t size, bool last);
  size_t acknowledge(const HttpReply& reply, size_t sent);

  Api& api_;
  std::string endpoint_;
  std::string bucket_;
  std::string name_;
  Cancellation cancellation_;
  std::string session_;
  std::string unsent_;
  uint64_t stored_ = 0;
  Hash checksum_{"MD5"};
};

}  // namespace sluice::gce

#include "apps/relay/admin/fetch.h"

#include <curl/curl.h>

#include "apps/relay/admin/options.h"
#include "core/bytes/text.h"
#include "platform/os/library.h"
#include "platform/tls/tls.h"

namespace relan::admin {
namespace {

constexpr long kFetchTimeoutMs = 3000;

// Loaded on first use, because libcurl's thirty dependencies would slow every command's start. The portable
// program links libcurl statically and exports these functions; a null name opens the program itself.
struct Curl : os::Library {
  Curl() : Library({dlsym(RTLD_DEFAULT, "curl_easy_init") != nullptr ? nullptr : "libcurl.so.4"}) {}

  RELAN_IMPORT(curl_easy_init);
  RELAN_IMPORT(curl_easy_setopt);
  RELAN_IMPORT(curl_easy_perform);
  RELAN_IMPORT(curl_easy_getinfo);
  RELAN_IMPORT(curl_easy_cleanup);
};

// Collects a response's head or body, and aborts the transfer beyond `limit` bytes.
struct Download {
  static size_t append(const char* data, size_t /*one*/, size_t size, Download* to) {
    return to->text.append(data, size).size() <= to->limit ? size : 0;
  }

  size_t limit = 0;
  std::string text;
};

CURLcode set_up_trust(CURL* /*handle*/, void* context, void* /*user*/) {
  link::trust_system_store(static_cast<ssl_ctx_st*>(context));
  return CURLE_OK;
}

std::string get(const link::Url& url) {
  static const Curl kCurl;
  if (!kCurl.is_complete())
    throw std::runtime_error("libcurl is missing. Install libcurl4, and restart relan");
  Download head{32 * kKiB};
  Download body{1 * kMiB};
  std::array<char, CURL_ERROR_SIZE> error{};
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(kCurl.curl_easy_init(), kCurl.curl_easy_cleanup);
  if (!handle) throw std::runtime_error("libcurl cannot start");
  const auto set = [&](CURLoption option, auto value) {
    kCurl.curl_easy_setopt(handle.get(), option, value);
  };
  std::string accept = "Accept: application/json";
  curl_slist fields{accept.data(), nullptr};
  set(CURLOPT_URL, ((url.secure ? "https://" : "http://") + url.authority() + url.target).c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_USERAGENT, "relan");
  set(CURLOPT_HTTPHEADER, &fields);
  set(CURLOPT_PROXY, "");  // ignore the proxy variables
  set(CURLOPT_TIMEOUT_MS, kFetchTimeoutMs);
  set(CURLOPT_QUICK_EXIT, 1L);  // do not wait for a DNS lookup after the timeout
  set(CURLOPT_NOSIGNAL, 1L);
  // Trust what relan's other TLS clients trust, instead of libcurl's built-in paths.
  set(CURLOPT_CAINFO, nullptr);
  set(CURLOPT_CAPATH, nullptr);
  set(CURLOPT_SSL_CTX_FUNCTION, set_up_trust);
  set(CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_NO_PARTIALCHAIN});
  set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set(CURLOPT_HEADERFUNCTION, Download::append);
  set(CURLOPT_HEADERDATA, &head);
  set(CURLOPT_WRITEFUNCTION, Download::append);
  set(CURLOPT_WRITEDATA, &body);
  set(CURLOPT_ERRORBUFFER, error.data());
  const CURLcode result = kCurl.curl_easy_perform(handle.get());
  if (result == CURLE_OPERATION_TIMEDOUT) throw std::runtime_error("it did not answer in 3 s");
  if (result == CURLE_WRITE_ERROR) throw std::runtime_error("its answer is too long");
  if (result != CURLE_OK) throw std::runtime_error(error.data());
  long status = 0;
  kCurl.curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) throw std::runtime_error("it answered HTTP " + std::to_string(status));
  return std::move(body.text);
}

}  // namespace

std::optional<link::Url> parse_web_url(std::string_view text) {
  if (!text.starts_with("http://") && !text.starts_with("https://")) return std::nullopt;
  const auto parsed = link::parse_url("ws" + std::string(text.substr(4)));
  const auto* url = std::get_if<link::Url>(&parsed);
  return url == nullptr ? std::nullopt : std::optional(*url);
}

json::object fetch_json(const std::string& url) {
  try {
    const auto parsed = parse_web_url(url);
    if (!parsed) throw std::runtime_error("that is no URL");
    return parse_object(get(*parsed));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(printable(url) + ": " + printable(error.what()));
  }
}

}  // namespace relan::admin

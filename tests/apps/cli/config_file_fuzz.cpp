// Fuzzes the config file of "relan serve", and through it the parser of every setting.
#include "apps/cli/linux/serve_options.h"
#include "games/babo/cli/commands.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::config_file_fuzz {
namespace {

void body(ByteView input) {
  cli::ServeOptions options;
  options.games.push_back(babo::make_module());
  const auto settings = cli::settings_of(options);
  try {
    cli::apply_source(settings, cli::parse_config(settings, "etc/file", text_of(input)));
  } catch (const cli::UsageError& error) {
    const std::string_view text = error.what();
    check(is_printable(text) && (text.starts_with("line ") || input.size() > 64 * kKiB));
  }
}

Bytes sample(Random& random) {
  std::string text = random.pick({"", "\uFEFF", "version = 1\r\n"});
  for (size_t i = random.below(5); i > 0; --i) {
    text +=
        random.pick({"listen = [::1]:9000\n", "MAX_ROOMS='5' # few\r\n", "redis = redis://a:b%40c@host:1/2\n",
                     "origins = https://a.test:443/, null\n", "trust-proxy = on\n", "data = \"a b\"\n",
                     "oidc-issuer = https://id.test/a\n", "first-game = {\"name\":\"a\"}\n",
                     "report-to = ws://a:1\n", "master-port = none\n", "command = set a b\n"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("config_file", body, sample);

}  // namespace
}  // namespace relan::fuzz::config_file_fuzz

#include "sluice/plugin.hpp"

#include "plugins/from-syzkaller/convert.hpp"
#include "sluice/file.hpp"
#include "sluice/json.hpp"

namespace sluice::syzkaller {
namespace {

class FromSyzkaller {
 public:
  static constexpr const char* manifest = R"({
    "name": "from-syzkaller",
    "summary": "Prints the pipeline that does what a syzkaller manager config does",
    "options": {
      "config": {"type": "string", "format": "existing-path", "required": true,
                 "help": "The config that syz-manager reads"}
    }
  })";

  FromSyzkaller(Context& context, const Options& options) {
    constexpr size_t kLimit = 1 << 20;
    const std::string file = options.text("config");
    const Pipeline pipeline = convert(Keys::parse(read_text_file(file, kLimit), file));
    context.print(pipeline.text());
    for (const std::string& line : pipeline.dropped()) {
      context.warn("not carried over: {}", line);
    }
    context.summarise("not_carried_over", to_json(pipeline.dropped()));
    context.stop();
  }
};

}  // namespace
}  // namespace sluice::syzkaller

SLUICE_PLUGIN(sluice::factory<sluice::syzkaller::FromSyzkaller>())

// Every page in a real browser, during a real campaign.
#include <unistd.h>

#include "sluice/digest.hpp"
#include "tests/support/places.hpp"
#include "tests/web/dashboard.hpp"

namespace sluice::testing {
namespace {

// The document after its scripts have run.
std::string render(const std::string& url, const TempDir& profile) {
  std::vector<std::string> chromium{"chromium",
                                    "--headless",
                                    "--disable-gpu",
                                    "--disable-quic",
                                    "--no-first-run",
                                    "--no-proxy-server",
                                    "--disable-background-networking",
                                    "--disable-component-update",
                                    "--disable-sync",
                                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                                    "--user-data-dir=" + profile.path().string(),
                                    "--virtual-time-budget=1500",
                                    "--dump-dom",
                                    url};
  if (geteuid() == 0) {
    chromium.emplace_back("--no-sandbox");
  }
  const Finished browser = run(chromium);
  EXPECT_EQ(browser.exit_code, 0) << browser;
  return browser.out;
}

TEST(Pages, ShowTheCampaignAndKeepHtmlAsText) {
  const std::string html = "<marquee>x</marquee>";
  const std::string as_text = "&lt;marquee&gt;x&lt;/marquee&gt;";
  const TempDir work;
  const std::string title = "WARNING in " + html;
  const std::string crash = "crashes/" + sha1_hex(title);
  work.write(crash + "/description", title + "\n");
  work.write(crash + "/report0", "report " + html);
  work.write(crash + "/log0", "log " + html);
  work.write(crash + "/repro.prog", "program " + html);

  // Its programs hold HTML, and write it to the console.
  const TempDir described;
  described.write("calls.txt", R"(resource fd[int32]: -1
openat$kmsg(dir const[-100], path ptr[in, string["/dev/kmsg"]], flags const[1]) fd
write(fd fd, text ptr[in, string[lines]], size len[text])
lines = `)" + std::string("3c303e3c6d6172717565653e783c2f6d6172717565653e0a") +
                                   "`\n");
  described.write("calls.txt.const", "arches = amd64\n__NR_openat = 257\n__NR_write = 1\n");

  const Dashboard web({"fuzz", "--kernel", reference_kernel(), "--workdir", work.path(), "--vms",
                       "1", "--descriptions", described.path(), "--set",
                       "vm.cmdline=sluice_note=" + html});
  ASSERT_TRUE(web.await("/api/corpus", "marquee")) << web.sluice.err();

  const std::vector<std::pair<std::string, std::vector<std::string>>> pages{
      {"/", {"<polyline", "Programs a second", "WARNING in " + as_text}},
      {"/#pipeline", {"<b>dedup</b>", "<b>workload</b>", "in flight"}},
      {"/#machines", {"Machine 0", "serving", as_text}},
      {"/#crashes", {"WARNING in " + as_text}},
      {"/#crash/" + sha1_hex(title), {"report " + as_text, "log " + as_text, "program " + as_text}},
      {"/#corpus", {"openat$kmsg(", as_text}},
      {"/#calls", {"<td>openat$kmsg</td>", "success"}},
      {"/coverage", {">fs/<"}},
  };
  const TempDir profile;
  for (const auto& [path, texts] : pages) {
    SCOPED_TRACE(path);
    const std::string page = render(web.url + path, profile);
    for (const std::string& text : texts) {
      EXPECT_NE(page.find(text), std::string::npos) << text << " is not in\n"
                                                    << page.substr(0, 6000);
    }
    EXPECT_EQ(page.find(html), std::string::npos);
  }
}

}  // namespace
}  // namespace sluice::testing

// Files, child processes, and the quantities of the command line.

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/units.hpp"

namespace trawl {
namespace {

using namespace std::chrono_literals;
using End = CommandResult::End;

TEST(Files, TextHasOneKindOfLineEndAndNoMark) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/text";
  write_file(path,
             "\xEF\xBB\xBF"
             "a\r\nb\rc\n\xE9\r");
  EXPECT_EQ(read_text_file(path), "a\nb\nc\n\xE9\n");
  EXPECT_THROW((void)read_text_file(path, 4), InputError);
  write_file(path, std::string("a\0b", 3));
  EXPECT_THROW((void)read_text_file(path), InputError);
  EXPECT_THROW((void)read_file(folder.path()), InputError);
  EXPECT_THROW((void)read_file("/dev/zero", 1 << 20), InputError);
}

TEST(Files, AppearWholeOrNotAtAll) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/file";
  write_file(path, "old");
  {
    FileWriter abandoned(path);
    abandoned.append("new");
    EXPECT_EQ(read_file(path), "old");
  }
  EXPECT_EQ(run_command({.arguments = {"ls", "-A"}, .folder = folder.path()}).output, "file\n");
  EXPECT_EQ(read_file(path), "old");
}

TEST(Files, ReplacingKeepsLinksAndPrivacy) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/file";
  write_file(path, "old");
  ASSERT_EQ(::chmod(path.c_str(), 0600), 0);
  ASSERT_EQ(::symlink("file", (folder.path() + "/link").c_str()), 0);
  write_file(folder.path() + "/link", "new");
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(run_command({.arguments = {"stat", "-c", "%a", path}}).output, "600\n");
}

TEST(Process, PassesLargeInputAndBothStreams) {
  const std::string input(1 << 20, 'x');
  const CommandResult result = run_command({.arguments = {"sh", "-c", "cat; echo $HOME >&2; exit 3"},
                                            .input = input,
                                            .environment = {"HOME=there"}});
  EXPECT_EQ(result.end, End::exited);
  EXPECT_EQ(result.code, 3);
  EXPECT_TRUE(result.output == input);
  EXPECT_EQ(result.errors, "there\n");
}

TEST(Process, TellsEveryOtherEnd) {
  EXPECT_EQ(run_command({.arguments = {"no-such-program"}}).end, End::not_started);
  EXPECT_EQ(run_command({.arguments = {"sh", "-c", "kill -9 $$"}}).end, End::signalled);
  EXPECT_EQ(run_command({.arguments = {"sh", "-c", "exec >&- 2>&-; sleep 600"}, .time_limit = 50ms}).end,
            End::out_of_time);
  EXPECT_EQ(run_command({.arguments = {"yes"}, .output_limit = 1000}).end, End::too_much_output);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(run_command({.arguments = {"sleep", "600"}}, stop.get_token()).end, End::cancelled);
  EXPECT_EQ(run_command({.arguments = {"sleep", "600"}, .stop_signal = SIGTERM}, stop.get_token()).code,
            SIGTERM);
}

TEST(Process, AShellReadsQuotedWordsBack) {
  const std::vector<std::string> words{"", "a b", "it's", "$(x)`y`", "*", "~", "a\nb", "\\", "#", "\xE9"};
  std::string expected;
  for (const std::string& word : words) expected += '<' + word + '>';
  EXPECT_EQ(run_command({.arguments = {"sh", "-c", "printf '<%s>' " + shell_quoted(words)}}).output,
            expected);
}

TEST(Units, AreReadAsPeopleTypeThem) {
  for (const char* const text : {"1500000", "1,500,000", "1_500_000", "1.5e6"})
    EXPECT_EQ(parse_count(text), 1'500'000U) << text;
  for (const char* const text : {"1536M", "1.5g", "1.5 GiB", "1.5GB", "1610612736"})
    EXPECT_EQ(parse_size(text), 3U << 29) << text;
  for (const char* const text : {"5400", "90m", "90 min", "1h30m", "1.5h", "01:30:00", "0-1:30:00"})
    EXPECT_EQ(parse_duration(text), Seconds(5400)) << text;
}

TEST(Units, DoubtfulOnesAreRefused) {
  for (const char* const text : {"", "-1", "1.5", "1,5", "1e30", "18446744073709551616", "nan", "0x10"})
    EXPECT_FALSE(parse_count(text)) << text;
  for (const char* const text : {"", "G", "1,5G", "8Gx", "-8G", "1e30", "inf"})
    EXPECT_FALSE(parse_size(text)) << text;
  // Slurm reads "1:30" as minutes and seconds, and people as hours and minutes.
  for (const char* const text : {"", "m", "1h30", "1:30", "1:30:00:00", "1y", "1e30s"})
    EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(Units, AreShown) {
  EXPECT_EQ(show_count(1, "state") + ' ' + show_count(1'234'567, "state"), "1 state 1,234,567 states");
  EXPECT_EQ(show_size(1023) + ' ' + show_size(3U << 29), "1023 B 1.5 GiB");
  EXPECT_EQ(show_duration(245s) + ' ' + show_duration(7620s), "4 min 05 s 2 h 07 min");
}

}  // namespace
}  // namespace trawl

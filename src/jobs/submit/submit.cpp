#include "jobs/submit/submit.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include "base/files.hpp"
#include "base/process.hpp"
#include "jobs/common/stored.hpp"
#include "jobs/submit/script.hpp"

namespace trawl {
namespace {

using namespace std::chrono_literals;

/// Sites ask not to be polled often.
constexpr auto queue_poll_pause = 20s;

void fill_job_folder(const JobFolder& folder, const SubmitOptions& options, const JobCommand& command,
                     const std::string& script) {
  ::setenv("TRAWL_CACHE", folder.file("cache").c_str(), 1);
  command.prepare(command.arguments);
  // A checkpoint is best resumed by the program that wrote it, whatever is installed meanwhile.
  std::filesystem::copy_file("/proc/self/exe", folder.file("trawl"));
  write_file(folder.file("job.sh"), script);
  folder.describe(options.scheduler, command.checkpoint);
}

/// Reads the model as the job would, into a folder that is then removed.
void rehearse(const JobCommand& command) {
  const TemporaryFolder scratch;
  ::setenv("TRAWL_CACHE", scratch.path().c_str(), 1);
  command.prepare(command.rehearsal(scratch.path()));
}

/// Shows the log as it grows, and returns the exit code.
int follow_job(Console& console, const JobFolder& folder) {
  std::streamoff shown = 0;
  auto next_poll = std::chrono::steady_clock::now() + queue_poll_pause;
  // Twice in a row, because a shared file system may show the exit code late.
  for (int times_gone = 0; times_gone < 2;) {
    const std::optional<int> code = folder.exit_code();
    std::ifstream log(folder.file("job.log"), std::ios::binary);
    const std::string text(std::istreambuf_iterator<char>(log.seekg(shown)), {});
    shown += std::ssize(text);
    console.print(text);
    if (code) return *code;
    std::this_thread::sleep_for(200ms);
    if (std::chrono::steady_clock::now() < next_poll) continue;
    times_gone = folder.queue_state() == "" ? times_gone + 1 : 0;
    next_poll = std::chrono::steady_clock::now() + queue_poll_pause;
  }
  throw SharedFailure(
      fmt::format("job {} has left the queue without a result; see {}", folder.id(), folder.file("job.log")));
}

}  // namespace

JobFolder choose_job_folder(const std::string& chosen) {
  std::string path = chosen;
  for (int number = 1; chosen.empty() && (path.empty() || file_exists(path)); ++number)
    path = fmt::format("trawl-job-{}", number);
  std::error_code ignored;
  if (file_exists(path) &&
      !(std::filesystem::is_directory(path, ignored) && std::filesystem::is_empty(path, ignored)))
    throw InputError(Diagnostic{.place = {path},
                                .message = "a job needs a new or empty folder",
                                .hint = "to go on with an old job, submit the job.sh in its folder again"});
  path = std::filesystem::absolute(path).lexically_normal();
  return JobFolder(path.substr(0, path.find_last_not_of('/') + 1));
}

int run_submit(Session& session, const SubmitOptions& options, const JobFolder& folder,
               const JobCommand& command) {
  require_executable_folder(folder.path());
  const std::string script = job_script(
      options, survey_site(session, options),
      {.job_folder = folder.path(),
       .working_folder = std::filesystem::current_path(),
       .arguments = command.arguments,
       .checkpoint =
           command.checkpoint.empty() ? "" : std::filesystem::path(folder.path()) / command.checkpoint,
       .prologue = options.prologue_file.empty() ? "" : read_text_file(options.prologue_file)});
  Console& console = session.console();
  if (options.dry_run) {
    if (options.wait) throw InputError("--dry-run submits nothing that --wait could follow");
    rehearse(command);
    console.print(script);
    return 0;
  }

  const bool existed = file_exists(folder.path());
  make_folder(folder.path());
  try {
    fill_job_folder(folder, options, command, script);
  } catch (...) {
    // All that is in it is ours, and the corrected command will want the same folder.
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path(), ignored))
      std::filesystem::remove_all(entry, ignored);
    if (!existed) std::filesystem::remove(folder.path(), ignored);
    throw;
  }
  try {
    console.print(fmt::format("Submitted job {}. To see how far it is:\n  {}\n", folder.submit(),
                              shell_quoted({"trawl", "status", folder.path()})));
  } catch (const SharedFailure& failure) {
    throw SharedFailure(fmt::format("{}\nThe job is ready in {}, and its job.sh can be submitted from there.",
                                    failure.what(), folder.path()));
  }
  return options.wait ? follow_job(console, folder) : 0;
}

}  // namespace trawl

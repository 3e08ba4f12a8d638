#include "jobs/submit/submit.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/file_arguments.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"

namespace trawl::cli {
namespace {

class SubmitCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"submit",
            "Run a trawl command as a batch job that outlasts the time limit",
            {"trawl submit --nodes 8 --walltime 12h -- check model.pml -DN=9",
             "trawl submit --nodes 2 --walltime 1h --dry-run -- sweep model.pml -D N=2..12"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments.after_dashes("COMMAND...", words_);
    arguments.group("What the job asks for");
    arguments.number("--nodes", options_.nodes, "Whole nodes, with one rank on each", 1, 1'000'000);
    arguments.duration("--walltime", options_.walltime, "The time limit of each start, such as 12h")
        .required();
    arguments.size("--mem", options_.memory, "Memory on each node; by default, all of it");
    arguments.number("--cores", options_.cores, "Cores on each node, for PBS; by default, all", 1, 1'000'000);
    arguments.text("--partition", "NAME", options_.partition, "The partition, or queue");
    arguments.text("--account", "NAME", options_.account, "The account to charge");
    arguments.texts("--scheduler-option", "OPTION", options_.scheduler_options,
                    "A further #SBATCH or #PBS line");
    arguments.group("How it runs");
    arguments.choice("--scheduler", options_.scheduler,
                     {{"slurm", Scheduler::slurm}, {"pbs", Scheduler::pbs}}, "By default, Slurm");
    arguments.choice("--launcher", options_.launcher,
                     {{"srun", Launcher::srun}, {"mpirun", Launcher::mpirun}},
                     "By default, srun if Slurm has a plugin for trawl's MPI");
    arguments.text("--mpi", "PLUGIN", options_.srun_plugin,
                   "For srun --mpi; by default, the one for trawl's MPI");
    arguments.text("--job-dir", "DIR", options_.job_folder,
                   "A new folder that all nodes see; by default, trawl-job-N");
    arguments.text("--prologue", "FILE", options_.prologue_file,
                   "Shell commands to run first, such as `module load`");
    arguments.duration("--save-before", options_.save_before, "Save this long before the time limit");
    arguments.number("--max-restarts", options_.max_restarts,
                     "Go back to the queue at most N times; by default, 100");
    declare_quiet(arguments, run);
    arguments.flag("--dry-run", options_.dry_run, "Read the model, print the script, and submit nothing");
    arguments.flag("--wait", options_.wait, "Follow the job, and exit with its code");
  }

  int run(Session& session) override {
    if (!words_.empty() && words_[0] == "trawl") words_.erase(words_.begin());
    if (words_.empty())
      throw InputError("there is no command to submit", "put it after --, as in `-- check model.pml`");
    Invocation typed;
    typed.parse_inner(words_);
    if (!typed.subcommand->uses_ranks() && options_.nodes > 1)
      throw InputError(words_[0] + " runs on one node", "leave --nodes out");

    const JobFolder folder = choose_job_folder(options_.job_folder);
    JobCommand command{.arguments = words_};
    const auto supply = [&](const char* name, const char* file) {
      if (typed.arguments.has(name) && !typed.arguments.value_of(name))
        command.arguments.insert(command.arguments.begin() + 1, {name, folder.file(file)});
    };
    supply("--json", "result.json");
    supply("--checkpoint", "checkpoint");
    supply("--prepared", "model");
    if (typed.arguments.has("--checkpoint")) command.checkpoint = "checkpoint";
    if (const auto chosen = typed.arguments.value_of("--checkpoint"))
      command.checkpoint = std::filesystem::absolute(*chosen);
    command.prepare = [&](const std::vector<std::string>& words) { prepare_inner(session, words); };
    command.rehearsal = [&](const std::string& scratch) {
      std::vector<std::string> words = words_;
      // The last value of an option counts.
      if (typed.arguments.has("--prepared"))
        words.insert(std::ranges::find(words, "--"),
                     {"--prepared", scratch + "/model", "--backend", "interpreter"});
      return words;
    };
    return run_submit(session, options_, folder, command);
  }

  bool uses_ranks() const override { return false; }

 private:
  static void prepare_inner(Session& session, const std::vector<std::string>& words) {
    Invocation job;
    job.parse_inner(words);
    job.options.quiet = session.options().quiet;
    Session inner(words[0], job.options, session.exchange());
    claim_files(job.arguments);
    if (!job.subcommand->prepare(inner))
      session.warn({.message = words[0] + " reads and compiles its files when the job starts",
                    .hint = "leave them as they are until then"});
  }

  SubmitOptions options_;
  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Subcommand> submit_command() { return std::make_unique<SubmitCommand>(); }

}  // namespace trawl::cli

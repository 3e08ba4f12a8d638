#include "toolkits/contract/mutation.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/files.hpp"
#include "jobs/suite/reader.hpp"
#include "jobs/testrun/results.hpp"
#include "lang/contract/mutants.hpp"
#include "lang/contract/parse.hpp"

namespace trawl::testrun {
namespace {

/// The first test that does not pass.
std::optional<TestResult> first_fault(const suite::Suite& suite, const AdapterOptions& adapter,
                                      const std::atomic<bool>& stop) {
  Tester tester(adapter, suite.manifest.compare);
  for (const suite::Shard& shard : suite.manifest.shards) {
    suite::ShardReader reader(suite, shard);
    for (std::optional<suite::ShardReader::Line> line; !stop && (line = reader.next());)
      if (TestResult result = tester.run(reader.parse(*line)); result.outcome != Outcome::pass) return result;
  }
  return {};
}

}  // namespace

int run_mutants(Session& session, const std::string& path, const std::string& contract,
                const RunnerOptions& options) {
  if (session.exchange().size() > 1)
    throw InputError("--mutants runs on one rank", "give --jobs for more at a time");
  const suite::Suite suite = suite::Suite::open(path);
  for (const suite::Shard& shard : suite.manifest.shards) suite::ShardReader(suite, shard).verify();
  const std::vector<contract::Mutation> mutations =
      mutations_of(contract::parse(contract, read_text_file(contract)).contract);
  session.result().model = contract;

  // Number 0 is the contract itself. Each job writes only the elements whose numbers it drew.
  std::vector<std::optional<TestResult>> faults(mutations.size() + 1);
  std::atomic<std::size_t> next = 0;
  const bool interrupted =
      run_jobs(session, options.jobs, [&](unsigned /*job*/, const std::atomic<bool>& stop) {
        for (std::size_t number = 0;
             !stop && (number = next.fetch_add(1, std::memory_order_relaxed)) < faults.size();) {
          AdapterOptions adapter = options.adapter;
          adapter.command = {std::filesystem::read_symlink("/proc/self/exe"),
                             "mock",
                             "--language",
                             "erop",
                             "--mutant",
                             std::to_string(number),
                             std::filesystem::absolute(contract)};
          faults[number] = first_fault(suite, adapter, stop);
          if (number == 0 && faults[0])
            throw InputError(fmt::format("the test {} fails on the contract itself: {}", faults[0]->id,
                                         faults[0]->message),
                             "generate the suite from this contract");
        }
      });
  if (interrupted) {
    session.announce({.kind = "mutants", .name = "mutants", .reason = "the run was interrupted"});
    return exit_code::unknown;
  }

  Json::Array listed;
  std::size_t missed = 0;
  for (std::size_t number = 1; number < faults.size(); ++number) {
    const contract::Mutation& mutation = mutations[number - 1];
    const std::optional<TestResult>& fault = faults[number];
    listed.emplace_back(Json::Object{{"mutant", number},
                                     {"line", mutation.place.line},
                                     {"change", mutation.text},
                                     {"detected_by", fault ? Json(fault->id) : Json()}});
    missed += fault ? 0 : 1;
    session.console().print(fmt::format("{:<9}{:>4}  {}:{}: {}\n", fault ? "detected" : "missed", number,
                                        printable(contract), mutation.place.line, printable(mutation.text)));
  }
  session.result().extra = {
      {"summary", Json::Object{{"detected", mutations.size() - missed}, {"missed", missed}}},
      {"mutants", std::move(listed)}};
  const std::string score =
      fmt::format("the suite detects {} of {}", mutations.size() - missed, mutations.size());
  PropertyResult property{
      .kind = "mutants", .name = "mutants", .verdict = missed == 0 ? Verdict::holds : Verdict::violated};
  (missed == 0 ? property.text : property.message) = score;
  session.announce(std::move(property));
  return exit_code::of(session.result().verdict());
}

}  // namespace trawl::testrun

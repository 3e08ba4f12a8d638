// A fuzz target for each reader of users' files; $TRAWL_FUZZ_TARGET picks one. Any input may be refused with
// an InputError. Any other failure is a fault.

#include "readers.hpp"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "base/files.hpp"
#include "cli/invocation.hpp"
#include "engine/checkpoint/manifest.hpp"
#include "engine/checkpoint/state_file.hpp"
#include "engine/common/hash.hpp"
#include "jobs/common/stored.hpp"
#include "jobs/suite/reader.hpp"
#include "lang/promela/index/index.hpp"
#include "logic/hoa.hpp"
#include "model/spin_trail.hpp"
#include "toolkits/registry.hpp"

namespace {

using namespace trawl;
using Target = std::function<void(const std::string& bytes)>;

/// Reading a command line takes far longer than reading a small file, so it is done once.
void run(const std::vector<std::string>& words) {
  static cli::Invocation invocation;
  if (!invocation.subcommand) {
    install_toolkits(registered_toolkits());
    invocation.parse_inner(words);
  }
  const std::unique_ptr<engine::Exchange> exchange = engine::single_rank();
  Session session(words[0], invocation.options, *exchange);
  (void)invocation.subcommand->run(session);
}

void save(const std::string& file, const std::string& bytes) {
  write_file(file, bytes, FileWriter::Sync::no);
}

Target command(const std::string& file, const std::vector<std::string>& words) {
  return [=](const std::string& bytes) {
    save(file, bytes);
    run(words);
  };
}

Target simulated(const std::string& file) {
  return command(file, {"simulate", file, "--steps=30", "--seed=1"});
}

Target monitored(const std::string& format) {
  return command("in", {"monitor", "travel.msc", "in", "--format=" + format, "--skip-bad", "--threads=1"});
}

void read_promela(const std::string& bytes) {
  // These would start the C preprocessor, which is not ours.
  if (bytes.find_first_of("#\\") == std::string::npos && bytes.find("__") == std::string::npos)
    command("in.pml", {"check", "in.pml", "--syntax-only"})(bytes);
}

void read_suite(const std::string& path) {
  const suite::Suite opened = suite::Suite::open(path);
  for (const suite::Shard& shard : opened.manifest.shards) suite::ShardReader(opened, shard).verify();
}

// Checksums are put right, or no mutation would get past them.

void read_manifest(std::string bytes) {
  const std::size_t body = bytes.find('\n') + 1 + sizeof(XXH64_canonical_t);
  if (body <= bytes.size()) {
    XXH64_canonical_t sum;
    XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes.data() + body, bytes.size() - body));
    std::memcpy(bytes.data() + body - sizeof sum, &sum, sizeof sum);
  }
  (void)engine::decode_manifest(bytes, ".");
}

void read_verdicts(const std::string& bytes) {
  save("check", seal("trawl check 1", bytes.substr(bytes.find('\n') + 1)));
  run({"status", "."});
}

void read_states(std::string bytes) {
  constexpr std::size_t header = 16;
  for (std::size_t at = 0; at + header <= bytes.size();) {
    std::uint32_t frame = 0;
    std::memcpy(&frame, bytes.data() + at + header - sizeof frame, sizeof frame);
    const std::size_t end = std::min(bytes.size(), at + header + frame);
    const std::uint64_t sum = XXH3_64bits(bytes.data() + at + sizeof sum, end - at - sizeof sum);
    std::memcpy(bytes.data() + std::exchange(at, end), &sum, sizeof sum);
  }
  save("states", bytes);
  for (engine::StateFileReader reader("states", bytes.size());;)
    for (std::uint64_t left = reader.next_level().in_file; left > 0; --left) (void)reader.next_state();
}

// Following a trail would start SPIN, which is not ours.
void read_spin_trail(const std::string& bytes) {
  const std::string written = SpinTrail::parse(bytes, "in.trail").to_text();
  if (SpinTrail::parse(written, "out.trail").to_text() != written) std::abort();
}

Target chosen_target() {
  const std::map<std::string, Target> targets{
      {"promela", read_promela},
      {"editor",
       [](const std::string& bytes) {
         save("in.pml", bytes), (void)promela::index_text({.paths = {"in.pml"}});
       }},
      {"hoa", [](const std::string& bytes) { (void)logic::read_hoa(bytes, "in.hoa"); }},
      {"aut", simulated("in.aut")},
      {"uio", simulated("in.uio")},
      {"contract", simulated("in.erop")},
      {"bpel", simulated("in.bpel")},
      {"requirements", command("in.ft", {"check", "in.ft", "--syntax-only"})},
      {"chart", command("in.msc", {"export", "in.msc", "--to=svg"})},
      {"scenario", command("in.scn", {"validate", "in.scn"})},
      {"audit", command("in.audit", {"audit", "counter.pml", "in.audit", "--max-states=3", "--threads=1",
                                     "--backend=interpreter"})},
      {"chart-log", command("in.jsonl", {"monitor", "travel.msc", "in.jsonl", "--skip-bad", "--threads=1"})},
      {"contract-log", command("in.jsonl", {"monitor", "sale.erop", "in.jsonl", "--skip-bad"})},
      {"model-log", command("in.log", {"monitor", "shop.pml", "in.log", "--skip-bad"})},
      {"csv", monitored("csv")},
      {"xes", monitored("xes")},
      {"otlp", monitored("otlp")},
      {"mealy", simulated("in.dot")},
      {"trail", read_spin_trail},
      {"result", command("in.json", {"replay", "result-1.pml", "in.json"})},
      {"suite", [](const std::string& bytes) { save("manifest.json", bytes), read_suite("manifest.json"); }},
      {"tests", [](const std::string& bytes) { save("in.jsonl", bytes), read_suite("in.jsonl"); }},
      {"manifest", read_manifest},
      {"states", read_states},
      {"verdicts", read_verdicts},
  };
  return targets.at(std::getenv("TRAWL_FUZZ_TARGET"));
}

}  // namespace

std::optional<std::string> refusal_of(const std::string& bytes) {
  namespace fs = std::filesystem;
  static const Target target = chosen_target();
  static const TemporaryFolder folder;
  if (fs::is_empty(folder.path()))
    for (const char* const file :
         {"examples/audit/counter.pml", "examples/travel/travel.msc", "examples/contract/sale.erop",
          "examples/shop/shop.pml", "tests/commands/fixtures/result-1.pml",
          "tests/commands/fixtures/suite-1/ioco/part-00000.jsonl"})
      fs::copy(fs::path(TRAWL_SOURCE) / file, folder.path());
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  std::optional<std::string> refusal;
  try {
    target(bytes);
  } catch (const InputError& error) {
    refusal = error.what();
  }
  fs::current_path(before);
  return refusal;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static_cast<void>(refusal_of({reinterpret_cast<const char*>(data), size}));
  return 0;
}

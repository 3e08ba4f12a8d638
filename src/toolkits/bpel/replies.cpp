#include "toolkits/bpel/replies.hpp"

#include <fmt/core.h>

#include <mutex>
#include <set>

#include "base/units.hpp"
#include "engine/bfs/search.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/search_run.hpp"
#include "lang/bpel/language.hpp"

namespace trawl {
namespace {

Json print_replies(Console& console, const std::vector<bpel::Reply>& replies) {
  Json::Array all;
  for (const bpel::Reply& reply : replies) {
    all.push_back(!reply.fault.empty()     ? Json(Json::Object{{"fault", reply.fault}})
                  : !reply.message.empty() ? Json(Json::Object{{"message", reply.message}})
                                           : Json());
    console.print(fmt::format("Reply {}: {}\n", all.size(),
                              printable(!reply.fault.empty()     ? "the fault " + reply.fault
                                        : !reply.message.empty() ? reply.message
                                                                 : "none")));
  }
  return all;
}

class Replies : public RunSummary {
 public:
  void report_run(Session& session, const Specification& specification, StateView last) const override;
  bool can_report_all(const Specification& specification) const override {
    return bpel::scripted_requests(specification).value_or(0) != 0;
  }
  int report_all_runs(Session& session, const Specification& specification) const override;
};

void Replies::report_run(Session& session, const Specification& specification, StateView last) const {
  if (const std::optional<std::size_t> requests = bpel::scripted_requests(specification);
      requests && !last.empty())
    session.result().extra.emplace_back("replies",
                                        print_replies(session.console(), bpel::replies_in(last, *requests)));
}

int Replies::report_all_runs(Session& session, const Specification& specification) const {
  catch_interrupts();
  std::mutex mutex;
  std::set<std::vector<bpel::Reply>> outcomes;
  const std::unique_ptr<Model> model =
      bpel::watched_model(specification, [&](std::vector<bpel::Reply> replies) {
        const std::scoped_lock lock(mutex);
        outcomes.insert(std::move(replies));
      });
  SearchRun run(session, *model, "outcomes");
  run.options().keep_going = true;
  const engine::SearchResult found = engine::search(*model, session.exchange(), run.options());
  Result& result = session.result();
  result.searches.push_back(run.finish(found));
  const bool is_whole = found.complete && !found.findings[engine::Fault::error];
  // The outcomes are listed, and not judged: a fault or a deadlock may be among them.
  result.at_best = Verdict::unknown;

  Json::Array all;
  for (const std::vector<bpel::Reply>& replies : outcomes) {
    if (outcomes.size() > 1) session.console().print(fmt::format("Outcome {}\n", all.size() + 1));
    all.push_back(print_replies(session.console(), replies));
  }
  session.console().print(fmt::format("{} in {}.{}\n", show_count(all.size(), "outcome"),
                                      show_count(found.states, "state"),
                                      is_whole ? "" : " Some runs could not be followed; `check` says why."));
  result.extra.emplace_back("outcomes", std::move(all));
  return is_whole ? 0 : exit_code::unknown;
}

}  // namespace

const RunSummary& bpel_replies() {
  static const Replies replies;
  return replies;
}

}  // namespace trawl

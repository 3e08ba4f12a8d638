#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "cli/monitor_language.hpp"
#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"
#include "jobs/log/files.hpp"

namespace trawl::cli {

// Each is defined in its file, monitor_LANGUAGE.cpp.
std::unique_ptr<MonitorLanguage> contract_monitoring();
std::unique_ptr<MonitorLanguage> chart_monitoring();
std::unique_ptr<MonitorLanguage> model_monitoring();

namespace {

std::vector<std::unique_ptr<MonitorLanguage>> monitor_languages() {
  std::vector<std::unique_ptr<MonitorLanguage>> all;
  all.push_back(chart_monitoring());
  all.push_back(contract_monitoring());
  all.push_back(model_monitoring());
  return all;
}

class MonitorCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"monitor",
            "Judge a log or a live stream by assertions, a contract or a model",
            {"trawl monitor travel.msc travel.jsonl", "service | trawl monitor travel.msc --clock wall",
             "trawl monitor order.erop --follow events.jsonl", "trawl monitor shop.pml orders.xes.gz"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments_ = &arguments;
    arguments
        .texts("FILE", "FILE", files_,
               "Assertions, a contract or a model, then the logs; by default, standard input")
        .required();
    arguments.custom("--language", "NAME", "The first file's language, if not that of its extension",
                     [this](const std::string& name) { choose(name); });
    arguments.flag("-f,--follow", options_.follow, "Wait for the last log to grow, also after it is rotated");
    arguments.flag("--skip-bad", options_.skip_bad, "Count bad lines, and go on");
    declare_memory(arguments, run);
    arguments.flag("--require-finished", options_.require_finished,
                   "An instance or run that is not finished at the end gives unknown");
    declare_log_options(arguments);
    for (const auto& language : languages_) {
      arguments.group(heading(*language));
      const std::size_t first = arguments.options().size();
      language->declare(arguments, run);
      for (std::size_t i = first; i < arguments.options().size(); ++i)
        owners_[&arguments.options()[i]] = language.get();
    }
    declare_verdict_output(arguments, run);
  }

  int run(Session& session) override {
    session.result().model = files_.front();
    if (chosen_ == nullptr) chosen_ = language_for(files_.front());
    if (chosen_ == nullptr && logs::format_of(files_.front(), "") != logs::Format::automatic)
      throw InputError(Diagnostic{.place = {files_.front()},
                                  .message = "the first file must hold assertions, a contract or a model",
                                  .hint = "the logs come after it"});
    if (chosen_ == nullptr) chosen_ = languages_.back().get();
    MonitorOptions options = options_;
    for (const std::string& file : files_) {
      const MonitorLanguage* const language = &file == files_.data() ? chosen_ : language_for(file);
      if (language != nullptr && language != chosen_)
        throw InputError(Diagnostic{.place = {file}, .message = "one run monitors files of one language"});
      (language != nullptr ? options.rules : options.logs).push_back(file);
    }
    refuse_foreign_options();
    return chosen_->run(session, options);
  }

  bool uses_ranks() const override { return false; }
  Limits limits() const override { return Limits::whole_run_with_data; }

 private:
  static std::string files_of(const MonitorLanguage& language) {
    return language.name().empty() ? "models" : language.extension() + " files";
  }
  static std::string heading(const MonitorLanguage& language) { return "For " + files_of(language); }

  void declare_log_options(Arguments& arguments) {
    logs::LogOptions& log = options_.log;
    arguments.group("Reading the logs");
    declare_named<logs::Format>(arguments, "--format", logs::format_names, log.format,
                                "By default, what the name or the start of each file says");
    arguments
        .custom("--field", "NAME=PATH",
                "Where time, key, event, from, to, args or status is, as in key=trace.id",
                [&log](const std::string& text) { log.add_field(text); })
        .repeatable();
    arguments
        .custom("--rename", "OLD=NEW", "What an event, a party or a status of the log stands for",
                [&log](const std::string& text) { log.add_renaming(text); })
        .repeatable();
    arguments.texts("--hide", "REGEX", log.hidden, "Leave these events out, of a model too");
    arguments.choice<std::optional<Nanoseconds>>("--time-unit", log.stated_unit,
                                                 {{"ns", 1},
                                                  {"us", 1000},
                                                  {"ms", 1'000'000},
                                                  {"s", one_second},
                                                  {"min", 60 * one_second},
                                                  {"h", 3600 * one_second},
                                                  {"d", 24 * (3600 * one_second)}},
                                                 "Of times that are numbers; by default s");
    arguments.text("--time-format", "FORMAT", log.time_format, "Of dates, such as '%d/%m/%Y %H:%M'");
  }

  void choose(const std::string& name) {
    for (const auto& language : languages_)
      if (language->name() == name) return void(chosen_ = language.get());
    (chosen_ = languages_.back().get())->choose(name);
  }

  MonitorLanguage* language_for(std::string path) const {
    for (char& letter : path) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    for (const auto& language : languages_)
      if (!language->name().empty() && path.ends_with(language->extension())) return language.get();
    return nullptr;
  }

  void refuse_foreign_options() const {
    for (const auto& [option, value] : arguments_->given())
      if (const auto owner = owners_.find(option);
          owner != owners_.end() && owner->second != chosen_ && option->variable.empty())
        throw InputError(fmt::format("{} is for {} only", option->long_name(), files_of(*owner->second)));
  }

  std::vector<std::unique_ptr<MonitorLanguage>> languages_ = monitor_languages();
  std::map<const Option*, const MonitorLanguage*> owners_;
  MonitorLanguage* chosen_ = nullptr;
  const Arguments* arguments_ = nullptr;
  std::vector<std::string> files_;
  MonitorOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> monitor_command() { return std::make_unique<MonitorCommand>(); }

}  // namespace trawl::cli

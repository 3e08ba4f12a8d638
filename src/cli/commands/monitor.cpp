#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/monitor_language.hpp"
#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {

// Each is defined in its file, monitor_LANGUAGE.cpp.
std::unique_ptr<MonitorLanguage> contract_monitoring();
std::unique_ptr<MonitorLanguage> chart_monitoring();

namespace {

std::vector<std::unique_ptr<MonitorLanguage>> monitor_languages() {
  std::vector<std::unique_ptr<MonitorLanguage>> all;
  all.push_back(chart_monitoring());
  all.push_back(contract_monitoring());
  return all;
}

class MonitorCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"monitor",
            "Judge a log or a live stream by assertions or a contract",
            {"trawl monitor travel.msc travel.jsonl", "service | trawl monitor travel.msc --clock wall",
             "trawl monitor order.erop --follow events.jsonl"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments_ = &arguments;
    arguments
        .texts("FILE", "FILE", files_, "Assertions or a contract, then the logs; by default, standard input")
        .required();
    std::vector<std::string> names;
    for (const auto& language : languages_) names.push_back(language->name());
    arguments.one_of("--language", names, "The first file's language, if not that of its extension",
                     [this](std::size_t index) { chosen_ = languages_[index].get(); });
    arguments.flag("-f,--follow", options_.follow, "Wait for the last log to grow, also after it is rotated");
    arguments.flag("--skip-bad", options_.skip_bad, "Count bad lines, and go on");
    declare_memory(arguments, run);
    for (const auto& language : languages_) {
      arguments.group(heading(*language));
      language->declare(arguments, run);
    }
    declare_verdict_output(arguments, run);
  }

  int run(Session& session) override {
    session.result().model = files_.front();
    if (chosen_ == nullptr) chosen_ = language_for(files_.front());
    if (chosen_ == nullptr)
      throw InputError(
          Diagnostic{.place = {files_.front()},
                     .message = "the first file must hold assertions (.msc) or a contract (.erop)",
                     .hint = "for another extension, give --language"});
    for (const std::string& file : files_) {
      const MonitorLanguage* const language = &file == files_.data() ? chosen_ : language_for(file);
      if (language != nullptr && language != chosen_)
        throw InputError(Diagnostic{.place = {file}, .message = "one run monitors files of one language"});
      (language != nullptr ? options_.rules : options_.logs).push_back(file);
    }
    refuse_foreign_options();
    return chosen_->run(session, options_);
  }

  bool uses_ranks() const override { return false; }
  Limits limits() const override { return Limits::whole_run_with_data; }

 private:
  static std::string heading(const MonitorLanguage& language) {
    return fmt::format("For {} files", language.extension());
  }

  MonitorLanguage* language_for(std::string path) const {
    for (char& letter : path) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    for (const auto& language : languages_)
      if (path.ends_with(language->extension())) return language.get();
    return nullptr;
  }

  void refuse_foreign_options() const {
    for (const auto& [option, value] : arguments_->given())
      for (const auto& language : languages_)
        if (language.get() != chosen_ && option->variable.empty() && option->group == heading(*language))
          throw InputError(
              fmt::format("{} is for {} files only", option->long_name(), language->extension()));
  }

  std::vector<std::unique_ptr<MonitorLanguage>> languages_ = monitor_languages();
  MonitorLanguage* chosen_ = nullptr;
  const Arguments* arguments_ = nullptr;
  std::vector<std::string> files_;
  MonitorOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> monitor_command() { return std::make_unique<MonitorCommand>(); }

}  // namespace trawl::cli

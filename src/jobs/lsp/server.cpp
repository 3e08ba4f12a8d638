// One thread answers requests in order. Models are read again only when no message waits, so that fast typing
// costs one reading and not one for each key.

#include "jobs/lsp/server.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cstdio>
#include <utility>

#include "base/unsaved_files.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/lsp/check_run.hpp"
#include "jobs/lsp/navigation.hpp"

namespace trawl::lsp {
namespace {

constexpr const char* check_command_name = "trawl.check";
/// The protocol's, for an `exit` that no `shutdown` came before.
constexpr int unannounced_exit_code = 1;

Json capabilities() {
  constexpr int whole_text = 1;
  return Json::Object{
      {"textDocumentSync", Json::Object{{"openClose", true}, {"change", whole_text}, {"save", true}}},
      {"definitionProvider", true},
      {"referencesProvider", true},
      {"hoverProvider", true},
      {"documentSymbolProvider", true},
      {"completionProvider", Json::Object{{"triggerCharacters", std::vector<std::string>{".", "@"}}}},
      {"renameProvider", Json::Object{{"prepareProvider", true}}},
      {"codeActionProvider", true},
      {"executeCommandProvider", Json::Object{{"commands", std::vector<std::string>{check_command_name}}}}};
}

Refusal text_has_changed() { return Refusal("the text has changed", ErrorCode::content_modified); }

class Server {
 public:
  explicit Server(const ServerOptions& options) : options_(options), workspace_(options.read) {}

  int run() {
    Inbox inbox;
    std::array<char, 1 << 16> block;
    for (;;) {
      while (const std::optional<std::string> body = inbox.take()) {
        handle(*body);
        if (exit_code_) return *exit_code_;
      }
      std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN}, {wake_.get(), POLLIN}}};
      const int ready = ::poll(watched.data(), watched.size(), is_stale_ ? 0 : -1);
      if (ready == 0) refresh();
      if (eventfd_t count = 0; watched[1].revents != 0 && ::eventfd_read(wake_.get(), &count) == 0)
        finish_check();
      if (watched[0].revents == 0) continue;
      const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
      if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return 0;
      if (count > 0) inbox.add({block.data(), static_cast<std::size_t>(count)});
    }
  }

 private:
  struct Model {
    std::set<std::string> files;
    Notes mistakes;
    Notes verdicts;
    CheckedText checked;  ///< the verdicts go when this changes
    bool is_stale = true;
  };

  static void send(Json::Object members) {
    const std::string text = framed(std::move(members));
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

  static void refuse(const Json& id, const Refusal& refusal) {
    send({{"id", id},
          {"error", Json::Object{{"code", static_cast<int>(refusal.code)}, {"message", refusal.what()}}}});
  }

  static void show(const std::string& message, Severity severity) {
    send({{"method", "window/showMessage"},
          {"params", Json::Object{{"type", static_cast<int>(severity)}, {"message", message}}}});
  }

  /// Runs the work of a request, or of a notification if `id` is null. No failure of it ends the server.
  template <class Work>
  static void guarded(const Json* id, const Work& work) {
    const auto fail = [&](const Refusal& refusal) {
      if (id != nullptr)
        refuse(*id, refusal);
      else
        std::fprintf(stderr, "trawl: %s\n", refusal.what());
    };
    try {
      work();
    } catch (const Refusal& refusal) {
      fail(refusal);
    } catch (const JsonError& error) {
      fail(Refusal(error.what(), ErrorCode::invalid_parameters));
    } catch (const std::exception& error) {
      fail(Refusal(error.what()));
    }
  }

  void handle(const std::string& body) {
    Json message;
    try {
      message = Json::parse(body);
    } catch (const JsonError& error) {
      return refuse({}, Refusal(error.what(), ErrorCode::parse_error));
    }
    if (!message.is_object())
      return refuse({}, Refusal("a message must be an object", ErrorCode::invalid_request));
    const Json* const id = message.find("id");
    const Json* const method = message.find("method");
    const Json* const given = message.find("params");
    const Json none = Json::Object();
    if (method == nullptr) return;
    guarded(id, [&] {
      if (id != nullptr)
        request(*id, method->string(), given != nullptr ? *given : none);
      else
        notification(method->string(), given != nullptr ? *given : none);
    });
  }

  void request(const Json& id, const std::string& method, const Json& parameters) {
    static const std::map<std::string_view, Json (*)(Workspace&, const Json&)> about_names = {
        {"textDocument/definition", definition},
        {"textDocument/references", references},
        {"textDocument/hover", hover},
        {"textDocument/documentSymbol", outline},
        {"textDocument/completion", completion},
        {"textDocument/rename", rename},
        {"textDocument/prepareRename", prepare_rename}};
    if (is_shut_down_) throw Refusal("the server has been shut down", ErrorCode::invalid_request);
    if (!is_initialised_ && method != "initialize")
      throw Refusal("initialize comes first", ErrorCode::not_initialised);
    Json result;
    if (method == "initialize") {
      is_initialised_ = true;
      result =
          Json::Object{{"capabilities", capabilities()}, {"serverInfo", Json::Object{{"name", "trawl"}}}};
    } else if (method == "shutdown") {
      cancel_check(Refusal("the server is shutting down", ErrorCode::cancelled));
      if (is_stale_) refresh();
      is_shut_down_ = true;
    } else if (method == "workspace/executeCommand") {
      return start_check(id, parameters);
    } else if (method == "textDocument/codeAction") {
      result = actions(parameters["textDocument"]["uri"].string());
    } else if (const auto handler = about_names.find(method); handler != about_names.end()) {
      result = handler->second(workspace_, parameters);
    } else {
      throw Refusal("trawl has no method " + method, ErrorCode::unknown_method);
    }
    send({{"id", id}, {"result", std::move(result)}});
  }

  void notification(const std::string& method, const Json& parameters) {
    if (method == "exit") exit_code_ = is_shut_down_ ? 0 : unannounced_exit_code;
    if (!is_initialised_ || is_shut_down_) return;
    if (method == "$/cancelRequest" && check_ && parameters["id"].compact() == check_id_.compact())
      cancel_check(Refusal("the check was cancelled", ErrorCode::cancelled));
    if (method == "workspace/didChangeWatchedFiles") read_all_again();
    if (!method.starts_with("textDocument/did")) return;
    const std::string& uri = parameters["textDocument"]["uri"].string();
    if (method == "textDocument/didOpen") {
      set_text(uri, parameters["textDocument"]["text"].string());
      workspace_.reconsider_models();
    } else if (method == "textDocument/didChange") {
      for (const Json& change : parameters["contentChanges"].array()) set_text(uri, change["text"].string());
    } else if (method == "textDocument/didClose") {
      workspace_.close(uri);
      note_change(path_of(uri));
      closed_uris_[path_of(uri)] = uri;
    } else if (method == "textDocument/didSave") {
      read_all_again();
    }
  }

  void set_text(const std::string& uri, const std::string& text) {
    workspace_.set_text(uri, text);
    note_change(path_of(uri));
    awaited_.insert(path_of(uri));
  }

  void note_change(const std::string& path) {
    is_stale_ = true;
    for (auto& [name, model] : models_) {
      // A reading that failed may not have come to all of its files.
      model.is_stale = model.is_stale || model.files.contains(path) || !model.mistakes.empty();
    }
  }

  void read_all_again() {
    workspace_.reconsider_models();
    is_stale_ = true;
    for (auto& [name, model] : models_) model.is_stale = true;
  }

  void refresh() {
    is_stale_ = false;
    guarded(nullptr, [&] {
      if (check_ && !check_->has_ended() && !check_->text().is_current()) cancel_check(text_has_changed());
      const std::set<std::string> open = workspace_.models();
      std::erase_if(models_, [&](const auto& entry) { return !open.contains(entry.first); });
      for (const std::string& name : open) {
        Model& model = models_[name];
        if (!model.checked.is_current()) model = {};
        if (!std::exchange(model.is_stale, false)) continue;
        Findings findings = workspace_.diagnose(name);
        model.mistakes = notes_of(name, findings);
        model.files = std::move(findings.files);
      }
      publish();
    });
  }

  /// Sends the notes of each file whose text or notes have changed.
  void publish() {
    // Models that share a file find the same in it.
    std::map<std::string, std::vector<std::string>> now;
    for (const auto& [name, model] : models_)
      for (const Notes* const notes : {&model.mistakes, &model.verdicts})
        for (const auto& [path, list] : *notes)
          for (std::set<std::string> seen(now[path].begin(), now[path].end()); const Json& note : list)
            if (std::string text = note.compact(); seen.insert(text).second)
              now[path].push_back(std::move(text));
    for (const auto& [path, list] : published_) now.try_emplace(path);
    for (const std::string& path : awaited_) now.try_emplace(path);
    for (const auto& [path, list] : now) {
      if (!awaited_.contains(path) && published_[path] == list) continue;
      Json::Array notes;
      for (const std::string& note : list) notes.emplace_back(Json::Verbatim{note});
      const auto closed = closed_uris_.find(path);
      send({{"method", "textDocument/publishDiagnostics"},
            {"params",
             Json::Object{{"uri", closed != closed_uris_.end() ? closed->second : workspace_.uri_of(path)},
                          {"diagnostics", std::move(notes)}}}});
    }
    std::erase_if(now, [](const auto& entry) { return entry.second.empty(); });
    published_ = std::move(now);
    awaited_.clear();
    closed_uris_.clear();
  }

  static Json actions(const std::string& uri) {
    if (toolkit_of(language_of(path_of(uri))).index_text == nullptr) return Json::Array();
    return Json::Array{Json::Object{
        {"title", "Check with trawl"}, {"command", check_command_name}, {"arguments", Json::Array{uri}}}};
  }

  void start_check(const Json& id, const Json& parameters) {
    const Json::Array& arguments = parameters["arguments"].array();
    if (parameters["command"].string() != check_command_name || arguments.size() != 1)
      throw Refusal("the only command is trawl.check, with the address of a document",
                    ErrorCode::invalid_parameters);
    const std::string model = workspace_.model_of(path_of(arguments.front().string()));
    std::optional<TextIndex> index = workspace_.index(model);
    if (!index)
      throw Refusal("the editor checks only Promela that it can read; run `trawl check` on this file");
    // A verdict could then be for other text than the editor shows.
    if (!index->is_complete)
      throw Refusal("the editor cannot tell which files this model has; run `trawl check` on it");
    cancel_check(Refusal("a later check has replaced this one", ErrorCode::cancelled));
    check_.emplace(std::move(*index), workspace_.options_for(model), options_.check_time,
                   [wake = wake_.get()] { ::eventfd_write(wake, 1); });
    check_id_ = id;
  }

  void cancel_check(const Refusal& reason) {
    if (!check_) return;
    check_.reset();
    refuse(check_id_, reason);
  }

  void finish_check() {
    if (!check_ || !check_->has_ended()) return;
    guarded(&check_id_, [&] {
      if (!check_->text().is_current()) throw text_has_changed();
      CheckAnswer answer = check_->answer(workspace_);
      Model& model = models_[check_->model()];
      model.verdicts = std::move(answer.notes);
      model.checked = check_->text();
      refresh();
      const std::string& verdict = answer.result["verdict"].string();
      show(answer.summary, verdict == "holds" ? Severity::information : Severity::warning);
      send({{"id", check_id_}, {"result", std::move(answer.result)}});
    });
    check_.reset();
  }

  const ServerOptions& options_;
  Workspace workspace_;
  std::map<std::string, Model> models_;
  std::map<std::string, std::vector<std::string>> published_;
  std::set<std::string> awaited_;  ///< files whose notes the editor is waiting for, changed or not
  std::map<std::string, std::string> closed_uris_;
  bool is_stale_ = false;
  bool is_initialised_ = false;
  bool is_shut_down_ = false;
  std::optional<int> exit_code_;
  const Descriptor wake_{::eventfd(0, EFD_CLOEXEC)};
  Json check_id_;
  std::optional<CheckRun> check_;
};

}  // namespace

int serve(const ServerOptions& options) {
  limit_preprocessor();
  return Server(options).run();
}

}  // namespace trawl::lsp

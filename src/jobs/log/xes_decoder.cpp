// XES (IEEE 1849): a <log> of <trace>s of <event>s, each with attributes such as <string key= value=/>.
// libxml2's push parser builds no tree, so memory is that of one trace at most.

#include <fmt/core.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "jobs/log/decoder.hpp"

namespace trawl::logs {
namespace {

class XesDecoder final : public Decoder {
 public:
  XesDecoder(const std::string& file, bool marks_cases) : file_(file), marks_cases_(marks_cases) {
    xmlInitParser();
    xmlSAXHandler handler{};
    handler.initialized = XML_SAX2_MAGIC;
    handler.startElementNs = [](void* self, const xmlChar* name, const xmlChar*, const xmlChar*, int,
                                const xmlChar**, int count, int, const xmlChar** attributes) {
      static_cast<XesDecoder*>(self)->open(reinterpret_cast<const char*>(name), attributes, count);
    };
    handler.endElementNs = [](void* self, const xmlChar*, const xmlChar*, const xmlChar*) {
      static_cast<XesDecoder*>(self)->close();
    };
    handler.entityDecl = [](void* self, const xmlChar*, int, const xmlChar*, const xmlChar*, xmlChar*) {
      static_cast<XesDecoder*>(self)->stop("this file declares an entity, and entities are not expanded");
    };
    handler.serror = [](void* self, auto* error) {
      if (error->level != XML_ERR_FATAL && error->domain == XML_FROM_NAMESPACE) return;
      if (error->level != XML_ERR_WARNING) static_cast<XesDecoder*>(self)->note(error->message);
    };
    parser_.reset(xmlCreatePushParserCtxt(&handler, this, nullptr, 0, nullptr));
    // No entity can be declared, so XML_PARSE_NOENT only replaces the likes of &amp;.
    xmlCtxtUseOptions(parser_.get(), XML_PARSE_NONET | XML_PARSE_NOENT);
  }

  void feed(std::string_view bytes, std::vector<Record>& out) override { parse(bytes, false, out); }

  void finish(std::vector<Record>& out) override {
    if (!levels_.empty()) note("the file ends before </log>");
    parse({}, true, out);
  }

 private:
  enum class Level : std::uint8_t { log, trace, event, attribute, other };
  struct Open {
    Level level;
    std::size_t prefix_size;
  };

  void parse(std::string_view bytes, bool is_last, std::vector<Record>& out) {
    out_ = &out;
    const int code =
        xmlParseChunk(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), is_last ? 1 : 0);
    if (code != 0 && parser_->wellFormed == 0) note("this file is not well-formed XML");
    if (error_) throw InputError(*error_);
  }

  std::uint64_t line() const { return static_cast<std::uint32_t>(xmlSAX2GetLineNumber(parser_.get())); }

  void note(std::string_view message) {
    if (!error_)
      error_ = Line{{}, &file_, line()}.diagnostic(std::string(message.substr(0, message.find('\n'))));
  }
  /// An exception must not pass through the library.
  void stop(std::string_view message) {
    note(message);
    xmlStopParser(parser_.get());
  }

  /// The library gives five pointers for each: the name, its prefix and namespace, and the value's two ends.
  static std::optional<std::string_view> attribute(std::string_view name, const xmlChar** all, int count) {
    for (auto** one = reinterpret_cast<const char**>(all); count-- > 0; one += 5)
      if (name == one[0]) return std::string_view(one[3], one[4]);
    return {};
  }

  void open(std::string_view name, const xmlChar** attributes, int count) {
    if (levels_.size() == deepest_line)
      return stop(fmt::format("elements nest deeper than the limit of {}", deepest_line));
    if (levels_.empty() && name != "log") return stop(fmt::format("expected <log>, found <{:.40}>", name));
    const Level outer = levels_.empty() ? Level::other : levels_.back().level;
    const Level level = levels_.empty()                                ? Level::log
                        : name == "trace" && outer == Level::log       ? Level::trace
                        : name == "event" && outer <= Level::trace     ? Level::event
                        : outer == Level::log || outer == Level::other ? Level::other
                                                                       : Level::attribute;
    if ((name == "trace" || name == "event") && level >= Level::attribute)
      return stop(fmt::format("a <{}> cannot stand here", name));
    levels_.push_back({level, prefix_.size()});
    if (level == Level::trace) trace_ = {.line = line()};
    if (level == Level::event) event_ = Record{.line = line()};
    if (level == Level::trace || level == Level::event) bytes_ = 0;
    if (level == Level::attribute)
      add_attribute(attribute("key", attributes, count), attribute("value", attributes, count));
  }

  /// A nested attribute is named by the keys on the way to it, with dots between them.
  void add_attribute(std::optional<std::string_view> key, std::optional<std::string_view> value) {
    if (!key) return;
    prefix_ += *key;
    bytes_ += sizeof(Record::Entry) + prefix_.size() + value.value_or("").size();
    if (bytes_ > longest_line)
      return stop(fmt::format("these attributes are over the limit of {} MiB", longest_line >> 20));
    if (value && event_) event_->entries.push_back({prefix_, std::string(*value)});
    if (value && !event_) trace_.entries.push_back({"case:" + prefix_, std::string(*value)});
    prefix_ += '.';
  }

  void close() {
    if (error_) return;
    const Open ended = levels_.back();
    levels_.pop_back();
    prefix_.resize(ended.prefix_size);
    if (ended.level == Level::event) end_event();
    if (ended.level != Level::trace) return;
    release_events();
    if (marks_cases_) out_->push_back({{*key_}, line(), Line::Form::end_of_case});
    key_.reset();
  }

  static std::optional<std::string> text_in(const Record& record, std::string_view name) {
    const auto found = std::ranges::find(record.entries, name, &Record::Entry::name);
    return found != record.entries.end() ? found->text : std::nullopt;
  }

  void end_event() {
    Record event = *std::exchange(event_, {});
    if (levels_.back().level != Level::trace) return out_->push_back(std::move(event));
    waiting_.push_back(std::move(event));
    if (waiting_.size() == most_waiting_records) release_events();
  }

  void release_events() {
    if (!key_) {
      ++traces_;
      std::string name = text_in(trace_, "case:concept:name").value_or("");
      if (name.empty() || (!marks_cases_ && !names_.insert(std::hash<std::string>()(name)).second))
        name += fmt::format("#{}", traces_);
      key_ = {"case:concept:name", std::move(name), Field::key};
    }
    const auto shared = std::make_shared<Record::Entries>(1, *key_);
    for (const Record::Entry& entry : trace_.entries)
      if (entry.name != key_->name) shared->push_back(entry);
    for (Record& event : waiting_) {
      event.inherited.push_back(shared);
      out_->push_back(std::move(event));
    }
    waiting_.clear();
  }

  const std::string& file_;
  const bool marks_cases_;
  std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser_{nullptr, xmlFreeParserCtxt};
  std::optional<Diagnostic> error_;
  std::vector<Record>* out_ = nullptr;

  std::vector<Open> levels_;
  std::string prefix_;
  std::size_t bytes_ = 0;
  Record trace_;
  std::optional<Record::Entry> key_;
  std::optional<Record> event_;
  std::vector<Record> waiting_;
  std::uint64_t traces_ = 0;
  /// Hashes are enough: a collision only lengthens a key.
  std::unordered_set<std::size_t> names_;
};

}  // namespace

std::unique_ptr<Decoder> xes_decoder(const std::string& file, bool marks_cases) {
  return std::make_unique<XesDecoder>(file, marks_cases);
}

}  // namespace trawl::logs

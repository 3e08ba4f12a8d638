#include "jobs/log/converter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "jobs/log/dates.hpp"
#include "jobs/log/lifecycle.hpp"

namespace trawl::logs {
namespace {

/// Bytes that are not UTF-8 stay, so that the parser refuses them and keeps no two keys from differing.
void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (static_cast<unsigned char>(c) < ' ')
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    else
      out += c;
  }
  out += '"';
}

const std::string* text_of(const Record::Entry* entry) {
  return entry != nullptr && entry->text ? &*entry->text : nullptr;
}

}  // namespace

void Converter::feed(const Block& piece) {
  if (piece.starts_file) {
    finish_file();
    file_ = piece.file;
    format_ = piece.format;
    // Runs with a key of the user's choice may reach over several traces.
    const bool marks_cases = options_.marks_cases && !fields_.options().paths[number_of(Field::key)];
    decoder_ = format_ == Format::csv   ? csv_decoder(*file_, fields_)
               : format_ == Format::xes ? xes_decoder(*file_, marks_cases)
                                        : otlp_decoder(*file_);
  }
  unread_.assign(piece.buffer, 0, piece.size);
  next_byte_ = 0;
}

/// A row has a copy of the header and a line one of its trace's attributes, so both are made as they are
/// needed.
bool Converter::convert_next() {
  constexpr std::size_t slice = 4096;
  while (next_record_ == decoded_.size()) {
    decoded_.clear();
    next_record_ = 0;
    if (next_byte_ == unread_.size()) return false;
    const std::string_view bytes = std::string_view(unread_).substr(next_byte_, slice);
    next_byte_ += bytes.size();
    decoder_->feed(bytes, decoded_);
  }
  convert(std::move(decoded_[next_record_++]));
  return true;
}

void Converter::finish_file() {
  if (!decoder_) return;
  std::exchange(decoder_, {})->finish(decoded_);
  while (convert_next()) {
  }
  if (const Direction seen = std::exchange(direction_, {});
      format_ == Format::csv && !seen.rises && seen.falls_within_a_case && seen.first_tie != 0)
    Line{{}, file_, seen.first_tie}.fail(
        "the newest rows come first, and this one has the time of the one before, so their order is not "
        "known",
        "save the table with the oldest row first");
}

void Converter::finish() {
  finish_file();
  is_finished_ = true;
}

Converter::Chosen Converter::choose_fields(const Record& record) {
  constexpr std::size_t most_names = 10'000;
  if (ranks_.size() > most_names) ranks_.clear();
  Chosen chosen{};
  std::array<std::size_t, field_count> best{};
  for (const Record::Entry& entry : record.entries) {
    const auto [known, is_new] = ranks_.try_emplace(entry.name);
    for (std::size_t i = 0; i < field_count; ++i) {
      const auto field = static_cast<Field>(i);
      if (is_new) known->second[i] = fields_.rank(entry.name, field);
      const bool is_standard =
          entry.standard == field && !fields_.options().paths[i] && !fields_.path(field).empty();
      if (!is_standard && !known->second[i]) continue;
      if (const std::size_t rank = is_standard ? 0 : *known->second[i] + 1;
          chosen[i] == nullptr || rank < best[i])
        std::tie(chosen[i], best[i]) = std::pair(&entry, rank);
    }
  }
  return chosen;
}

std::string Converter::json_for(const Record& record, const Chosen& chosen) {
  std::string json;
  const auto add = [&](std::string_view name, const Record::Entry& entry) {
    append_quoted(json += json.empty() ? '{' : ',', name);
    json += ':';
    if (!entry.text) return void(json += "null");
    if (&entry == chosen[number_of(Field::args)] && entry.text->find('\n') == std::string::npos) {
      // A cell may hold the arguments as JSON.
      const std::string wrapped = "{\"\":" + *entry.text + '}' + std::string(line_padding + 1, '\n');
      const Value* const value = parser_.try_parse({wrapped.data(), wrapped.size() - line_padding - 1});
      if (value != nullptr && value[1].kind >= Value::Kind::array && value[1].extent + 1 == value->extent)
        return void(json += *entry.text);
    }
    append_quoted(json, *entry.text);
  };
  for (std::size_t i = 0; i < field_count; ++i)
    if (chosen[i] != nullptr && !fields_.path(static_cast<Field>(i)).empty())
      add(fields_.path(static_cast<Field>(i)), *chosen[i]);
  for (const Record::Entry& entry : record.entries)
    if (std::ranges::count(chosen, &entry) == 0) add(entry.name, entry);
  return json += json.empty() ? "{}" : "}";
}

/// A row with only a time moves the clock, and the user may choose events by an attribute that others lack.
std::string Converter::missing_event(const Record& record, const Chosen& chosen) const {
  if (record.form != Line::Form::record || text_of(chosen[number_of(Field::event)]) != nullptr) return {};
  if (format_ != Format::csv)
    return fields_.is_promised(Field::event)
               ? ""
               : "this event has no name; --field event=NAME names another place for it";
  const bool says_more = std::ranges::any_of(record.entries, [&](const Record::Entry& entry) {
    return entry.text && &entry != chosen[number_of(Field::time)] && &entry != chosen[number_of(Field::key)];
  });
  return says_more ? "this row names no event" : "";
}

/// A table may write a date as the days since 1900, or as 20300131. Taken for seconds, no deadline would
/// pass.
void Converter::refuse_date_as_number(const Record& record, const Chosen& chosen) {
  constexpr Nanoseconds year_1970 = 25'569 * one_second, year_2100 = 73'051 * one_second;
  const std::string* const time = text_of(chosen[number_of(Field::time)]);
  if (time == nullptr || format_ != Format::csv || std::exchange(has_seen_a_time_, true)) return;
  const std::optional<Moment> first = fields_.moment(*time);
  if (!first || first->is_date) return;
  const Line line{{}, file_, record.line};
  if (first->time >= year_1970 && first->time <= year_2100)
    line.fail(fmt::format("the time {} may be seconds, or a spreadsheet's count of days", *time),
              "give --time-unit s or --time-unit d");
  if (time->size() == std::string_view("20300131").size() && read_date(*time, "%Y%m%d"))
    line.fail(fmt::format("the time {} may be seconds, or a date", *time),
              "give --time-unit s or --time-format %Y%m%d");
}

/// As in "Pay start". Who names a column that would have been found anyway asks for its text alone.
void Converter::add_step_to_name(Record& record, const Chosen& chosen) const {
  const Record::Entry* const name = chosen[number_of(Field::event)];
  const auto step = std::ranges::find_if(record.entries, [name](const Record::Entry& entry) {
    return &entry != name && entry.text && is_unfinished_step(entry.name, *entry.text);
  });
  if (step == record.entries.end() || text_of(name) == nullptr ||
      (fields_.is_promised(Field::event) && is_usual_name(name->name, Field::event)))
    return;
  for (Record::Entry& entry : record.entries)
    if (&entry == name) entry.text = *entry.text + ' ' + *step->text;
}

void Converter::convert(Record record) {
  for (const auto& shared : record.inherited)
    record.entries.insert(record.entries.end(), shared->begin(), shared->end());
  const Chosen chosen = choose_fields(record);
  add_step_to_name(record, chosen);
  if (!options_.ignores_durations && !fields_.options().stated_unit) refuse_date_as_number(record, chosen);
  Converted made{{.line = record.line, .file = file_, .form = record.form, .format = format_},
                 record.form == Line::Form::fault ? record.fault : missing_event(record, chosen)};
  if (made.text.empty())
    made.text = json_for(record, chosen);
  else
    made.head.form = Line::Form::fault;
  if (made.text.size() > longest_line)
    Line{{}, file_, record.line}.fail(
        fmt::format("this event is over the limit of {} MiB", longest_line >> 20));
  if (std::ranges::count(options_.sorted, format_) != 0)
    sort_in(std::move(made), chosen);
  else
    ready_.push_back(std::move(made));
}

/// A record without a time stays behind the one before it, for the monitor to refuse if it needs one.
void Converter::sort_in(Converted converted, const Chosen& chosen) {
  const std::string* const time = text_of(chosen[number_of(Field::time)]);
  if (const std::optional<Moment> moment = time != nullptr ? fields_.moment(*time) : std::nullopt) {
    const std::string* const key = text_of(chosen[number_of(Field::key)]);
    const bool is_same_case = direction_.key == (key != nullptr ? *key : "");
    if (const std::optional<Nanoseconds> before = std::exchange(direction_.time, moment->time)) {
      direction_.rises |= moment->time > *before;
      direction_.falls_within_a_case |= moment->time < *before && is_same_case;
      if (moment->time == *before && direction_.first_tie == 0) direction_.first_tie = converted.head.line;
    }
    direction_.key = key != nullptr ? *key : "";
  }
  converted.head.time = direction_.time.value_or(INT64_MIN);
  (sorter_ ? *sorter_ : sorter_.emplace()).add(std::move(converted));
}

bool Converter::take(Block& block) {
  block.origins.clear();
  block.buffer.clear();
  while (block.buffer.size() < options_.block_size) {
    if (ready_.empty() && convert_next()) continue;
    if (ready_.empty() && is_finished_ && sorter_) {
      std::optional<Converted> next = sorter_->take();
      next ? ready_.push_back(std::move(*next)) : sorter_.reset();
    }
    if (ready_.empty() || (!block.origins.empty() && ready_.front().head.file != block.file)) break;
    const auto& [head, text] = ready_.front();
    block.file = head.file;
    block.format = head.format;
    block.origins.push_back({head.line, head.form});
    block.buffer.append(text) += '\n';
    ready_.pop_front();
  }
  block.size = block.buffer.size();
  block.buffer.append(line_padding, '\n');
  return !block.origins.empty();
}

}  // namespace trawl::logs

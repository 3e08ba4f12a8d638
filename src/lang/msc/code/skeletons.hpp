// The fixed parts of generated monitors. `$word$` is filled in.

#pragma once

#include <string_view>

namespace trawl::msc::skeleton {

/// What reads the same in both languages.
inline constexpr std::string_view core = R"(
$public$  /** Each expires the timers that are due strictly before the new time, in nanoseconds. */
  $open$void incrTime($long$ tr_duration) { advanceTo(tr_clock + tr_duration); }
  $open$void advanceTo($long$ tr_time) {
    tr_outside();
    if (tr_time < tr_clock) $refuse$("time cannot run backwards");
    while (nextDeadline() < tr_time) {
      int tr_timer = 0;
      while (tr_deadlines[tr_timer] != nextDeadline()) ++tr_timer;
      tr_expire(tr_timer);
    }
    tr_clock = tr_time;
  }
  /** Expires the timers that are running now, once each. */
  $open$void expireTimers() {
    tr_outside();
    for (int tr_i = 0; tr_i < $timers$; ++tr_i) tr_waiting[tr_i] = true;
    while (true) {
      int tr_first = -1;
      for (int tr_i = 0; tr_i < $timers$; ++tr_i) {
        if (tr_deadlines[tr_i] == NEVER) tr_waiting[tr_i] = false;
        if (tr_waiting[tr_i] && (tr_first < 0 || tr_deadlines[tr_i] < tr_deadlines[tr_first])) tr_first = tr_i;
      }
      if (tr_first < 0) return;
      tr_waiting[tr_first] = false;
      tr_expire(tr_first);
    }
  }
  /** NEVER if no timer runs. */
  $open$$long$ nextDeadline()$const$ {
    $long$ tr_first = NEVER;
    for ($long$ tr_deadline : tr_deadlines) tr_first = tr_deadline < tr_first ? tr_deadline : tr_first;
    return tr_first;
  }
  $open$$long$ now()$const$ { return tr_clock; }
  $open$$bool$ isSuccess()$const$ { return tr_success; }
  $open$$bool$ isFinished()$const$ { return $finished$; }
  /** "Task.State", or a state's name that only one task has. */
  $open$$bool$ inState($text$ tr_name)$const$ {
    int tr_found = -1;
    for (int tr_s = 0; tr_s < $states$; ++tr_s) {
      if (!$names_state$) continue;
      if (tr_found >= 0) $refuse$("several tasks have this state");
      tr_found = tr_s;
    }
    if (tr_found < 0) $refuse$("there is no such state");
    return tr_in(tr_found);
  }
  /** Starts again at time 0. Inside a handler, the clock stays. */
  $open$void reset() {
    tr_restart(tr_handling ? tr_clock : 0);
    tr_report();
  }
  /** The handler is called for each failure, after its step. It may throw or call reset(), but send no event. */
  $open$void onFailure(Handler tr_new) {
    tr_outside();
    tr_handler = tr_new;
    tr_report();
  }

  $open$$long$ tr_div($long$ tr_a, $long$ tr_b) { return tr_b == 0 ? tr_zero() : tr_b == -1 ? $negated$ : tr_a / tr_b; }
  $open$$long$ tr_mod($long$ tr_a, $long$ tr_b) { return tr_b == 0 ? tr_zero() : tr_b == -1 ? 0 : tr_a % tr_b; }
$private$
  $closed$void tr_restart($long$ tr_time) {
    tr_clock = tr_time;
    tr_success = true;
    for (int tr_i = 0; tr_i < $timers$; ++tr_i) tr_deadlines[tr_i] = NEVER;
    for (int tr_i = 0; tr_i < $regions$; ++tr_i) tr_active[tr_i] = -1;
    for (int tr_i = 0; tr_i < $messages$; ++tr_i) tr_unreported[tr_i] = 0;
$start$    tr_settle();
  }
  $closed$$bool$ tr_in(int tr_s)$const$ { return tr_active[tr_REGION[tr_s]] == tr_s; }
  $closed$void tr_outside()$const$ {
    if (tr_handling) $misuse$("a failure handler cannot drive its monitor");
  }
  $closed$void tr_fail(int tr_message) {
    tr_success = false;
    ++tr_unreported[tr_message];
    tr_failed_at[tr_message] = tr_clock;
  }
  $closed$$long$ tr_zero() {
    tr_fail(0);
    return 0;
  }
  $closed$void tr_report() {
    for (int tr_i = 0; tr_handler != $null$ && !tr_handling && tr_i < $messages$; ++tr_i) {
      while (tr_unreported[tr_i] > 0) {
        --tr_unreported[tr_i];
        tr_handling = true;
        $handle$
      }
    }
  }
  $closed$void tr_start(int tr_timer, $long$ tr_duration) {
    tr_deadlines[tr_timer] = tr_duration != NEVER && tr_clock < NEVER - tr_duration ? tr_clock + tr_duration : NEVER;
  }
  $closed$void tr_expire(int tr_timer) {
    if (tr_deadlines[tr_timer] > tr_clock) tr_clock = tr_deadlines[tr_timer];
    tr_deadlines[tr_timer] = NEVER;
    tr_timeout(tr_timer);
    tr_settle();
    tr_report();
  }
  $closed$$bool$ tr_conclude($bool$ tr_fired, int tr_strict) {
    if (tr_fired) tr_settle();
    if (!tr_fired && tr_strict >= 0) tr_fail(tr_strict);
    tr_report();
    return tr_fired;
  }
  $closed$void tr_settle() {
    int tr_count = 0;
    while (tr_count <= $most_firings$ && tr_eventless()) ++tr_count;
    if (tr_count > $most_firings$) tr_fail(1);
  }
  $closed$void tr_leave(int tr_s) {
    for (int tr_r = tr_FIRST[tr_s]; tr_r >= 0; tr_r = tr_NEXT[tr_r]) tr_leave(tr_active[tr_r]);
    tr_exit(tr_s);
  }
  $closed$void tr_enter(int tr_s) {
    tr_entry(tr_s);
    for (int tr_r = tr_FIRST[tr_s]; tr_r >= 0; tr_r = tr_NEXT[tr_r]) tr_enter(tr_active[tr_r]);
  }
  $closed$void tr_deactivate(int tr_s) {
    for (int tr_r = tr_FIRST[tr_s]; tr_r >= 0; tr_r = tr_NEXT[tr_r]) tr_deactivate(tr_active[tr_r]);
    tr_active[tr_REGION[tr_s]] = -1;
  }
  $closed$void tr_activate(int tr_s) {
    tr_active[tr_REGION[tr_s]] = tr_s;
    for (int tr_r = tr_FIRST[tr_s]; tr_r >= 0; tr_r = tr_NEXT[tr_r])
      tr_activate(tr_active[tr_r] >= 0 ? tr_active[tr_r] : tr_INITIAL[tr_r]);
  }
  $closed$void tr_move(int tr_left, int tr_entered, int tr_target) {
    tr_deactivate(tr_left);
    for (int tr_s = tr_target; tr_s != tr_entered; tr_s = tr_PARENT[tr_s]) tr_active[tr_REGION[tr_s]] = tr_s;
    tr_activate(tr_entered);
  }
)";

inline constexpr std::string_view cpp = R"($heading$#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

template <class Key>
class $name$Set;

/** It reads no clock and starts no thread. Callers serialise access. */
class $name$ {
 public:
  using Handler = std::function<void(std::string_view message, std::int64_t time)>;
  static constexpr std::int64_t NEVER = INT64_MAX;
$types$
  explicit $name$($externs_parameter$std::int64_t tr_time = 0)$externs_kept$ { tr_restart(tr_time); }

$interface$
  void incrTime(std::chrono::nanoseconds tr_duration) { incrTime(tr_duration.count()); }
  void advanceTo(std::chrono::nanoseconds tr_time) { advanceTo(tr_time.count()); }

  static std::int64_t tr_add(std::int64_t tr_a, std::int64_t tr_b) { return std::int64_t(std::uint64_t(tr_a) + std::uint64_t(tr_b)); }
  static std::int64_t tr_sub(std::int64_t tr_a, std::int64_t tr_b) { return std::int64_t(std::uint64_t(tr_a) - std::uint64_t(tr_b)); }
  static std::int64_t tr_mul(std::int64_t tr_a, std::int64_t tr_b) { return std::int64_t(std::uint64_t(tr_a) * std::uint64_t(tr_b)); }
  template <class tr_T>
  static tr_T tr_same(tr_T tr_value) { return tr_value; }
$core$$rules$
$tables$
  int tr_active[$regions$] = {};
  std::int64_t tr_deadlines[$timers$] = {};
  bool tr_waiting[$timers$] = {};
  int tr_unreported[$messages$] = {};
  std::int64_t tr_failed_at[$messages$] = {};
  std::int64_t tr_clock = 0;
  bool tr_success = true;
  bool tr_handling = false;
  Handler tr_handler;
$storage$};

/** A monitor for each key, from the first event that fires a rule until it finishes or fails. */
template <class Key>
class $name$Set {
 public:
  using Task = $name$::Task;
  using Handler = std::function<void(const Key& key, std::string_view message, std::int64_t time)>;
$aliases$
  explicit $name$Set($externs_alone$)$externs_kept$ {}
  $name$Set(const $name$Set&) = delete;
  $name$Set& operator=(const $name$Set&) = delete;

$keyed$
  void incrTime(std::int64_t tr_duration) { advanceTo(tr_clock + tr_duration); }
  void advanceTo(std::int64_t tr_time) {
    if (tr_handling) throw std::logic_error("a failure handler cannot drive its monitor");
    if (tr_time < tr_clock) throw std::invalid_argument("time cannot run backwards");
    while (nextDeadline() < tr_time) {
      tr_clock = nextDeadline();
      tr_step(Key(tr_queue.begin()->second), [&]($name$& tr_m) {
        tr_m.advanceTo(tr_clock + 1);
        return true;
      });
    }
    tr_clock = tr_time;
  }
  std::int64_t nextDeadline() const { return tr_queue.empty() ? $name$::NEVER : tr_queue.begin()->first; }
  std::size_t size() const { return tr_live.size(); }
  /** Null if the key has no monitor. */
  const $name$* find(const Key& tr_key) const { return tr_live.count(tr_key) != 0 ? &tr_live.at(tr_key) : nullptr; }
  void onFailure(Handler tr_new) { tr_handler = std::move(tr_new); }

 private:
  template <class tr_Act>
  bool tr_step(const Key& tr_key, tr_Act tr_act, bool tr_strict = false) {
    if (tr_handling) throw std::logic_error("a failure handler cannot drive its monitor");
    const auto [tr_at, tr_fresh] = tr_live.try_emplace(tr_key, $externs_passed$tr_clock);
    $name$& tr_m = tr_at->second;
    tr_failures.clear();
    if (tr_fresh) tr_m.onFailure([this](std::string_view tr_text, std::int64_t tr_time) { tr_failures.emplace_back(tr_text, tr_time); });
    tr_queue.erase({tr_m.nextDeadline(), tr_key});
    if (tr_m.now() < tr_clock) tr_m.advanceTo(tr_clock);
    const bool tr_fired = tr_act(tr_m);
    if (tr_fresh && !tr_fired && !tr_strict) tr_failures.clear();
    if ((tr_fresh && !tr_fired) || !tr_m.isSuccess() || tr_m.isFinished()) {
      tr_live.erase(tr_at);
    } else if (tr_m.nextDeadline() != $name$::NEVER) {
      tr_queue.emplace(tr_m.nextDeadline(), tr_key);
    }
    struct tr_Guard { bool& tr_flag; ~tr_Guard() { tr_flag = false; } } tr_guard{tr_handling = true};
    for (const auto& tr_failure : tr_failures)
      if (tr_handler) tr_handler(tr_key, tr_failure.first, tr_failure.second);
    return tr_fired;
  }

  std::map<Key, $name$> tr_live;
  std::set<std::pair<std::int64_t, Key>> tr_queue;
  std::vector<std::pair<std::string_view, std::int64_t>> tr_failures;
  std::int64_t tr_clock = 0;
  bool tr_handling = false;
  Handler tr_handler;
$externs_field$};
)";

inline constexpr std::string_view java = R"($heading$$package$
/** It reads no clock and starts no thread. Callers serialise access. */
public final class $name$ {
  public interface Handler {
    void failed(String message, long time);
  }
  public static final long NEVER = Long.MAX_VALUE;
$types$
  public $name$($externs_alone$) { this($externs_named$0L); }
  public $name$($externs_parameter$long tr_time) {$externs_kept$ tr_restart(tr_time); }

$interface$
  public void incrTime(java.time.Duration tr_duration) { incrTime(tr_duration.toNanos()); }
$core$$rules$
$tables$
  private final int[] tr_active = new int[$regions$];
  private final long[] tr_deadlines = new long[$timers$];
  private final boolean[] tr_waiting = new boolean[$timers$];
  private final int[] tr_unreported = new int[$messages$];
  private final long[] tr_failed_at = new long[$messages$];
  private long tr_clock;
  private boolean tr_success;
  private boolean tr_handling;
  private Handler tr_handler;
$storage$
  /** A monitor for each key, from the first event that fires a rule until it finishes or fails. */
  public static final class $name$Set<Key> {
    public interface Handler<Key> {
      void failed(Key key, String message, long time);
    }

    public $name$Set($externs_alone$) {$externs_kept$ }

$keyed$
    public void incrTime(long tr_duration) { advanceTo(tr_clock + tr_duration); }
    public void advanceTo(long tr_time) {
      if (tr_handling) throw new IllegalStateException("a failure handler cannot drive its monitor");
      if (tr_time < tr_clock) throw new IllegalArgumentException("time cannot run backwards");
      while (nextDeadline() < tr_time) {
        tr_clock = nextDeadline();
        tr_step(tr_queue.get(tr_clock).iterator().next(), tr_m -> {
          tr_m.advanceTo(tr_clock + 1);
          return true;
        }, false);
      }
      tr_clock = tr_time;
    }
    public long nextDeadline() { return tr_queue.isEmpty() ? NEVER : tr_queue.firstKey(); }
    public int size() { return tr_live.size(); }
    /** Null if the key has no monitor. */
    public $name$ find(Key tr_key) { return tr_live.get(tr_key); }
    public void onFailure(Handler<Key> tr_new) { tr_handler = tr_new; }

    private boolean tr_step(Key tr_key, java.util.function.Predicate<$name$> tr_act, boolean tr_strict) {
      if (tr_handling) throw new IllegalStateException("a failure handler cannot drive its monitor");
      final boolean tr_fresh = !tr_live.containsKey(tr_key);
      final $name$ tr_m = tr_fresh ? new $name$($externs_passed$tr_clock) : tr_live.remove(tr_key);
      tr_failures.clear();
      if (tr_fresh) tr_m.onFailure((tr_text, tr_time) -> tr_failures.add(java.util.Map.entry(tr_text, tr_time)));
      tr_queue.computeIfPresent(tr_m.nextDeadline(), (tr_due, tr_keys) -> tr_keys.remove(tr_key) && tr_keys.isEmpty() ? null : tr_keys);
      if (tr_m.now() < tr_clock) tr_m.advanceTo(tr_clock);
      final boolean tr_fired = tr_act.test(tr_m);
      if (tr_fresh && !tr_fired && !tr_strict) tr_failures.clear();
      if ((tr_fired || !tr_fresh) && tr_m.isSuccess() && !tr_m.isFinished()) {
        tr_live.put(tr_key, tr_m);
        if (tr_m.nextDeadline() != NEVER) tr_queue.computeIfAbsent(tr_m.nextDeadline(), tr_due -> new java.util.LinkedHashSet<>()).add(tr_key);
      }
      tr_handling = true;
      try {
        for (java.util.Map.Entry<String, Long> tr_failure : tr_failures)
          if (tr_handler != null) tr_handler.failed(tr_key, tr_failure.getKey(), tr_failure.getValue());
      } finally {
        tr_handling = false;
      }
      return tr_fired;
    }

    private final java.util.Map<Key, $name$> tr_live = new java.util.HashMap<>();
    private final java.util.TreeMap<Long, java.util.Set<Key>> tr_queue = new java.util.TreeMap<>();
    private final java.util.List<java.util.Map.Entry<String, Long>> tr_failures = new java.util.ArrayList<>();
    private long tr_clock;
    private boolean tr_handling;
    private Handler<Key> tr_handler;
  $externs_field$}
}
)";

}  // namespace trawl::msc::skeleton

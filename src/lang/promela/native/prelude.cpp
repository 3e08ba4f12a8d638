#include "lang/promela/native/prelude.hpp"

namespace trawl::promela {

// Everywhere: `c` is the context, `s` a state with `np` processes, and `f` the offset of the frame of `pid`.
// An edge is open while its target is being written at the cursor, and is closed by tw_commit or tw_fail.
const std::string_view prelude_macros = R"(
#define u8 unsigned char
#define u16 unsigned short
#define u32 unsigned
#define u64 unsigned long long
#define READING tw_Context *c, const u8 *s, u32 np, u32 f, u32 pid
#define WRITING tw_Context *c, u8 *s, u32 np, u32 f, u32 pid
#define HERE c, s, np, f, pid
#define RARELY(x) __builtin_expect(!!(x), 0)
#define APART static __attribute__((noinline, unused))
#define INLINE static inline __attribute__((always_inline, unused))

typedef struct __attribute__((packed, may_alias)) { short v; } tw_i16;
typedef struct __attribute__((packed, may_alias)) { u16 v; } tw_u16;
typedef struct __attribute__((packed, may_alias)) { int v; } tw_i32;
#define I16(p) (((tw_i16 *)(p))->v)
#define U16(p) (((tw_u16 *)(p))->v)
#define I32(p) (((tw_i32 *)(p))->v)
#define U8(p) (*(u8 *)(p))
)";

const std::string_view prelude_types = R"(
typedef struct { u32 offset, bits; } tw_Field;
typedef struct { u32 capacity, arity, header, size; const tw_Field *fields; } tw_Type;
typedef struct { const tw_Type *type; u32 offset; } tw_Queue;
typedef struct { u32 channel, arity, sender; const int *v; void (*sent)(WRITING), (*settle)(WRITING); } tw_Offer;
typedef struct { int (*expand)(READING); u64 hears; u32 size, channels; } tw_Point;
typedef struct { int (*answer)(READING, const tw_Offer *); const tw_Queue *queues; u32 proctype, id, marks; } tw_Detail;
)";

const std::string_view prelude_helpers = R"(
#define OPEN (c->out->next_edge)
#define POINT(p) tw_points[CODE(s + c->frame[p])]
#define DETAIL(p) tw_details[CODE(s + c->frame[p])]
#define ACTOR(p) (1ull << ((p) < 63 ? (p) : 63))
#define CHANNEL_BIT(n) (1ull << ((n) & 63))
#define INDEX(i, n) ({ int i_ = (i); if (RARELY((u32)i_ >= (n))) goto fail; i_; })
#define DIVISOR(x) ({ int d_ = (x); if (RARELY(d_ == 0)) goto fail; d_; })
#define ANSWER(x) ({ int a_ = (x); if (RARELY(a_ == 2)) goto fail; a_; })
#define QUEUE(n) ({ tw_Queue q_ = tw_queue(c, s, np, (n)); if (RARELY(!q_.type)) goto fail; q_; })

INLINE int tw_divide(int a, int b) { return b == -1 ? (int)(0u - (u32)a) : a / b; }
INLINE int tw_remainder(int a, int b) { return b == -1 ? 0 : a % b; }

/* Reads and writes no byte beyond n. */
INLINE void tw_copy(u8 *to, const u8 *from, u32 n) {
  if (n > 32) {
    u32 i = 0;
    do {
      __builtin_memcpy(to + i, from + i, 32);
      __asm__ volatile("");
    } while ((i += 32) + 32 < n);
    __builtin_memcpy(to + n - 32, from + n - 32, 32);
  } else if (n >= 16) {
    __builtin_memcpy(to, from, 16);
    __builtin_memcpy(to + n - 16, from + n - 16, 16);
  } else if (n >= 8) {
    __builtin_memcpy(to, from, 8);
    __builtin_memcpy(to + n - 8, from + n - 8, 8);
  } else {
    while (n--) {
      to[n] = from[n];
      __asm__ volatile("");
    }
  }
}

INLINE u8 *tw_open(tw_Context *c, tw_Cursor *o, const u8 *s, u32 n) {
  tw_Edge *e = o->next_edge;
  u8 *t = o->next_byte;
  e->offset = (u32)(t - o->bytes);
  e->events_size = 0;
  e->flags = c->flags;
  e->initiator = c->initiator;
  e->actors = c->actors;
  e->marks = c->marks;
  tw_copy(t, s, n);
  return t;
}

APART u8 *tw_begin_after_flush(tw_Context *c, const u8 *s, u32 n) {
  c->make_room(c, n);
  return tw_open(c, c->out, s, n);
}

/* Opens an edge whose target is a copy of s. */
APART u8 *tw_begin(tw_Context *c, const u8 *s, u32 np) {
  tw_Cursor *o = c->out;
  u32 n = c->frame[np];
  if (RARELY(o->next_edge == o->edges_end || (u64)(o->bytes_end - o->next_byte) < n)) return tw_begin_after_flush(c, s, n);
  return tw_open(c, o, s, n);
}

INLINE void tw_commit(tw_Context *c, u8 *s, u32 np) {
  tw_Cursor *o = c->out;
  while (VANISHES && np > 0 && (DETAIL(np - 1).marks & VANISHES)) np--;
  u32 n = c->frame[np];
  o->next_edge++->size = n;
  o->next_byte = s + ((n + 7) & ~7u);
  if (SCRATCH_SIZE) __builtin_memset(s + SCRATCH, 0, SCRATCH_SIZE);
}

APART void tw_fail(tw_Context *c, u32 flag) {
  OPEN->flags |= flag;
  OPEN++->size = 0;
}

/* The edge for a guard that has a run-time error. */
APART int tw_refuse(tw_Context *c, const u8 *s, u32 np) {
  tw_begin(c, s, np);
  tw_fail(c, ERROR);
  return 1;
}

APART int tw_stack_is_low(tw_Context *c) {
  if ((const char *)__builtin_frame_address(0) >= c->stack_floor) return 0;
  c->fuel = 0;
  return 1;
}
#define OUT_OF_FUEL (RARELY(--c->fuel <= 0) || (RARELY((c->fuel & 63) == 0) && tw_stack_is_low(c)))

/* Replaces the open edge by those that `expand` gives from its target; keeps it if there are none. */
APART void tw_branch(WRITING, int (*expand)(READING)) {
  u8 near[256];
  u32 n = c->frame[np];
  u8 *kept = n <= sizeof near ? near : c->borrow(c, n);
  u16 flags = c->flags;
  u64 actors = c->actors;
  tw_copy(kept, s, n);
  c->flags = OPEN->flags;
  c->actors = OPEN->actors;
  if (!expand(c, kept, np, f, pid)) tw_commit(c, s, np);
  c->flags = flags;
  c->actors = actors;
  if (kept != near) c->give_back(c);
}

APART int tw_interpret(READING) { return c->interpret(c, s, c->frame[np], pid); }

APART int tw_trial(READING, int (*expand)(READING)) {
  c->begin_trial(c);
  int moved = expand(HERE);
  c->end_trial(c, s, c->frame[np], pid);
  return moved;
}

APART int tw_offer(tw_Context *c, const u8 *s, u32 np, const tw_Offer *o) {
  int moved = 0;
  for (u32 pid = 0; pid < np; pid++)
    if ((POINT(pid).hears & CHANNEL_BIT(o->channel)) && pid != o->sender)
      moved |= DETAIL(pid).answer(c, s, np, c->frame[pid], pid, o);
  return moved;
}

/* Opens the edge of a handshake, and moves the sender. */
APART u8 *tw_accept(READING, const tw_Offer *o) {
  u8 *t = tw_begin(c, s, np);
  if (ACTORS) OPEN->actors |= ACTOR(pid);
  o->sent(c, t, np, c->frame[o->sender], o->sender);
  return t;
}

/* The sender's merged steps follow the receive, since they are not reached if that fails. */
INLINE void tw_settle_sender(tw_Context *c, u8 *s, u32 np, const tw_Offer *o) {
  if (o->settle) o->settle(c, s, np, c->frame[o->sender], o->sender);
  c->heard |= POINT(o->sender).hears;
}

APART int tw_refuse_offer(READING) {
  tw_begin(c, s, np);
  if (ACTORS) OPEN->actors |= ACTOR(pid);
  tw_fail(c, ERROR);
  return 1;
}

APART tw_Queue tw_local_queue(tw_Context *c, const u8 *s, u32 np, u32 index) {
  tw_Queue q = {0, 0};
  if (!LOCAL_CHANNELS || index >= c->channels_before[np]) return q;
  u32 owner = 0;
  while (c->channels_before[owner + 1] <= index) owner++;
  q = DETAIL(owner).queues[index - c->channels_before[owner]];
  q.offset += c->frame[owner];
  return q;
}

INLINE tw_Queue tw_queue(tw_Context *c, const u8 *s, u32 np, u32 number) {
  return number - 1 < GLOBAL_CHANNELS ? tw_global_queues[number - 1] : tw_local_queue(c, s, np, number - 1);
}

INLINE u32 tw_length(const u8 *s, tw_Queue q) {
  return q.type->capacity == 0 ? 0 : q.type->header == 1 ? s[q.offset] : (u32)I32(s + q.offset);
}

INLINE void tw_set_length(u8 *s, tw_Queue q, u32 n) {
  if (q.type->header == 1) s[q.offset] = (u8)n; else I32(s + q.offset) = (int)n;
}

INLINE int tw_truncate(tw_Field field, int v) {
  return field.bits == 32 ? v : field.bits == SHORT ? (short)v : v & (int)((1u << field.bits) - 1);
}

INLINE int tw_get(const u8 *message, tw_Field field) {
  const u8 *p = message + field.offset;
  return field.bits <= 8 ? *p : field.bits == SHORT ? I16(p) : field.bits <= 16 ? U16(p) : I32(p);
}

INLINE void tw_put(u8 *message, tw_Field field, int v) {
  u8 *p = message + field.offset;
  v = tw_truncate(field, v);
  if (field.bits <= 8) *p = (u8)v; else if (field.bits <= 16 || field.bits == SHORT) U16(p) = (u16)v; else I32(p) = v;
}

/* Closes the gap of one message, with `after` bytes of messages behind it. */
INLINE void tw_remove(u8 *message, u32 size, u32 after) {
  if (after) __builtin_memmove(message, message + size, after);
  __builtin_memset(message + after, 0, size);
}

/* Appends a cleared frame to the open edge's target, which may move. Returns 0 past a limit. */
APART u8 *tw_push_frame(tw_Context *c, u32 np, u32 size, u32 channels) {
  u32 n = c->frame[np];
  if (np == MOST_PROCESSES) return 0;
  if (LOCAL_CHANNELS && (c->channels_before[np + 1] = c->channels_before[np] + channels) > MOST_CHANNELS) return 0;
  if ((u64)(c->out->bytes_end - c->out->next_byte) < n + size) c->enlarge(c, n, n + size);
  c->frame[np + 1] = n + size;
  __builtin_memset(c->out->next_byte + n, 0, size);
  return c->out->next_byte;
}

INLINE int tw_first_process(tw_Context *c, const u8 *s, u32 np, u32 proctype) {
  for (u32 pid = 0; pid < np; pid++)
    if (DETAIL(pid).proctype == proctype) return (int)pid;
  return -1;
}

APART int tw_any_marked(tw_Context *c, const u8 *s, u32 np, u32 marks) {
  for (u32 pid = 0; pid < np; pid++)
    if (DETAIL(pid).marks & marks) return 1;
  return TRACE_MARKS & marks ? 1 : 0;
}

APART int tw_outranked(READING) {
  for (u32 other = 0; other < np; other++)
    if (s[c->frame[other] + PRIORITY] > s[f + PRIORITY] && POINT(other).expand) return c->outranked(c, s, c->frame[np], pid);
  return 0;
}

APART void tw_move_frame(tw_Context *c, u32 pid, u32 f) { c->frame[pid] = f; }

/* Finds the frames, and lists the processes that may have something to do. Frames are nearly always where
   they were in the state before, and assuming so lets the loads run side by side. */
INLINE u32 tw_scan(tw_Context *c, const u8 *s, u32 size, u8 *active, u32 *active_count) {
  u32 np = 0, n = 0;
  u64 heard = 0;
  c->frame[0] = GLOBALS_SIZE;
  if (LOCAL_CHANNELS) c->channels_before[0] = GLOBAL_CHANNELS;
  for (u32 f; (f = c->frame[np]) < size; np++) {
    const tw_Point *p = &tw_points[CODE(s + f)];
    u32 next = f + p->size + C_DATA_SIZE(DETAIL(np).proctype);
    if (RARELY(next != c->frame[np + 1])) tw_move_frame(c, np + 1, next);
    if (LOCAL_CHANNELS) c->channels_before[np + 1] = c->channels_before[np] + p->channels;
    if (RENDEZVOUS) heard |= p->hears;
    active[n] = (u8)np;
    n += p->expand != 0;
  }
  c->heard = heard;
  *active_count = n;
  return np;
}

INLINE int tw_expand_process(READING) {
  if (ACTORS) {
    c->initiator = (u16)pid;
    c->actors = pid < MOST_PROCESSES ? ACTOR(pid) : 0;
  }
  return tw_points[CODE(s + f)].expand(HERE);
}

int trawl_expand(tw_Context *c, const u8 *s, u32 size, u32 only, u32 except) {
  u8 active[MOST_PROCESSES + 1];
  u32 n, np = tw_scan(c, s, size, active, &n);
  if (only != ~0u) {
    u32 f = only < np ? c->frame[only] : CLAIM_FRAME;
    return tw_points[CODE(s + f)].expand && tw_expand_process(c, s, np, f, only);
  }
  int moved = 0;
  for (u32 i = 0; i < n; i++)
    if (active[i] != except) moved |= tw_expand_process(c, s, np, c->frame[active[i]], active[i]);
  return moved;
}
)";

const std::string_view prelude_end = R"(
#undef u8
#undef u16
#undef u32
#undef u64
#undef U8
#undef U16
#undef I16
#undef I32
#undef READING
#undef WRITING
#undef HERE
#undef OPEN
#undef POINT
#undef INDEX
#undef QUEUE
#undef CODE
#undef ERROR
#undef SHORT
#undef PRIORITY
#undef INLINE
)";

}  // namespace trawl::promela

#include "engine/common/numa.hpp"

#include <hwloc.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

namespace trawl::engine {
namespace {

using NumaSet = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

NumaSet new_numa_set() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

/// Loading a topology takes longer than a small search, so the kernel is asked first.
bool may_have_several_nodes() {
  std::string online;
  std::ifstream("/sys/devices/system/node/online") >> online;
  return online.find_first_of("-,") != std::string::npos || std::getenv("HWLOC_SYNTHETIC") != nullptr;
}

/// The nodes as this process finds them at its start. hwloc allows concurrent reading and binding.
struct NumaTopology {
  hwloc_topology_t machine = nullptr;
  /// For each core of the process, node by node: the process's cores on that node.
  std::vector<hwloc_const_cpuset_t> neighbours;
  std::vector<NumaSet> cores_by_node;
  NumaSet nodes_with_cores = new_numa_set();
  bool has_own_policy = false;
  std::optional<std::uint64_t> allowed_memory;

  NumaTopology() {
    if (!may_have_several_nodes() || hwloc_topology_init(&machine) != 0) return;
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_cache_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
    const NumaSet cores = new_numa_set();
    if (hwloc_topology_load(machine) != 0 ||
        hwloc_get_proc_cpubind(machine, ::getpid(), cores.get(), HWLOC_CPUBIND_THREAD) != 0)
      return;
    const NumaSet allowed = allowed_nodes();
    std::uint64_t memory = 0;
    bool leaves_some_out = false;
    for (hwloc_obj_t node = nullptr;
         (node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node)) != nullptr;) {
      const bool is_allowed = hwloc_bitmap_isset(allowed.get(), node->os_index) != 0;
      leaves_some_out = leaves_some_out || !is_allowed;
      if (is_allowed) memory += node->attr->numanode.local_memory;
      if (take_cores(node, cores) && is_allowed) hwloc_bitmap_set(nodes_with_cores.get(), node->os_index);
    }
    if (leaves_some_out && memory != 0) allowed_memory = memory;
  }
  ~NumaTopology() {
    if (machine != nullptr) hwloc_topology_destroy(machine);
  }
  NumaTopology(const NumaTopology&) = delete;
  NumaTopology& operator=(const NumaTopology&) = delete;

 private:
  NumaSet allowed_nodes() {
    NumaSet nodes = new_numa_set();
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
    has_own_policy = hwloc_get_membind(machine, nodes.get(), &policy,
                                       HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) == 0 &&
                     policy != HWLOC_MEMBIND_DEFAULT && policy != HWLOC_MEMBIND_FIRSTTOUCH;
    if (!has_own_policy) hwloc_bitmap_fill(nodes.get());
    hwloc_bitmap_and(nodes.get(), nodes.get(), hwloc_topology_get_allowed_nodeset(machine));
    return nodes;
  }

  /// Cores can be near two kinds of memory. They then go to the first, which is the ordinary one.
  bool take_cores(hwloc_obj_t node, const NumaSet& left) {
    NumaSet near = new_numa_set();
    hwloc_bitmap_and(near.get(), left.get(), node->cpuset);
    if (hwloc_bitmap_iszero(near.get()) != 0) return false;
    hwloc_bitmap_andnot(left.get(), left.get(), near.get());
    neighbours.insert(neighbours.end(), static_cast<std::size_t>(hwloc_bitmap_weight(near.get())),
                      near.get());
    cores_by_node.push_back(std::move(near));
    return true;
  }
};

const NumaTopology& numa_topology() {
  static const NumaTopology topology;
  return topology;
}

/// Relaxed: it is advice, and guards no data.
std::atomic<unsigned> active_placements = 0;

}  // namespace

NumaPlacement::NumaPlacement(unsigned threads)
    : threads_(threads),
      is_active_(threads > 1 && numa_topology().cores_by_node.size() > 1 &&
                 2 * std::size_t{threads} > numa_topology().neighbours.size()) {
  if (is_active_) active_placements.fetch_add(1, std::memory_order_relaxed);
}

NumaPlacement::~NumaPlacement() {
  if (is_active_) active_placements.fetch_sub(1, std::memory_order_relaxed);
}

void NumaPlacement::bind_thread(unsigned index) const {
  if (!is_active_) return;
  const NumaTopology& topology = numa_topology();
  const hwloc_const_cpuset_t cores = topology.neighbours[index * topology.neighbours.size() / threads_];
  thread_local hwloc_const_cpuset_t bound_to = nullptr;
  // A refusal costs only speed.
  if (bound_to != cores) hwloc_set_cpubind(topology.machine, cores, HWLOC_CPUBIND_THREAD);
  bound_to = cores;
}

void NumaPlacement::interleave(void* start, std::size_t bytes) {
  if (active_placements.load(std::memory_order_relaxed) == 0) return;
  const NumaTopology& topology = numa_topology();
  if (topology.has_own_policy) return;
  hwloc_set_area_membind(topology.machine, start, bytes, topology.nodes_with_cores.get(),
                         HWLOC_MEMBIND_INTERLEAVE, HWLOC_MEMBIND_BYNODESET);
}

std::optional<std::uint64_t> memory_of_allowed_nodes() { return numa_topology().allowed_memory; }

}  // namespace trawl::engine

"""Step 8: keep what measured fastest, for any dtype and any alignment.

Loads tell the cache that their data will not be wanted again, an add limits its bytes in flight,
and a sum's blocks hand in their totals without a ticket. A knob that is left at None comes from
the table in tuning.py.
"""

from pmpp_kernels import v4_grid_stride, v7_single_pass
from pmpp_kernels.runtime.alignment import split
from pmpp_kernels.runtime.dtypes import ALL_DTYPES, total_dtype, type_macros
from pmpp_kernels.runtime.plan import (
    PACK_BYTES,
    Job,
    Launch,
    Plan,
    Scratch,
    blocks_for,
    whole_warps,
)
from pmpp_kernels.tuning import MIB, tuning_for
from pmpp_kernels.variant import step


def _plan_add(
    job: Job, threads: int | None = None, ilp: int | None = None, evict_mib: int | None = None
) -> Plan:
    threads, ilp, _, evict_mib = tuning_for(
        "add", job, threads=threads, ilp=ilp, evict_mib=evict_mib
    )
    a, b, out = job.offsets
    packs, head, edges, (skew_a, skew_b) = split(job, leader=out, followers=(a, b))
    blocks = blocks_for(packs, threads * ilp)
    evict_from = max(0, blocks - evict_mib * MIB // (threads * ilp * PACK_BYTES))
    launch = Launch("add", blocks, threads, ("a", "b", "out", packs, head, edges, evict_from))
    macros = {"THREADS": threads, "ILP": ilp, "SKEW_A": skew_a, "SKEW_B": skew_b}
    return Plan((launch,), defines=type_macros(job.dtype) | macros)


def _plan_sum(
    job: Job, threads: int | None = None, ilp: int | None = None, blocks_per_sm: int | None = None
) -> Plan:
    tuned = tuning_for("sum", job, threads=threads, ilp=ilp, blocks_per_sm=blocks_per_sm)
    packs, head, edges, _ = split(job, leader=job.offsets[0])
    slots = Scratch("slots", job.sm_count * tuned.blocks_per_sm, total_dtype(job.dtype), kept=True)
    workers = min(blocks_for(packs, tuned.threads * tuned.ilp), slots.count)
    arguments = "x", slots, "out", packs, head, edges, workers
    launch = Launch("sum", workers + 1, whole_warps(tuned.threads), arguments)
    macros = {"THREADS": tuned.threads, "ILP": tuned.ilp}
    return Plan((launch,), defines=type_macros(job.dtype) | macros)


add = step(
    __name__,
    "add",
    _plan_add,
    idea="no loop, fewer in flight",
    parent=v4_grid_stride.add,
    dtypes=ALL_DTYPES,
)
sum = step(
    __name__,
    "sum",
    _plan_sum,
    idea="cache hints and polling",
    parent=v7_single_pass.sum,
    dtypes=ALL_DTYPES,
    deterministic=True,
)

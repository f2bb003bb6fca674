"""What only a GPU can get wrong: huge tensors, streams, graphs and threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import FUSED, KERNELS, SUMS, each, expected, inputs_for

from pmpp_kernels import Variant
from pmpp_kernels.runtime.plan import Launch, Plan

pytestmark = pytest.mark.gpu

N = 100_003


def captured(kernel, inputs, calls=1):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outs = [kernel(*inputs) for _ in range(calls)]
    return graph, outs


def hold_stream():
    """Keep the stream busy, so that work queued behind this really runs beside other streams'."""
    torch.cuda._sleep(20_000_000)


@each(KERNELS)
def test_past_two_to_the_31(kernel):
    x = torch.zeros(2**31 + 8, dtype=kernel.dtypes[0], device="cuda")
    x[-1] = 1
    if kernel.op == "sum":
        assert kernel(x).item() == 1
    elif kernel.op == "add_sum":
        assert kernel(x, x).item() == 2
    else:
        kernel(x, x, out=x)
        assert (x[-1].item(), x[:-1].any().item()) == (2, False)


@each(KERNELS)
def test_a_graph_replays_on_new_input(kernel):
    inputs = inputs_for(kernel, N, "cuda")
    graph, (out,) = captured(kernel, inputs)
    for _ in range(3):
        inputs[0].copy_(inputs_for(kernel, N, "cuda")[0])
        graph.replay()
        assert torch.equal(out, expected(kernel, *inputs))


@each(KERNELS)
def test_two_streams_each_get_their_own_answer(kernel):
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]
    inputs = [inputs_for(kernel, N, "cuda") for _ in streams]
    torch.cuda.synchronize()
    outs = [[], []]
    for turn in range(400):
        with torch.cuda.stream(streams[turn % 2]):
            if turn < 2:
                hold_stream()
            outs[turn % 2].append(kernel(*inputs[turn % 2]))
    torch.cuda.synchronize()
    for own, results in zip(inputs, outs, strict=True):
        assert (torch.stack(results) == expected(kernel, *own)).all()


@each(SUMS + FUSED)
def test_two_graphs_replay_side_by_side(kernel):
    inputs = [inputs_for(kernel, N, "cuda") for _ in range(2)]
    graphs = [captured(kernel, own, calls=50) for own in inputs]
    for graph, _ in graphs:
        with torch.cuda.stream(torch.cuda.Stream()):
            hold_stream()
            graph.replay()
    torch.cuda.synchronize()
    for own, (_, outs) in zip(inputs, graphs, strict=True):
        assert (torch.stack(outs) == expected(kernel, *own)).all()


@each(KERNELS)
def test_the_call_waits_for_its_stream_and_the_host_does_not(kernel):
    inputs = inputs_for(kernel, N, "cuda")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        out = kernel(*inputs)
        inputs[0].fill_(2)
        torch.cuda.synchronize()
        torch.cuda._sleep(200_000_000)
        inputs[0].fill_(1)
        kernel(*inputs, out=out)
        assert not stream.query()
        assert torch.equal(out, expected(kernel, *inputs))


@each(KERNELS)
def test_calls_from_new_threads(kernel):
    fresh = kernel.configure()
    inputs = [inputs_for(kernel, N + k, "cuda") for k in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda own: [fresh(*own) for _ in range(50)], inputs))
    for own, outs in zip(inputs, results, strict=True):
        assert (torch.stack(outs) == expected(kernel, *own)).all()


@each([kernel for kernel in SUMS + FUSED if kernel.deterministic])
def test_a_repeatable_sum_repeats(kernel):
    inputs = [x.normal_() for x in inputs_for(kernel, 13_107_200, "cuda")]
    assert len(torch.stack([kernel(*inputs) for _ in range(100)]).unique()) == 1


@each(SUMS)
def test_each_refill_gets_its_own_sum(kernel):
    x = torch.empty(N, device="cuda")
    sums = torch.stack([kernel(x.fill_(k % 100)) for k in range(1000)])
    assert sums.tolist() == [N * (k % 100) for k in range(1000)]


@each(KERNELS)
def test_a_repeated_call_is_checked_like_the_first(kernel):
    *others, x = inputs_for(kernel, 1024, "cuda")
    out = kernel(*others, x)
    version = out._version
    kernel(*others, x, out=out)
    assert out._version > version
    for lookalike in torch._neg_view(x), x.repeat(2)[::2], x[:1].expand(1024), x.repeat(2)[1:1025]:
        assert torch.equal(kernel(*others, lookalike), expected(kernel, *others, lookalike))
    for spoiled in x.clone().requires_grad_(), x.int(), x.to_sparse(), x.to("meta"), 3:
        with pytest.raises((TypeError, ValueError)):
            kernel(*others, spoiled, out=out)
    with pytest.raises(ValueError, match="out"):
        kernel(*others, x, out=out.new_empty(5))
    memory = x.repeat(2)
    inside = memory[512:].view(out.dtype)[: out.numel()].view(out.shape)
    with pytest.raises(ValueError, match="partly overlaps"):
        kernel(*others, memory[:1024], out=inside)


MOST_BLOCKS_ON_AN_SM = """
__device__ int running[1024];
extern "C" __global__ void sum(float* out) {
  if (threadIdx.x == 0) {
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    atomicMax((int*)out, __float_as_int(atomicAdd(running + sm, 1) + 1));
    for (long long start = clock64(); clock64() - start < 40000;) {}
    atomicSub(running + sm, 1);
    __threadfence();
  }
  if (BARRIER) __syncthreads();
}
"""


def test_only_a_barrier_makes_the_block_size_limit_the_blocks_on_an_sm():
    """Step 8's add relies on this, and notebook 08 teaches it."""

    def plan(job, barrier=0):
        launch = Launch("sum", 40 * job.sm_count, 704, ("out",))
        return Plan((launch,), defines={"BARRIER": barrier}, zero_out=True)

    census = Variant(name="census", op="sum", source=MOST_BLOCKS_ON_AN_SM, plan=plan)
    x = torch.ones(1, device="cuda")
    fit = torch.cuda.get_device_properties().max_threads_per_multi_processor // 704
    assert census.configure(barrier=1)(x).item() == fit
    assert census(x).item() > fit

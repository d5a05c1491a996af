"""Needs Triton. Nothing is launched: a launch is followed as far as Triton's own pruning."""

import os
import unittest
from pathlib import Path

import triton
import triton.language as tl

from ldsperf import RequestError
from ldsperf.triton import Tensor, prune, rank


def config(m, n, k, warps=4):
    return triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=warps, num_stages=2)


TINY, GOOD, SPILLS, TOO_MUCH_LDS, REFUSED = CONFIGS = [
    config(16, 16, 32, warps=1),
    config(128, 128, 32),
    config(128, 256, 16, warps=1),
    config(32, 32, 1024),
    config(16, 16, 8),
]


@triton.autotune(CONFIGS, key=["n"], prune_configs_by=prune(lambda: matmul, arch="MI300X", top_k=1))
@triton.heuristics({"EVEN": lambda given: given["k"] % given["BK"] == 0})
@triton.jit
def matmul(a, b, c, one, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, EVEN: tl.constexpr):
    tl.static_assert(EVEN and BK >= 16)
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN) * one
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(0, k, BK):
        inner = step + tl.arange(0, BK)
        left = tl.load(a + rows[:, None] * k + inner[None, :])
        total += tl.dot(left, tl.load(b + inner[:, None] * n + cols[None, :]))
    tl.store(c + rows[:, None] * n + cols[None, :], total.to(tl.float16))


def arguments(size):
    return {"a": Tensor("float16"), "b": Tensor(tl.float16), "c": Tensor("fp16"), "one": 1, "n": size, "k": 4096}


def grid(given):
    return triton.cdiv(given["n"], given["BM"]), triton.cdiv(given["n"], given["BN"])


class Ranking(unittest.TestCase):
    def test_configs_are_ranked_or_dropped(self):
        ranked = rank(matmul, CONFIGS, arguments(4096), arch="MI300X", grid=grid)
        self.assertEqual([GOOD, TINY], [one.config for one in ranked if one.dropped is None])
        self.assertEqual(1, ranked[0].relative_time)
        self.assertGreater(ranked[1].relative_time, 2)
        self.assertEqual(32 * 32, ranked[0].workgroups)
        reasons = {one.config: one.dropped for one in ranked}
        self.assertRegex(reasons[SPILLS], r"spills \d+ registers")
        self.assertIn("cannot be launched", reasons[TOO_MUCH_LDS])
        self.assertIn("does not compile", reasons[REFUSED])

    def test_arguments_settle_the_trips(self):
        (good,) = rank(matmul, [GOOD], arguments(4096), arch="gfx942")
        self.assertNotIn("trips_assumed", good.audit["prediction"])
        self.assertEqual(2 * 128 * 128 * 4096, good.audit["prediction"]["matrix_flops"])

    def test_a_small_problem_wants_a_small_tile(self):
        self.assertEqual(TINY, rank(matmul, [GOOD, TINY], arguments(64), arch="MI300X", grid=grid)[0].config)

    def test_without_a_grid_the_same_work_is_compared(self):
        self.assertEqual(GOOD, rank(matmul, [TINY, GOOD], arguments(64), arch="gfx942")[0].config)

    def test_work_that_warps_repeat_does_not_count(self):
        small, large = config(32, 32, 32), config(64, 64, 32)
        ranked = rank(matmul, [small, large], arguments(4096), arch="MI300X")
        self.assertEqual([(large, 1), (small, 0.25)], [(one.config, one.useful_share) for one in ranked])

    def test_options_that_triton_or_the_gpu_refuses_drop_one_config(self):
        two_ctas = triton.Config(TINY.kwargs, num_ctas=2)
        configs = [config(16, 16, 32, warps=3), config(16, 16, 32, warps=32), two_ctas, TINY]
        ranked = rank(matmul, configs, arguments(64), arch="gfx942")
        self.assertEqual([TINY], [one.config for one in ranked if one.dropped is None])

    def test_rdna(self):
        (tiny,) = rank(matmul, [TINY], arguments(64), arch="RX 9070 XT", grid=grid)
        self.assertEqual((None, "gfx1201", 32), (tiny.dropped, tiny.audit["arch"], tiny.audit["wave_size"]))

    def test_the_callers_mistakes_are_raised(self):
        with self.assertRaisesRegex(RequestError, "/arch"):
            rank(matmul, [GOOD], arguments(64), arch="gfx1")
        with self.assertRaisesRegex(RequestError, "/memory_latency_cycles"):
            rank(matmul, [GOOD], arguments(64), arch="gfx942", options={"memory_latency_cycles": -1})
        with self.assertRaisesRegex(TypeError, "'n'"):
            rank(matmul, [GOOD], {name: value for name, value in arguments(64).items() if name != "n"}, arch="gfx942")


class Autotuning(unittest.TestCase):
    def launch(self, size):
        """Runs the real autotuner, with a note of each launch in place of the GPU."""
        launched = []
        matmul.fn.run = lambda *_, **given: launched.append((given["BM"], given["BN"], given["BK"]))
        matmul.do_bench = lambda call, quantiles: call() or [1, 1, 1]
        *tensors, one, n, k = arguments(size).values()
        matmul[grid](*tensors, one, n, k=k)
        return set(launched)

    def test_only_the_best_is_timed(self):
        self.assertEqual({(128, 128, 32)}, self.launch(4096))
        self.assertEqual({(16, 16, 32)}, self.launch(64))

    def test_the_kernel_itself_is_refused_at_once(self):
        with self.assertRaisesRegex(TypeError, "lambda"):
            prune(matmul)

    def test_some_config_is_always_left(self):
        pruner = prune(lambda: matmul, arch="gfx942", top_k=1)["early_config_prune"]
        with self.assertWarnsRegex(UserWarning, "drop every config"):
            self.assertEqual([SPILLS], pruner([REFUSED, TOO_MUCH_LDS, SPILLS], arguments(4096), grid=grid))

    def test_a_launch_would_find_the_code_in_the_cache(self):
        """Triton's own path is taken up to the launch, with a driver that only names the GPU."""

        class Driver:
            get_current_device = get_current_stream = staticmethod(lambda *_: 0)
            get_current_target = staticmethod(lambda: triton.backends.compiler.GPUTarget("hip", "gfx942", 64))

        def compiled():
            return set(Path(os.environ["TRITON_CACHE_DIR"]).glob("*/*.amdgcn"))

        triton.runtime.driver.set_active(Driver())
        with triton.knobs.amd.scope():
            triton.knobs.amd.use_buffer_ops = False  # or Triton imports PyTorch
            before = compiled()
            prune(lambda: matmul)["early_config_prune"]([TINY], arguments(64))
            ours = compiled()
            matmul.fn.fn.warmup(**arguments(64), **TINY.all_kwargs(), EVEN=True, grid=(1,))
        self.assertEqual((1, ours), (len(ours - before), compiled()))

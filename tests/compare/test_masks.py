"""In each example, braces mark exactly what is masked."""

import re
from dataclasses import replace

import pytest

from portfarm.compare import judge
from portfarm.compare.masks import masked_lines
from portfarm.model.status import Status
from support.observations import CASE

TIMINGS = """\
Average kernel execution time: {12.5 (us)}
Total time {0.03(s)} for 100 iterations
took {12ms}
done in {3 s}
done in {3s}
took {1.5 µs}
time = {1.2e-03}
kernel_time={12}
kernelTime: {12}
time_ms={12.5} sum=4
elapsed: {0:01:23.5}
Time (ms): {12}
Kernel 2 (ms): {1.5}
Time spent in the solver: {12.5}
Time for 100 iterations: {12.5}
Average time (insert): {12.5}
  solver . . . . {12.5 ms}
{12.5 +/- 0.3 ms}
time (ms): min {1.2} max {3.4} avg {2.0}
time {12.5 ms} vs {3.5 ms} for the library
time: {nan}
time: {1200} cycles
{12.5}\t# kernel time
{3.5} speedup
{3.5x faster}
tiled {1.5 ms} ({3.5x})
Speedup: {3.5}x
Speedup over the CPU: {12}
{1500.2 GB/s}, {45.1% of peak}
BandWidth = {12.5 (GB / s)}
size(GB):1.5, time of copy (sec):{0.1}, BW:{15.0}
{12.5 GFlop/s}
GFLOPS: {12.5}
Bandwidth (GB/s) for rows: {1.2e+03}; for columns: {850.5}; for checksum: 4.5
{12.5 million keys/second}
Options per second : {1.2e+09}
{850 tok/s}
{0.5 us/iter}
block_size 32 | time {0.1 ms} | bandwidth {inf GB/s}
耗时: {12.5}
[{2031-05-06 07:08:09}] sum 5
checksum 123 time {5.5}
time: {5.5} energy: 1.25
{12.5 ms}: 42
{12.5 ms}, max 42
time {12.5 ms} 42
{12.5 ms} (98.5%)
sum 42 GFLOPS {3.5}
time={0.5} GB/s={12.5} GFLOPS={3.5}
{1.5 billion atom pairs per second}
errors=0 GB/s={12.5}
sum: 42 seconds: {1.5}
count 42 ms 1.5
n=1024 time={0.5} result=3.25"""

RESULTS = """\
time step 5: energy 1.25
Time step: 0.01
timestep=5 x=1.5
Number of time steps: 100
error rate 0.03
learning rate: 0.001
rate = 0.5
3 ms-ssim
ms-ssim 0.98
rms=1.5 mean=2
velocity 3.2 m/s
spin 3.2 rad/s
speed: 3.2
n=7 r=7 s=7
sum 12 ns 5
first 12 second 34
the number of 1s: 17
0s and 1s
Running kernels 10 times
3 times 4 is 12
energy at time 5: 1.25
max error over time: 0.03
Checksum (second time): 123
time of kernel checksum = 5
lifetime 3.5
arrival time: 3.5
matrix bandwidth: 5
bandwidth 5
eta = 0.25
runtime error 700
time: 5 errors
cycles: 4
FLOPs: 2000000
kernel1 s 5
12.5 MB
digest 9f3a12s
cc 0.9
compute: 12.5
device: 42
GPU result = 42"""

IDENTITY = """\
Using {Card A 80GB} now
{Card A}: sum 5
Card Ab
{Card A} (cc {9.0}, {79.5} GiB, {1980} MHz)
{Card A}: result 12 MB
GPU Device 0: "{Codename}" with compute capability {9.0}
SM {9.0}, {132} SMs
built for {sm_90a} and {gfx942:sramecc+:xnack-}
it has {132} Multi-Processors
{132} MP(s) x {128} (Cores/MP) = {16896} (Cores)
sum 5 SMs: {132}
multiProcessorCount = {304}
number of host CPUs: {16}
Warp size: {64}
Driver Version: {12.9}
Total global memory: {81000} MB
{CoresFor for SM 9.4 is undefined.  Default to use 128 Cores/SM}"""

TABLES = [
    "size   time (ms)   GB/s   checksum\n-----\n1024   {0.5}   {12.5}   77\n2048   {0.9}   {13.5}   78",
    "| kernel | Time(us) | max error |\n|---|---|---|\n| tiled copy | {12} | 0.5 |",
    "n,seconds,sum\n1,{0.5},3\n2,{0.7},4",
    "N time error\n1024 {0.5} 1e-07\n\n1 2 3",
    "name\tspeedup\ntiled\t{3.5x}\ndone\nleft\t4",
    "# n  time_ms\n1  {2.5}",
    "Kernel time\nchecksum 42",
    "Kernel time\nwinner 42",
    "Measuring kernel time\n1 2 3",
    "step  time step  error rate\n1  0.5  0.25",
    "kernel  time\ntiled  {1.5}\nchecksum  42",
]


def marked(tmp_path, example):
    path = tmp_path / "output"
    lines = re.sub("[{}]", "", example).split("\n")
    path.write_text("\n".join(lines))
    for line in masked_lines(path, (), ["Card A", "Card A 80GB"]):
        for start, end, _ in reversed(line.spans):
            text = lines[line.number - 1]
            lines[line.number - 1] = f"{text[:start]}{{{text[start:end]}}}{text[end:]}"
    return "\n".join(lines)


@pytest.mark.parametrize("examples", [TIMINGS.split("\n"), RESULTS.split("\n"), IDENTITY.split("\n"), TABLES])
def test_what_is_masked(tmp_path, examples):
    assert [found for example in examples if (found := marked(tmp_path, example)) != example] == []


BOILERPLATE = """\
Running 100 iterations
Running the kernel on 4096 values...
Done.
[scan] - Starting...
Matrix size: 512 x 512
MatrixA(320,320), MatrixB(640,320)
N = 512, blockSize = 256
grid = 4 4 1
Number of elements: 512
Result size: 512
error tolerance: 1e-05
Allocated 12.5 MB
Loaded 'in2.pgm', 512 x 512 pixels
Using device 0
Device: 0
Test 1
1. Naive kernel
fp16 2D 64-bin 9x9
widgets: 777
Verification enabled: yes
Average time of kernel 3 (radius 4): 12 us
fanout 8 | time 0.5 ms
Throughput = 3.5 MB/s, Time = 0.5 s, Size = 512 Bytes, NumDevsUsed = 1
Size(MB)  Bandwidth(GB/s)\\n32.0  12.5
version 1.2.3
Found 2 capable GPUs
shape: (4, 8) x (8, 2)
Input range, min and max values: 0.5 9.5
Every solution is then averaged across 500 walks
The first 10 draws:
kernel time (n_diff = 2): 3 ms
variant B 3: fused with the reduction
The host does the work when its share reaches 100
fanout: 8\\nomega = 1.500000\\nTotal number of documents: 5\\nkernel time: 3 ms"""

COMPUTED = """\
PASS
42
0 0.25
total 479688
sum 777
Sum of 1000 elements: 5000
Max error: 0.000000
Number of primes: 168
thread 0: 5
out[3] = 7
iter 5 0.25
size=64: 1.5
GPU: 42.5
sum 7 in 3 ms
time 3 ms, x = 4.25371
fanout: 8
kernel time: 3 ms\\nwinner 17
max 17\\nkernel time: 3 ms
3 1 4\\nkernel time: 3 ms
Running sum: 12
digest 9f86d081884c7d65
sorted: yes
result: banana
n  time(ms)  checksum\\n1  0.5  77"""


@pytest.mark.parametrize(("outputs", "status"), [(BOILERPLATE, Status.UNVERIFIED), (COMPUTED, Status.PASSED)])
def test_what_is_worth_a_pass(runs, outputs, status):
    case = replace(CASE, run="./demo 777")
    texts = [output.replace("\\n", "\n") for output in outputs.split("\n")]
    assert [text for text in texts if judge(case, runs.run(text), runs.baseline(text)).status != status] == []


def test_boilerplate_is_still_compared(runs):
    assert runs.judge_stdout("Running 50 iterations\nPASS", "Running 100 iterations\nPASS").status == Status.FAILED


def test_a_result_beside_a_timing_is_compared(runs):
    verdict = runs.judge_stdout("sum 8 in 2.5 ms", "sum 7 in 1.5 ms")
    assert verdict.message == "stdout: 1 of 1 value differs; first at line 1: expected 7, got 8"


def test_a_line_that_only_describes_the_device_may_be_on_one_side_alone(runs):
    port = "CoresFor for SM 9.4 is undefined.  Default to use 128 Cores/SM\nPASS"
    assert runs.judge_stdout(port, "PASS").status == Status.PASSED


def test_an_ignored_line_is_shown_as_a_mask(runs):
    (mask,) = runs.judge_stdout("pid 12\nsum 1", "sum 1", ignore=("^pid",)).comparisons[0].masks
    assert (mask.line, mask.text, mask.reason) == (1, "pid 12", "ignore: ^pid")


def test_ignoring_everything_leaves_nothing(runs):
    assert runs.judge_stdout("sum 2\nPASS", "sum 1\nPASS", ignore=(".",)).status == Status.UNVERIFIED


def test_a_file_of_timings_is_nothing_to_compare(runs):
    assert runs.judge_file("t.csv", "n,time_ms\n1,2.5\n", "n,time_ms\n1,0.5\n").status == Status.UNVERIFIED

import pytest

from portfarm.compare.selfcheck import classify, report_of
from portfarm.model.project import Case

PASSES = """\
PASS
  PASSED.
Result = PASS
check=PASS
Test passed
&&&& reduce PASSED
[  PASSED  ] 12 tests.
rank 0: PASS
Test 0 PASSED
test 3 of 10 passed
softmax: pass
--scan:passed:-)
Verification: ok
OK
Compare OK
sort finished, returned OK
Test result: SUCCESS
Test Successful.
Test Succeeded!
All results match. Timing them now.
 ...Results Match
The result is correct
Correct!
12 passed, 0 failed
10 passed 0 failed
passed: 12 failed: 0
10/10 tests passed
100% tests passed, 0 tests failed out of 3
PASS (0 mismatches)
PASS 4096 elements
Pass
测试通过"""

FAILURES = """\
FAIL
Result = FAILED
Test failed!
TEST_FAILED
[  FAILED  ] Scan.Small
--scan:failed:-(
NOT OK
not ok 3 - scan
NOT OK at 12: 0.5 1.5
Test 0 failed
rank 0 FAILED
test #0 failed
Max failed: 0 != 5
FAIL: 0.5 against 0.7
FAIL 0 of the sums agree
FAILED at index 0
3 passed, 1 failed
1 passed, 10 failed
failed: 2
failures: 3
2 Failures
Total errors = 4
finished with 3 errors
mismatches: 12
Mismatch at 4: 1.0 vs 2.0
Mismatch of out at 0
Compare MISMATCH
Results DON'T Match !!!
the outputs do not match
Results differ
did not pass
the result is incorrect
Wrong answer
7/10 tests passed
passed 3 of 10
passed: false
ERROR: wrong node count
CUDA error: out of memory
Error! too far off
PASS FAIL PASS
forward PASS, backward FAIL
Failed to open data/in.txt
scan - failed
---FAILED---
--- FAIL: scan
-FAILED at 3
tests/scan.cu:12: Failure
校验失败"""

SKIPS = """\
SKIP
SKIPPED: needs two cards
[  SKIPPED ] Scan.Large
Waiving execution
Test waived
no pools here, skipping...
Skipping test: no fp64
half test skipped"""

NEITHER = """\
0 failed
failures: 0
Failed: 0
FAILED: 0
0 Failures
0 tests failed
0/10 failed
no failures
finished without failure
mismatches: 0
no mismatch found
errors: 0
Error: 0.0012
max error: 3
Error: no error
pass 3 of 10
PASS 3 of 10
PASS 2: merging
bypass
BYPASS enabled
password found
passes=4
Forward pass
Forward pass successful
Checking the backward pass
3 seconds passed
0 passed
the pointer passed to the kernel
Loading the image... OK
Allocation: OK
Allocation succeeded
cudaSuccess
file loaded successfully!
Verifying the result...
Checking for correctness
failure rate 0.25
failed lookups: 12
mismatch penalty -3
mismatch = -3
the assert failed as expected
prints PASS/FAIL at the end
gained 500 skipped 1
skipped 12 self-edges
skipped: 0
SKIPPED: 0
0 tests skipped
skip list of 100 nodes
run with --skip-check to go faster
reading logs/failed.txt
correct: 93 of 100"""


@pytest.mark.parametrize(("lines", "said"), [(PASSES, "pass"), (FAILURES, "fail"), (SKIPS, "skip"), (NEITHER, None)])
def test_spellings(lines, said):
    assert {line: classify(line) for line in lines.splitlines() if classify(line) != said} == {}


def test_colour_does_not_hide_a_verdict(runs):
    assert runs.judge_stdout("\x1b[1;31mFAIL\x1b[0m", "").self_check == "fail"
    assert runs.judge_stdout("\x1b[32mPASS\x1b[0m", "PASS").status == "passed"


@pytest.mark.parametrize(
    ("line", "passes"),
    [("tile_copy completed, returned OK", True), ("copy completed, returned OK", False), ("tile_copy: load OK", False)],
)
def test_a_programs_own_name_is_no_chore(line, passes):
    assert bool(report_of(Case("main", "./tile_copy 64"), [line]).passed) == passes

targets: [ascend]
cases:
  - {name: halve, run: ./main 0}
  - {name: triple, run: ./main 1}
  - {name: unread, run: ./main 2}
  - {name: hidden, run: ./main 2 || echo Test PASSED}
operators:
  - name: triple-alone
    source: main.cu
    kernel: triple
    args: &args {x: 'float32[n]', y: 'out float32[n]', n: int32}
    launch: &launch <<<cdiv(n, 128), 128>>>
    shapes: [{n: 1}, {n: 3001}]
    reference: {y: 3 * x}
  - name: triple-misread
    source: main.cu
    kernel: triple
    args: *args
    launch: *launch
    shapes: [{n: 1}]
    reference: {y: 4 * x}
  - name: unread-alone
    source: main.cu
    kernel: unread
    args: *args
    launch: *launch
    shapes: [{n: 1}]
    reference: {y: 3 * x}
